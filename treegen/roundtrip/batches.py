"""Rows as an export is given them: the cells themselves, and what the model makes of them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import polars as pl

from treegen.base.errors import DataError
from treegen.dataset import Floats, Ints, rows_of
from treegen.model.model import Model
from treegen.roundtrip.rows import spelt_out
from treegen.schema import Feature
from treegen.tables.column import Cells, Numbers
from treegen.tables.column_matching import column_names
from treegen.tables.options import DEFAULTS
from treegen.tables.scoring import encode_table
from treegen.tables.sources import open_table
from treegen.tables.table import Table

PROBE = "Probe row"


@dataclass(frozen=True, eq=False)
class Batch:
    cells: dict[str, pl.Series]  # every column, with features under the model's names
    values: Floats  # the model's own reading of them
    numbers: Ints  # each row's place in its source
    source: str = PROBE
    is_text: bool = False  # the cells are those of a text file, which each engine loads its own way
    renamed: Mapping[str, str] = field(default_factory=dict)  # what the table itself calls them
    repeats: bool = False  # whether these rows are counted already, in other batches

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Ints) -> Self:
        cells = {name: column.gather(rows) for name, column in self.cells.items()}
        values = rows_of(self.values, rows)
        return replace(self, cells=cells, values=values, numbers=self.numbers[rows])

    def spread(self, most: int | None) -> Self:
        """At most so many rows, evenly spaced."""
        if most is None or len(self) <= most:
            return self
        return self.take(evenly(len(self), most))

    def parts(self, size: int) -> list[Self]:
        if len(self) <= size:
            return [self]
        starts = range(0, len(self), size)
        return [self.take(np.arange(start, min(start + size, len(self)))) for start in starts]


def evenly(count: int, most: int) -> Ints:
    return np.arange(0, count, math.ceil(count / most))


def of_table(model: Model, table: Table, source: str = "Row") -> Batch:
    """A table's own cells. Raises DataError if the model cannot read them."""
    values = encode_table(table, model.features, model.used)
    found = zip(column_names(table, model.features, set(model.used)), model.features, strict=True)
    known = {name: feature.name for name, feature in found if name is not None}
    cells: dict[str, pl.Series] = {}
    for name in [*known, *(name for name in table.columns if name not in known)]:
        if (column := _as_series(table, name)) is not None:
            cells.setdefault(known.get(name, name), column)
    typed = {own: table.source.typed_names.get(name, name) for name, own in known.items()}
    tested = {model.features[place].name for place in model.used}
    renamed = {own: name for own, name in typed.items() if own != name and own in tested}
    is_text = table.source.is_typed and all(c.dtype == pl.String for c in cells.values())
    numbers = np.arange(len(table)) if table.kept is None else table.kept
    return Batch(cells, values, numbers, source, is_text, renamed if table.array is None else {})


def _as_series(table: Table, name: str) -> pl.Series | None:
    """A column in one of the types that every engine has, or None if it is of no such type."""
    own = table.columns[name]
    if isinstance(own, pl.Series) and own.dtype in (pl.String, pl.Datetime("us")):
        return own if table.kept is None else own.gather(table.kept)
    try:
        column = table.column(name)
    except DataError:
        return None
    if isinstance(column, Numbers):
        whole = column.kind == "number" and column.values.dtype.kind == "i"
        return pl.Series(column.values, dtype=pl.Int64) if whole else _typed(column)
    if isinstance(column, Cells) or all(isinstance(level, str) for level in column.levels):
        return (column if isinstance(column, Cells) else column.cells()).texts
    if any(isinstance(level, str) for level in column.levels):
        return column.cells().texts
    return _typed(Numbers(column.spread(column.levels)))


def _typed(column: Numbers) -> pl.Series:
    series = pl.Series(column.values.astype(np.float64), nan_to_null=True)
    if column.kind == "date":
        return series.cast(pl.Int32).cast(pl.Date)
    return series.cast(pl.Boolean) if column.kind == "boolean" else series


def of_values(model: Model, values: Floats) -> Batch:
    """Typed cells for encoded rows, of the features that the model tests."""
    cells = {model.features[f].name: _cells(model.features[f], values[:, f]) for f in model.used}
    readings = (model.features[place].reading for place in model.used)
    if any(reading and reading.missing_values for reading in readings):
        return of_cells(model, cells)  # a probe may have hit a mark
    return Batch(cells, values, np.arange(len(values)))


def of_cells(model: Model, cells: dict[str, pl.Series], is_text: bool = False) -> Batch:
    """Made-up cells, read as the model reads a frame."""
    values = encode_table(open_table(cells, DEFAULTS), model.features, model.used)
    return Batch(cells, values, np.arange(len(values)), is_text=is_text)


def _cells(feature: Feature, held: Floats) -> pl.Series:
    """Gaps are null in every other row, and NaN or empty text in the rest."""
    spelt_gap = np.isnan(held) & (np.arange(len(held)) % 2 == 1)
    if feature.holds_text:
        vocabulary, places = spelt_out(feature, held)
        return pl.Series([*vocabulary, ""]).gather(np.where(spelt_gap, len(vocabulary), places))
    if feature.kind == "category":
        vocabulary, places = spelt_out(feature, held)
        held = np.array(vocabulary, float)[places]
    elif feature.kind != "number":
        return _typed(Numbers(held, feature.kind))
    return _typed(Numbers(held)).scatter(np.flatnonzero(spelt_gap), np.nan)


def numbered_on(batches: Sequence[Batch]) -> list[Batch]:
    """Batches of probe rows, numbered as one run."""
    starts = np.cumsum([0, *map(len, batches)])
    pairs = zip(batches, starts, strict=False)
    return [replace(batch, numbers=np.arange(len(batch)) + start) for batch, start in pairs]
