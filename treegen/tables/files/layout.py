"""Finding the table on a page: titles above it, blank rows within it, totals and notes below."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from statistics import median_high
from typing import Any

import numpy as np
import polars as pl

from treegen.base.errors import DataError
from treegen.base.wording import counted
from treegen.dataset import Flags
from treegen.reading import GAP_WORDS
from treegen.tables.cells.categories import tidy
from treegen.tables.cells.matching import fold, fold_name
from treegen.tables.files.subtotals import find_subtotals
from treegen.tables.notes import quoted
from treegen.tables.table import Source, Table

HEAD_ROWS = 100
TAIL_ROWS = 50
# A page is a frame with a column c0, c1, ... for each of its own, and this one of row numbers.
ROW = "row"

_SUMMARY = re.compile(
    r"(?:(?:grand |sub ?)?totals?|sum|average|mean|summe|gesamt|totale|totaal|somme|итого|всего"
    r"|合 ?计|总 ?计|小计|汇总|合計|總計|総計|합계)(?: ?[:(].*)?"
)
_FOOTER = re.compile(r"```|\x1a|\(\d+ rows?.*\)|# .*|(?:sources?|notes?|备注|注|来源) ?:.*")
_RULE = re.compile(r"(?=.*---)[-+: ]+")
_AMOUNT = re.compile(r"\W{0,3}\d[\d.,' ]*(?:e[+-]?\d+)?\W{0,3}")

Rows = Sequence[Sequence[str]]


def named_columns(row: Sequence[str], source: Source) -> int:
    """How many of the columns that the caller wants are named in a row."""
    return len(source.wanted_folded.intersection(map(fold_name, row)))


def find_header(rows: Rows, source: Source) -> int:
    """The place of the row of names among the first rows, or -1 if there is none."""
    chosen = source.options.header_row
    if chosen is not None:
        if chosen > len(rows):
            raise DataError(f"There is no row {chosen} in {source.name}. Correct --header-row.")
        return chosen - 1
    fills = [_fill(row, source) for row in rows]
    filled = [fill for fill in fills if fill]
    usual = median_high(filled[len(filled) // 2 :] or [0])
    first_full = next((at for at, fill in enumerate(fills) if fill >= usual), 0)
    best, most = None, 0
    for at, row in enumerate(rows[: HEAD_ROWS // 2]):
        # Below a full row, only a blank one can show that the table has yet to start.
        if at <= first_full or not fills[at - 1]:
            named = named_columns(row, source)
            wide = 2 * (fills[at] + (len(row) > 1 and not row[0].strip())) > usual
            if wide and named and (named > most or named == most and at == first_full):
                best, most = at, named
    if best is not None:
        return best
    return next((at for at, fill in enumerate(fills) if fill > 0.6 * usual), 0)


def _fill(row: Sequence[str], source: Source) -> int:
    """How many cells hold anything. A comment counts as one, whatever commas it has."""
    fill = sum(bool(cell.strip()) for cell in row)
    is_comment = fill and row[0].startswith(("# ", "##")) and not named_columns(row, source)
    return 1 if is_comment else fill


def tables(pages: Iterable[pl.DataFrame], header: Sequence[str], source: Source) -> Iterator[Table]:
    """The rows of data in the pages below the header: one table, or one a page in a stream."""
    names = [tidy(cell) for cell in header]
    source.check_names([name for name in names if name])
    if not source.streaming:
        pages = [pl.concat(pages, how="vertical_relaxed", rechunk=False)]
    held, whole = None, True
    for page in pages:
        page = _without_headers(page, header, source)
        if held is None:
            held = _without_units(_without_rule(page), source)
        elif held.height <= TAIL_ROWS or page.height <= TAIL_ROWS:
            held = pl.concat([held, page])  # the last rows are looked at together
        else:
            yield _table(held, header, names, source, whole := False)
            held = page
    assert held is not None
    yield _table(_without_tail(held, source), header, names, source, whole)


def note_titles(rows: Rows, source: Source) -> None:
    titles = [
        row for row in rows if _fill(row, source) and not row[0].lower().startswith(("sep=", "```"))
    ]
    if titles:
        source.notes.say(f"Skipped {counted(len(titles), 'row')} above the column names.")


def rows_equal(page: pl.DataFrame, cells: Sequence[str]) -> Flags:
    """The rows that hold just these cells, spaces aside. Most are ruled out by one column."""
    left = None
    for place, cell in enumerate(cells):
        column = page.to_series(place) if left is None else page.to_series(place).gather(left)
        if column.dtype == pl.String:
            same = column.str.strip_chars().fill_null("") == cell.strip()
        else:
            same = column.is_null() & (not cell.strip())
        found = same.arg_true().to_numpy()
        left = found if left is None else left[found]
        if not len(left):
            break
    flags = np.zeros(page.height, bool)
    flags[left] = True
    return flags


def _table(
    page: pl.DataFrame, header: Sequence[str], names: list[str], source: Source, whole: bool
) -> Table:
    page, columns = _without_subtotals(page, source), {}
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
    if _fill(header, source) < 2 or any(map(_is_amount, header)):
        return page
    repeats = rows_equal(page, header)
    for number in page[ROW].filter(repeats):
        source.notes.name("Skipped repeats of the column names", f"row {number}")
    return page.filter(~repeats) if repeats.any() else page


def _without_subtotals(page: pl.DataFrame, source: Source) -> pl.DataFrame:
    first = _texts(page.row(0)) if page.height else []
    worded = [place for place, text in enumerate(first) if not (place and _is_amount(text))]
    rows, summed = find_subtotals(page, worded)
    for number, is_sum in zip(page[ROW].gather(rows), summed, strict=True):
        heading = "Skipped subtotals" if is_sum else "Kept, since they do not add up as totals"
        source.notes.name(heading, f"row {number}")
    return page.filter(~np.isin(np.arange(page.height), rows[summed])) if len(rows) else page


def _texts(row: Sequence[Any]) -> list[str]:
    return ["" if cell is None else fold(str(cell)) for cell in row[:-1]]


def _is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text))


def _without_rule(page: pl.DataFrame) -> pl.DataFrame:
    """Without the line that Markdown and database shells draw below the header."""
    is_rule = page.height and _RULE.fullmatch(" ".join(_texts(page.row(0))))
    return page.slice(1) if is_rule else page


def _without_units(page: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Without a first row that has only units, each above a column of numbers."""
    if page.height < 3:
        return page
    first = _texts(page.row(0))
    gaps = GAP_WORDS - {"-"} if len(first) > 3 else GAP_WORDS  # a dash may stand for no unit
    places = [place for place, text in enumerate(first) if text and text not in gaps]
    if len(places) < (1 if len(first) > 3 else 2) or any(_is_amount(text) for text in first):
        return page
    below = [_texts(row) for row in page.slice(1, 20).iter_rows()]
    for place in places:
        numbers = sum(_is_amount(row[place]) for row in below)
        if 2 * numbers <= sum(bool(row[place]) for row in below):
            return page
    source.notes.say(f"Skipped row {page[ROW][0]}, which gives units.")
    return page.slice(1)


def _without_tail(page: pl.DataFrame, source: Source) -> pl.DataFrame:
    """Without the blank rows, totals and footnotes that follow the data."""
    if page.width == 2:  # with one column, any word is a value; only empty lines at the end go
        written = page.to_series(0).is_not_null().arg_true()
        return page.head(written[-1] + 1 if len(written) else 0)
    blank = rows_equal(page, [""] * (page.width - 1))
    filled = np.flatnonzero(~blank)
    count = len(filled)
    while count and len(filled) - count < TAIL_ROWS:
        start = _footnotes_start(page, filled[:count], blank)
        if start is None and _is_summary(page, int(filled[count - 1])):
            start = count - 1
        if start is None:
            break
        for at in filled[start:count].tolist():
            shown = quoted(next(filter(None, page.row(at))))
            source.notes.name("Skipped below the data", f"row {page[ROW][at]} ({shown})")
        count = start
    end = int(filled[count - 1]) + 1 if count else 0
    # One row of bare separators may be a row of gaps; several are a spreadsheet's padding.
    return page if end == page.height - 1 and blank[-1] else page.head(end)


def _footnotes_start(page: pl.DataFrame, filled: Any, blank: Flags) -> int | None:
    """Where closing rows of one text each begin, if they are set apart or say what they are."""
    for start in range(len(filled) - 1, max(0, len(filled) - 10), -1):
        at = int(filled[start])
        first, *rest = _texts(page.row(at))
        if any(rest) or _is_amount(first):
            return None
        apart = blank[at - 1] or page[ROW][at] - page[ROW][at - 1] > 1
        if _FOOTER.fullmatch(first) or (apart and len(rest) > 1 and not _occurs_above(page, at, 0)):
            return start
    return None


def _occurs_above(page: pl.DataFrame, at: int, place: int) -> bool:
    column = page.to_series(place)
    return bool((column.head(at) == column[at]).any())


def _is_summary(page: pl.DataFrame, at: int) -> bool:
    """Whether a row is a total or an average of those above."""
    cells = _texts(page.row(at))
    words = [place for place, text in enumerate(cells) if text and not _is_amount(text)]
    amounts = [place for place, text in enumerate(cells) if _is_amount(text)]
    if len(words) > 1 or not amounts or at < 2:
        return False
    if not words:
        return at > 4 and not all(cells) and all(_is_sum(page, at, place) for place in amounts)
    if not _SUMMARY.fullmatch(cells[words[0]]) or _occurs_above(page, at, words[0]):
        return False
    among_numbers = _is_amount(_texts(page.row(at - 1))[words[0]])
    return not all(cells) or among_numbers or any(_is_sum(page, at, place) for place in amounts)


def _is_sum(page: pl.DataFrame, at: int, place: int) -> bool:
    values = page.to_series(place).head(at + 1).cast(pl.Float64, strict=False).fill_null(0)
    total, parts = values[at], values.head(at)
    several = (parts > 0).sum() > 1 and total > parts.max()
    return bool(several) and math.isclose(total, parts.sum(), rel_tol=1e-4)
