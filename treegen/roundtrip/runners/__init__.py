"""A runner for each format: given an export's text, a function from rows to its answers."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treegen.base.errors import DataError, OptionError
from treegen.base.files import StrPath
from treegen.dataset import Floats
from treegen.model.model import Model
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.rows import raw_columns, spelt_out
from treegen.roundtrip.runners import dot_text, python_module, rules_json, rules_text
from treegen.roundtrip.runners.program import Numbers, Program, Unreadable, Words
from treegen.schema import Feature

Runner = Callable[[Floats], Answers]

# The files of a build that can be run, in the order in which they are checked.
BUILT = {"rules.txt": "rules", "model.py": "python", "model.sql": "sql", "tree.dot": "dot"}
SUFFIXES = {Path(name).suffix: to for name, to in BUILT.items()} | {".json": "json", ".gv": "dot"}
_READERS = {"rules": rules_text.read, "json": rules_json.read, "dot": dot_text.read}


class Export(NamedTuple):
    name: str
    format: str
    text: str


def read_exports(paths: Iterable[StrPath]) -> list[Export]:
    """Files, by their suffixes. A folder stands for the files that `build` writes in it."""
    exports = []
    for path in map(Path, paths):
        if path.is_dir():
            if not (built := [path / name for name in BUILT if (path / name).exists()]):
                raise DataError(f"{path} holds none of {', '.join(BUILT)}. Name the files.")
            exports += read_exports(built)
            continue
        if (to := SUFFIXES.get(path.suffix.lower())) is None:
            raise OptionError(f"Cannot run {path}. Give files that end in {', '.join(SUFFIXES)}.")
        try:
            exports.append(Export(str(path), to, path.read_bytes().decode("utf-8-sig")))
        except OSError as error:
            raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        except UnicodeDecodeError:
            raise DataError(f"{path} is not UTF-8 text. Export it again with -o.") from None
    return exports


def runner_for(export: Export, model: Model, db: str | None = None) -> Runner:
    """The model only serves to turn encoded rows into the values that the export expects."""
    if export.format == "sql":
        from treegen.roundtrip.runners import sql

        return partial(sql.run, export.text, model, db=db)
    if export.format == "python":
        return partial(_run_module, python_module.load(export.text), model)
    with _reading():
        return partial(_run_program, _READERS[export.format](export.text), model)


def _run_module(module: python_module.Module, model: Model, values: Floats) -> Answers:
    # A stale module may want a column that the model no longer tests.
    wanted = {*(model.features[place].name for place in model.used), *module.get("COLUMNS", ())}
    places = [place for place, feature in enumerate(model.features) if feature.name in wanted]
    return python_module.run(module, raw_columns(model, values, places), len(values))


def _run_program(program: Program, model: Model, values: Floats) -> Answers:
    table = {f.name: _column(f, values[:, place]) for place, f in enumerate(model.features)}
    with _reading():
        return program.run(table, len(values))


def _column(feature: Feature, held: Floats) -> Numbers | Words:
    if feature.kind == "boolean":
        return Words([False, True, None], np.nan_to_num(held, nan=2).astype(np.intp))
    if feature.ordered:
        return Numbers(held)
    return Words(*spelt_out(feature, held))


@contextmanager
def _reading() -> Iterator[None]:
    """Text that was cut short or garbled trips a reader in all manner of ways."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise Unreadable("it is damaged, or is not an export in this format") from None
