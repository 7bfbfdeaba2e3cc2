"""The one way in which source files are run: with a small driver, on lines of words.

The driver reads a line for each row, with a word for each tested column, in the model's order. It
writes a first line of the export's classes, which is empty for regression. Then for each row it
writes the prediction, the unseen column, the rule unless the model is an ensemble, and a
probability for each class of that first line. Words are parted by one space, and are of 3 kinds:

    -                  nothing: null, or a gap
    3fe0000000000000   a double by its bits, here 0.5; a boolean is 0 or 1, a date days since 1970
    x4869              text, as x and the hex digits of its UTF-8

So no language's way to parse, print or encode stands between the export and the comparison.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, ClassVar

import numpy as np
import polars as pl

from treegen.base.errors import UnsupportedError
from treegen.base.templating import render
from treegen.exporters.code.typed.fields import fields
from treegen.exporters.code.typed.language import TypedLanguage
from treegen.exporters.plan import Plan
from treegen.model.model import Model
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.runners.runner import Runner, Unreadable
from treegen.roundtrip.typed_cells import TYPED_ROWS, typed_cells

NOTHING = "-"

Command = Sequence[str]


class CompiledRunner(Runner):
    """A language names the `tools` that it needs, the `files` to write and the `commands`."""

    tools: ClassVar[Mapping[str, str]]  # each program, and what to install to get it
    environment: ClassVar[Mapping[str, str]] = {}

    def files(self) -> Mapping[str, str]:
        """By path: the export's text, unchanged, and the driver."""
        raise NotImplementedError

    def commands(self) -> Sequence[Command]:
        """Those that compile, then the driver's. They run in the files' folder, as does ./name."""
        raise NotImplementedError

    def driver(self, template: str, language: TypedLanguage, **context: Any) -> str:
        """A file from templates/drivers, which is told the names of the row's `fields`."""
        plan = Plan(self.model)
        return render(f"drivers/{template}", plan=plan, fields=fields(plan, language), **context)

    def declared(self, pattern: str) -> str | None:
        """The name that the first line to start so declares, such as that of a class."""
        found = re.search(rf"(?m)^[ \t]*{pattern}", self.export.text)
        return found[1] if found else None

    @classmethod
    def lacking(cls) -> list[str]:
        return [tool for tool in cls.tools if shutil.which(tool) is None]

    def prepare(self, batches: Sequence[Batch]) -> None:
        if absent := self.lacking():
            tool = absent[0]
            raise UnsupportedError(f"There is no {tool} on the PATH. Install {self.tools[tool]}.")
        with TemporaryDirectory() as name:
            folder = Path(name)
            for path, text in self.files().items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text, encoding="utf-8", newline="")
            *compilers, driver = self.commands()
            for command in compilers:
                self._call(command, folder, "it does not compile")
            with (folder / "rows").open("w+") as rows, (folder / "answers").open("w+") as answers:
                for batch in batches:
                    rows.writelines(_lines(self.model, batch))
                rows.seek(0)
                self._call(driver, folder, "it stops", rows, answers)
                answers.seek(0)
                self._answers = _read_answers(self.model, batches, answers)
        self.remark(f"by {' and '.join(self.tools)}, {TYPED_ROWS}")

    def run(self, batch: Batch) -> Answers:
        return self._answers[batch]

    def _call(
        self,
        command: Command,
        folder: Path,
        failure: str,
        source: Any = subprocess.DEVNULL,
        sink: Any = subprocess.PIPE,
    ) -> None:
        program = shutil.which(command[0]) if command[0] in self.tools else None
        done = subprocess.run(
            [Path(program).absolute() if program else folder / command[0], *command[1:]],
            cwd=folder,
            env={**os.environ, **self.environment},
            stdin=source,
            stdout=sink,
            stderr=subprocess.PIPE,
        )
        if done.returncode:
            said = (done.stderr + (done.stdout or b"")).decode(errors="replace")
            raise Unreadable(f"{failure}: {_main_line(said) or f'status {done.returncode}'}")


def _main_line(said: str) -> str:
    """The line of a compiler's or a crash's message that names the fault."""
    lines = [line.strip() for line in said.splitlines() if line.strip() and line[0] != "#"]
    signs = ("error:", "Error:", "error ", "Exception", "panic:")
    telling = (line for line in lines if any(sign in line for sign in signs))
    return next((line for line in telling if not line.endswith(":")), lines[0] if lines else "")


def _lines(model: Model, batch: Batch) -> list[str]:
    columns = list(map(_words, typed_cells(model, batch).values()))
    rows = zip(*columns, strict=True) if columns else [()] * len(batch)
    return [" ".join(row) + "\n" for row in rows]


def _words(column: pl.Series) -> list[str]:
    if column.dtype == pl.String:
        return ("x" + column.str.encode("hex")).fill_null(NOTHING).to_list()
    words = pl.Series(
        column.to_numpy().astype(">f8").tobytes().hex(" ", 8).split(), dtype=pl.String
    )
    return words.scatter(column.is_null().arg_true(), NOTHING).to_list()


def _read_answers(model: Model, batches: Sequence[Batch], lines: IO[str]) -> dict[Batch, Answers]:
    # A label that is a number comes back as a double.
    labels = {own if isinstance(own, str) else float(own): own for own in model.classes}
    found = {}
    try:
        classes = [labels.get(own, own) for own in _values(lines.readline().split())]
        width = 2 + (model.ensemble is None) + len(classes)
        for batch in batches:
            words = "".join(islice(lines, len(batch))).split()
            if len(words) != width * len(batch):
                raise Unreadable("it does not give one answer for each row")
            predictions, unseen, *rest = (_values(words[at::width]) for at in range(width))
            found[batch] = Answers(
                predictions=[labels.get(own, own) for own in predictions],
                unseen=unseen,
                rules=rest.pop(0) if model.ensemble is None else None,
                probabilities={own: [None] * len(batch) for own in model.classes}
                | dict(zip(classes, rest, strict=True)),
            )
    except ValueError:
        raise Unreadable("it prints something of its own among its answers") from None
    return found


def _values(words: Sequence[str]) -> list[Any]:
    meanings = {word: _value(word) for word in set(words)}
    return [meanings[word] for word in words]


def _value(word: str) -> Any:
    if word.startswith("x"):
        return bytes.fromhex(word[1:]).decode(errors="replace")
    return None if word == NOTHING else np.frombuffer(bytes.fromhex(word), ">f8").item()
