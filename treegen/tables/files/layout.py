"""The rows of data on the pages below a header, as tables."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from treegen.base.errors import DataError
from treegen.tables.cells.categories import tidy
from treegen.tables.files.expected import Expected
from treegen.tables.files.header import fill
from treegen.tables.files.page import ROW, is_amount, rows_equal
from treegen.tables.files.remarks import TAIL_ROWS, without_rule, without_tail, without_units
from treegen.tables.files.subtotals import find_subtotals
from treegen.tables.table import Source, Table


def tables(pages: Iterable[pl.DataFrame], header: Sequence[str], source: Source) -> Iterator[Table]:
    """One table, or one for each page in a stream."""
    names = [tidy(cell) for cell in header]
    _check_names(names, source)
    expected = Expected(names, source)
    if not source.streaming:
        pages = [pl.concat(pages, how="vertical_relaxed", rechunk=False)]
    held, whole = None, True
    for page in pages:
        page = _without_headers(page, header, source)
        if held is None:
            held = without_units(without_rule(page, expected), expected, source.notes)
        elif held.height <= TAIL_ROWS or page.height <= TAIL_ROWS:
            held = pl.concat([held, page])  # the last rows are looked at together
        else:
            whole = False
            yield _table(_without_subtotals(held, expected, source), header, names, source, whole)
            held = page
    assert held is not None
    held = without_tail(held, expected, source.notes)
    yield _table(_without_subtotals(held, expected, source), header, names, source, whole)


def _check_names(names: list[str], source: Source) -> None:
    try:
        source.check_names([name for name in names if name])
    except DataError as error:
        raise DataError(f"{error} If the file has no header, pass --header-row 0.") from None


def _table(
    page: pl.DataFrame, header: Sequence[str], names: list[str], source: Source, whole: bool
) -> Table:
    columns = {}
    for place, (typed, name) in enumerate(zip(header, names, strict=True)):
        column = page.to_series(place)
        if not name:
            if whole and rows_equal(column.to_frame(), [""]).all():
                continue
            name = f"column {place + 1}"
            while name in names:
                name += "_"
            source.unnamed.add(name)
        columns[name] = column
        source.typed_names[name] = typed
    return Table(source, columns, page.height, page[ROW].to_numpy())


def _without_headers(page: pl.DataFrame, header: Sequence[str], source: Source) -> pl.DataFrame:
    """Without the repeats of the header that joining files leaves."""
    if fill(header, source) < 2 or any(map(is_amount, header)):
        return page
    repeats = rows_equal(page, header)
    for number in page[ROW].filter(repeats):
        source.notes.name("Skipped repeats of the column names", f"row {number}")
    return page.filter(~repeats) if repeats.any() else page


def _without_subtotals(page: pl.DataFrame, expected: Expected, source: Source) -> pl.DataFrame:
    rows, summed = find_subtotals(page, expected)
    for number, is_sum in zip(page[ROW].gather(rows), summed, strict=True):
        heading = "Skipped subtotals" if is_sum else "Kept, since they do not add up as totals"
        source.notes.name(heading, f"row {number}")
    return page.filter(~np.isin(np.arange(page.height), rows[summed])) if len(rows) else page
