"""Choosing rows, running exports on them, and tallying the differences."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen.database import QueryError, dialect_of, shown
from treegen.dataset import Floats
from treegen.errors import DataError, OptionError
from treegen.exporters import export
from treegen.exporters.phrasing import counted
from treegen.files import StrPath
from treegen.model.model import Model
from treegen.options import share_out
from treegen.progress import track
from treegen.roundtrip.answers import Answers, expected_answers
from treegen.roundtrip.comparison import EXAMPLES, compare
from treegen.roundtrip.options import VerifyOptions
from treegen.roundtrip.probes import estimated_rows, probe_rows
from treegen.roundtrip.program import Unreadable
from treegen.roundtrip.results import Check as Check
from treegen.roundtrip.results import Verification as Verification
from treegen.roundtrip.runners import BUILT, Export, Runner, read_exports, runner_for
from treegen.tables.options import ReadOptions

# A row visits every tree, so probing each node of each tree of an ensemble takes time that is
# quadratic in its trees. These bound the visits. Files get more, as any line may have been edited.
VISITS = 2_000_000
VISITS_FOR_FILES = 20_000_000
MOST_NODES_FOR_THOROUGH = 10_000
BATCH_CELLS = 2_000_000


class Rows(NamedTuple):
    """Rows to check: all that a source has, or every `step`th."""

    source: str  # as it starts a sentence about one of them
    values: Floats
    step: int = 1


def verify(
    model: Model,
    data: Any = None,
    files: StrPath | Iterable[StrPath] = (),
    **options: Any,
) -> Verification:
    """Run exports from their text, on probe rows and on `data`, and compare them with the model.

    Without `files`, the model is exported afresh as rules, Python, SQL and DOT. A Python file is
    run, so give only files that you trust. With `db`, SQL runs on that database, and with `table`
    on that table's own rows too. Other options say how `data` is read.
    """
    # Here db and table say where SQL runs, not where the data comes from.
    place = {name: options.pop(name) for name in ("db", "table") if name in options}
    chosen, reading = share_out(options, VerifyOptions, ReadOptions)
    chosen = replace(chosen, **place)
    given = read_exports([files] if isinstance(files, str | os.PathLike) else files)
    if chosen.db and given and not any(own.format == "sql" for own in given):
        raise OptionError("db runs SQL, and none of the files is SQL. Add one, or leave out db.")
    values = None
    if data is not None:
        from treegen.tables import encode

        values = encode(data, model.features, model.used, reading)
        if not len(values):
            raise DataError("There are no rows in the data. Give some, or leave it out.")
    visits = VISITS_FOR_FILES if given else VISITS
    nodes = sum(map(len, model.trees))
    return run_exports(
        model,
        given or _afresh(model, chosen),
        values,
        most_rows=chosen.check_rows,
        most_probes=chosen.check_rows or visits // len(model.trees),
        thorough=nodes <= MOST_NODES_FOR_THOROUGH and not model.ensemble if given else None,
        db=chosen.db,
        table=chosen.table,
    )


def _afresh(model: Model, chosen: VerifyOptions) -> list[Export]:
    dialect = dialect_of(chosen.db) if chosen.db else "sqlite"
    extras: dict[str, dict[str, Any]] = {
        "python": {"reasons": chosen.reasons},
        "sql": {"reasons": chosen.reasons, "dialect": dialect, "table": "rows_to_score"},
    }
    formats = ["sql"] if chosen.db else BUILT.values()
    return [Export(to, to, export(model, to, **extras.get(to, {}))) for to in formats]


def run_exports(
    model: Model,
    exports: Sequence[Export],
    values: Floats | None,
    most_rows: int | None = None,
    most_probes: int | None = None,
    thorough: bool | None = None,
    db: str | None = None,
    table: str | None = None,
) -> Verification:
    """Check exports on encoded rows and on probe rows, sampling either if there are too many."""
    # MySQL has no infinity to be given.
    infinite = db is None or dialect_of(db) != "mysql"
    probes = Rows("Probe row", probe_rows(model, most_probes, infinite, thorough))
    sources, said = [probes], []
    if values is not None:
        step = -(-len(values) // (most_rows or len(values)))
        sources.insert(0, Rows("Row", values[::step], step))
        part = f"{len(sources[0].values):,} of the" if step > 1 else "all"
        said.append(f"{part} {counted(len(values), 'row')} of the table")
    everywhere = most_probes is None or estimated_rows(model) <= most_probes or model.rules
    reach = "every leaf and cut" if everywhere else "a sample of the leaves and cuts"
    said.append(f"{counted(len(probes.values), 'probe row')}, built to try {reach}")
    coverage = f"Each export was run on {' and '.join(said)}."

    tallies = [_Tally(model, own, db) for own in exports]
    batches = list(_batches(sources, model))
    for rows, start in track(batches, "Checking batches of rows", len(batches)):
        expected = expected_answers(model, rows.values)
        for tally in tallies:
            tally.run(rows, start, expected)
    if db is not None:
        coverage += f" SQL ran on {shown(db)}"
        for tally in (tally for tally in tallies if table and tally.export.format == "sql"):
            tally.run_on_table(db, str(table), most_rows)
        coverage += (
            f", and on {'a sample of ' * bool(most_rows)}its table {table}." if table else "."
        )
    n_rows = 0 if values is None else len(sources[0].values)
    return Verification(tuple(t.check for t in tallies), n_rows, len(probes.values), coverage)


def _batches(sources: list[Rows], model: Model) -> Iterator[tuple[Rows, int]]:
    size = max(BATCH_CELLS // max(len(model.features), len(model.classes), len(model.trees), 20), 1)
    for rows in sources:
        for start in range(0, len(rows.values), size):
            values = np.asfortranarray(rows.values[start : start + size])
            yield rows._replace(values=values), start


class _Tally:
    """One export's check, as it builds up."""

    def __init__(self, model: Model, export: Export, db: str | None) -> None:
        self.model, self.export, self.db = model, export, db
        self.check = Check(export.name, export.format)
        self.runner: Runner | None = None

    def run(self, rows: Rows, start: int, expected: Answers) -> None:
        if self.check.problem:
            return
        try:
            self.runner = self.runner or runner_for(self.export, self.model, self.db)
            self.add(rows, start, self.runner(rows.values), expected)
        except (Unreadable, QueryError) as error:
            self.check = replace(self.check, problem=str(error))

    def run_on_table(self, db: str, table: str, sample: int | None) -> None:
        from treegen.roundtrip.sql import run_on_table

        try:
            values, answers = run_on_table(self.export.text, self.model, db, table, sample)
        except QueryError as error:
            self.check = replace(self.check, problem=self.check.problem or str(error))
        else:
            self.add(Rows("Database row", values), 0, answers, None)

    def add(self, rows: Rows, start: int, answers: Answers, expected: Answers | None) -> None:
        differs, examples = compare(self.model, rows.values, answers, expected)
        placed = [replace(e, row=(start + e.row) * rows.step, source=rows.source) for e in examples]
        self.check = replace(
            self.check,
            rows=self.check.rows + len(differs),
            differing=self.check.differing + int(differs.sum()),
            outputs=answers.outputs,
            examples=(*self.check.examples, *placed)[:EXAMPLES],
        )
