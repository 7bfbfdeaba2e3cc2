"""Running the workbook: pasting rows into a copy, and having LibreOffice Calc work it out."""

import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import Any

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook

from treegen.base.errors import UnsupportedError
from treegen.exporters.workbook.cells import Cell, Content, sheet_data
from treegen.exporters.workbook.package import DAMAGE, SCORE, Opened, zipped
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.runners.runner import Runner, Unreadable
from treegen.roundtrip.typed_cells import TYPED_ROWS, typed_cells
from treegen.schema import Feature
from treegen.words import phrasing

MOST_ROWS = 60_000
MOST_CHARACTERS = 300_000_000  # of the formulas of all rows, which is what takes Calc its time
MOST_CLASSES = 253  # the results come back in a format of 256 columns
SERIAL_OF_1970 = 25_569
# A cell holds no infinity, and nothing nearer to 0. No cut lies beyond these either.
SMALLEST, LARGEST = 2.3e-308, 9e307
# Otherwise Calc trusts the results that are stored in a file.
_ALWAYS_RECALCULATE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode"><value>0</value></prop></item></oor:items>"""
_ONE_AT_A_TIME = Lock()  # as they share a profile


class CalcRunner(Runner):
    @classmethod
    def lacking(cls) -> list[str]:
        return [] if shutil.which("soffice") else ["soffice"]

    def affordable(self, batches: Sequence[Batch]) -> Sequence[Batch]:
        if self.lacking():
            raise UnsupportedError("There is no soffice on the PATH. Install LibreOffice Calc.")
        if len(self.model.classes) > MOST_CLASSES:
            raise UnsupportedError(f"A workbook can be checked for {MOST_CLASSES} classes at most.")
        try:
            self._book = Opened(self.export.text)
            self._scorer = self._book.scorer()
        except DAMAGE:
            raise Unreadable(f"it is no workbook with treegen's sheet {SCORE}") from None
        length = sum(len(str(cell.content)) for cell in self._scorer[max(self._scorer)].values())
        room, count = min(MOST_ROWS, MOST_CHARACTERS // length), sum(map(len, batches))
        if count <= room:
            return batches
        self.remark(f"a sample of the {count:,} rows")
        return [batch.spread(max(1, len(batch) * room // count)) for batch in batches]

    def prepare(self, batches: Sequence[Batch]) -> None:
        features = [self.model.features[place] for place in self.model.used]
        rows: list[Sequence[Content]] = []
        for batch in batches:
            cells = typed_cells(self.model, batch)
            columns = [_contents(own, cells[own.name]) for own in features]
            # A column of numbers keeps a row of gaps from being taken for no row at all.
            rows += zip(*columns, range(len(batch)), strict=True)
        filled = pasted(self._book, [[own.name for own in features], *rows])
        titles, *results = calculated(filled)
        if len(results) < len(rows):
            raise Unreadable("it does not give one answer for each row")
        self._answers, start = {}, 0
        for batch in batches:
            own = list(zip(*results[start : start + len(batch)], strict=True))
            outputs = dict(reversed(list(zip(titles, own, strict=True))))  # the first of a name
            self._answers[batch], start = self._read(outputs), start + len(batch)
        self.remark(f"by LibreOffice Calc and not by Excel, {TYPED_ROWS}")

    def run(self, batch: Batch) -> Answers:
        return self._answers[batch]

    def _read(self, outputs: Mapping[str, Sequence[Any]]) -> Answers:
        titles = {own: f"probability_{phrasing.as_typed(own)}" for own in self.model.classes}
        for title in "prediction", "rule", "unseen", *titles.values():
            if title not in outputs:
                raise Unreadable(f"it has no column {title}")
        return Answers(
            predictions=outputs["prediction"],
            probabilities={label: outputs[title] for label, title in titles.items()},
            rules=outputs["rule"],
            unseen=[name or None for name in outputs["unseen"]],
        )


def _contents(feature: Feature, column: pl.Series) -> list[Content]:
    if column.dtype == pl.String:
        return column.to_list()
    held = column.to_numpy() + (SERIAL_OF_1970 if feature.kind == "date" else 0)
    held = np.sign(held) * np.clip(np.abs(held), SMALLEST, LARGEST)
    kind = bool if feature.kind == "boolean" else float
    return [None if number != number else kind(number) for number in held.tolist()]


def pasted(book: Opened, table: Sequence[Sequence[Content]]) -> bytes:
    """The workbook with this table in place of its own, and its formulas filled down to the end."""
    scorer, rows = book.scorer(), {}
    first, last_row = max(scorer[1]) + 1, scorer[max(scorer)]
    for row, contents in enumerate(table, 1):
        given = {at: Cell(own) for at, own in enumerate(contents, first) if own is not None}
        rows[row] = scorer.get(row, last_row) | given
    path, data = book.paths[SCORE], sheet_data(rows).encode()
    sheet = re.sub(rb"(?s)<sheetData>.*</sheetData>", lambda _: data, book.parts[path])
    return zipped(book.parts | {path: sheet})


def calculated(content: bytes) -> list[list[Any]]:
    """The rows of the sheet Score. Of Calc's formats, only xls keeps every digit of a result."""
    with TemporaryDirectory() as folder:
        saved = converted(content, "xls", Path(folder))
        with CalamineWorkbook.from_path(saved) as book:
            return book.get_sheet_by_name(SCORE, load_merged_cells=False).to_python(
                skip_empty_area=False
            )


def converted(content: bytes, suffix: str, folder: Path) -> Path:
    source, saved = folder / "model.xlsx", folder / "saved" / f"model.{suffix}"
    source.write_bytes(content)
    with _ONE_AT_A_TIME:
        profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
        subprocess.run(
            [
                "soffice",
                profile,
                "--headless",
                "--convert-to",
                suffix,
                "--outdir",
                saved.parent,
                source,
            ],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
    if not saved.exists():
        raise Unreadable("LibreOffice does not open it, or has no Calc installed")
    return saved


@cache
def _profile() -> TemporaryDirectory[str]:
    """Settings apart from the user's own, which last as long as this process."""
    folder = TemporaryDirectory()
    settings = Path(folder.name, "user", "registrymodifications.xcu")
    settings.parent.mkdir()
    settings.write_text(_ALWAYS_RECALCULATE)
    return folder
