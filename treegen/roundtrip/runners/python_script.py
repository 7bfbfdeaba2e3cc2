"""Running the Python export as a script on a CSV file, while the other checks go on."""

import csv
import io
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl

from treegen.model.model import Model
from treegen.reading import GAP_MARKS
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.batches import PROBE, Batch
from treegen.roundtrip.exports import Export
from treegen.roundtrip.runners.runner import Unreadable
from treegen.roundtrip.spelt_probes import as_text
from treegen.schema import UNSEEN

# Of each batch. The script only wraps the functions that every row has tried already.
MOST_ROWS, MOST_ROWS_FOR_FILES = 500, 20_000
VISITS = 20  # trees that a row may visit before those limits shrink


class ScriptRun:
    def __init__(self, export: Export, model: Model, batches: Sequence[Batch]) -> None:
        self._model = model
        most = MOST_ROWS_FOR_FILES if export.is_file else MOST_ROWS
        most = max(most * VISITS // max(len(model.trees), VISITS), 20)
        self._batch = _joined([_for_script(model, batch.spread(most)) for batch in batches])
        self._folder = TemporaryDirectory()
        script, rows, self._output = (Path(self._folder.name, n) for n in ("m.py", "in", "out"))
        script.write_text(export.text, encoding="utf-8", newline="")
        with rows.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(self._batch.cells)
            writer.writerows(zip(*(c.to_list() for c in self._batch.cells.values()), strict=True))
        # A fresh script must do without any package. An edited one may use those installed.
        flags = ["-I"] if export.is_file else ["-I", "-S"]
        with self._output.open("wb") as output:
            self._process = subprocess.Popen(
                [sys.executable, *flags, script, rows],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
            )

    def finish(self) -> tuple[Batch, Answers]:
        errors = self._process.communicate()[1].decode(errors="replace").strip()
        if self._process.returncode:
            raise Unreadable(f"as a script it stops: {errors.rpartition(chr(10))[2]}")
        text = self._output.read_bytes().decode(errors="replace")
        try:
            header, *rows = list(csv.reader(io.StringIO(text, newline=""))) or [[]]
        except csv.Error as error:
            raise Unreadable(f"as a script it writes no CSV: {error}") from None
        if len(rows) != len(self._batch) or any(len(row) != len(header) for row in rows):
            raise Unreadable(f"as a script it writes {len(rows):,} rows for {len(self._batch):,}")
        added = list(zip(header, zip(*rows, strict=True), strict=False))[len(self._batch.cells) :]
        return self._batch, _answers(self._model, added)

    def close(self) -> None:
        with self._process:
            self._process.kill()
        self._folder.cleanup()


def _for_script(model: Model, batch: Batch) -> Batch:
    """The rows as text, less made-up ones that the script would tidy."""
    if not batch.is_text:
        batch = as_text(model, batch)
    elif batch.source != PROBE:
        return batch
    untidy = np.zeros(len(batch), bool)
    for place in model.used:
        if model.features[place].holds_text:
            cells = batch.cells[model.features[place].name]
            odd = (cells != cells.str.strip_chars()) | cells.is_in(list(GAP_MARKS))
            untidy |= odd.fill_null(False).to_numpy() & (batch.values[:, place] == UNSEEN)
    return batch.take(np.flatnonzero(~untidy))


def _joined(batches: Sequence[Batch]) -> Batch:
    """One file's rows. A first column keeps a row of gaps from looking like an empty line."""
    values = np.vstack([batch.values for batch in batches])
    cells = {"_tg__row": pl.Series(np.arange(len(values)))}
    for name in dict.fromkeys(name for batch in batches for name in batch.cells):
        parts = [batch.cells.get(name, pl.Series([None] * len(batch))) for batch in batches]
        cells[name] = pl.concat([part.cast(pl.String) for part in parts])
    return Batch(
        cells, values, np.arange(len(values)), "Row of the script", is_text=True, repeats=True
    )


def _answers(model: Model, added: Sequence[tuple[str, Sequence[str]]]) -> Answers:
    prefix = added[0][0].removesuffix("prediction") if added else ""
    columns = {name.removeprefix(prefix): cells for name, cells in added}

    def promised(name: str) -> Sequence[str]:
        if name not in columns:
            raise Unreadable(f"as a script it writes no column {name}")
        return columns[name]

    def among(known: Sequence[Any], cells: Sequence[str]) -> list[Any]:
        # The script puts an apostrophe before text that a spreadsheet would run.
        meanings = {f"'{value}": value for value in known} | {str(value): value for value in known}
        return [meanings.get(cell, cell or None) for cell in cells]

    names = [feature.name for feature in model.features]
    shares = {label: promised(f"probability_{label}") for label in model.classes}
    ranks = [name for name in columns if re.fullmatch(r"reason_\d+", name)]
    reasons = [among(names, columns[rank]) for rank in ranks]
    codes = texts = None
    if model.reason_text:
        words = [*names, *(part for own in model.reason_text.values() for part in own if part)]
        codes = [among(words, promised(f"{rank}_code")) for rank in ranks]
        texts = [among(words, promised(f"{rank}_text")) for rank in ranks]
    return Answers(
        predictions=among(model.classes, promised("prediction")),
        probabilities=shares or None,
        rules=None if model.ensemble else promised("rule"),
        reasons=reasons or None,
        reason_codes=codes or None,
        reason_texts=texts or None,
        unseen=among(names, columns["unseen"]) if "unseen" in columns else None,
    )
