"""Rows within a table that say they are totals, and do add up the rows above them."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from treegen.dataset import Flags, Floats, Ints

_WORDS = r"(?:sub[ -]?)?tota(?:ls?|le|al)|sum|(?:zwischen)?summe|gesamt|ergebnis|итого?|всего"
_SIGNS = "合 ?计|总 ?计|小 ?计|汇总|合計|總計|総計|小計|集計|합계|소계"
_LABEL = rf"(?i)^\s*(?:{_WORDS})\b|\b(?:{_WORDS})\W*$|{_SIGNS}"
# The last group ends in a subtotal too, so a label shows in these rows if it shows in any.
FIRST_ROWS, LAST_ROWS = 500, 50
ROUNDING = 1e-4


def find_subtotals(page: pl.DataFrame, places: Sequence[int]) -> tuple[Ints, Flags]:
    """Rows labelled as totals in one of these columns, and which of them are sums.

    There are none unless most of them are, since "total loss" may be a category.
    """
    rows = _labelled(page, places)
    for amounts in _amounts(page, rows) if len(rows) else ():
        totals, parts = amounts[rows], amounts.copy()
        parts[rows] = 0
        ends = np.append(0, parts.cumsum()[rows])
        summed = np.isclose(totals, np.diff(ends), ROUNDING)
        several = np.diff((parts != 0).cumsum()[rows], prepend=0) > 1
        if 2 * (summed & several & (totals != 0)).sum() > several.sum():
            for at in np.flatnonzero(~summed):  # it may span several groups
                summed[at] = np.isclose(totals[at], ends[at + 1] - ends[: at + 1], ROUNDING).any()
            return rows, summed
    return rows[:0], np.zeros(0, bool)


def _labelled(page: pl.DataFrame, places: Sequence[int]) -> Ints:
    flags = np.zeros(page.height, bool)
    texts = [column for column in map(page.to_series, places) if column.dtype == pl.String]
    ends = [part for column in texts for part in (column.head(FIRST_ROWS), column.tail(LAST_ROWS))]
    if texts and pl.concat(ends).str.contains(_LABEL).any():
        for column in texts:
            flags |= column.str.contains(_LABEL).fill_null(False).to_numpy()
    return np.flatnonzero(flags)


def _amounts(page: pl.DataFrame, rows: Ints) -> Iterator[Floats]:
    """The columns with numbers in these rows, by either decimal mark, with zero for other cells."""
    for column in page.get_columns()[:-1]:
        readings = [column.cast(pl.Float64, strict=False)]
        if readings[0].null_count() > column.null_count():
            if not column.gather(rows).str.contains("[0-9]").any():
                continue
            digits = (column.str.replace_all(f"[^0-9{mark}-]", "") for mark in ".,")
            readings = [it.str.replace(",", ".").cast(pl.Float64, strict=False) for it in digits]
        for numbers in readings:
            yield np.nan_to_num(numbers.to_numpy(), posinf=0, neginf=0)
