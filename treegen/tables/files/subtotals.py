"""Rows within a table that say they are totals, and do add up the rows above them."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from treegen.dataset import Flags, Floats, Ints
from treegen.tables.files.expected import Expected
from treegen.tables.files.page import is_amount, texts
from treegen.tables.matching import fold

# A whole cell that labels a total or an average.
SUMMARY = re.compile(
    r"(?:(?:grand |sub ?)?totals?|sum|average|mean|summe|gesamt|totale|totaal|somme|итого|всего"
    r"|合 ?计|总 ?计|小计|汇总|合計|總計|総計|합계)(?: ?[:(].*)?"
)
_WORDS = r"(?:sub[ -]?)?tota(?:ls?|le|al)|sum|(?:zwischen)?summe|gesamt|ergebnis|итого?|всего"
_SIGNS = "合 ?计|总 ?计|小 ?计|汇总|合計|總計|総計|小計|集計|합계|소계"
_LABEL = rf"(?i)^\s*(?:{_WORDS})\b|\b(?:{_WORDS})\W*$|{_SIGNS}"
# The last group ends in a subtotal too, so a label shows in these rows if it shows in any.
FIRST_ROWS, LAST_ROWS = 500, 50
ROUNDING = 1e-4


def find_subtotals(page: pl.DataFrame, expected: Expected) -> tuple[Ints, Flags]:
    """Rows labelled as totals, and which of them are sums.

    There are none unless most of them are, since "total loss" may be a category.
    """
    rows = _labelled(page, expected)
    for amounts in _amounts(page, rows) if len(rows) else ():
        totals, parts = amounts[rows], amounts.copy()
        parts[rows] = 0
        ends = np.append(0, parts.cumsum()[rows])
        summed = np.isclose(totals, np.diff(ends), ROUNDING)
        several = np.diff((parts != 0).cumsum()[rows], prepend=0) > 1
        if 2 * (summed & several & (totals != 0)).sum() > several.sum():
            for at in np.flatnonzero(~summed):  # it may span several groups
                summed[at] = np.isclose(totals[at], ends[at + 1] - ends[: at + 1], ROUNDING).any()
            if not expected.scoring or _is_beyond_chance(page, rows[summed]):
                return rows, summed
    return rows[:0], np.zeros(0, bool)


def _is_beyond_chance(page: pl.DataFrame, sums: Ints) -> bool:
    """One row of "total loss" may add up by chance. Several do not, nor one of just "total"."""
    return len(sums) > 1 or any(map(SUMMARY.fullmatch, texts(page, int(sums[0]))))


def _labelled(page: pl.DataFrame, expected: Expected) -> Ints:
    first = texts(page, 0) if page.height else []
    worded = {
        place: column
        for place, (text, column) in enumerate(zip(first, page, strict=False))
        if column.dtype == pl.String and (place == 0 or not is_amount(text))
    }
    ends = [part for it in worded.values() for part in (it.head(FIRST_ROWS), it.tail(LAST_ROWS))]
    flags = np.zeros(page.height, bool)
    if ends and pl.concat(ends).str.contains(_LABEL).any():
        for place, column in worded.items():
            found = column.filter(column.str.contains(_LABEL)).unique()
            labels = [label for label in found if not expected.is_value(place, fold(label))]
            flags |= column.is_in(labels).fill_null(False).to_numpy()
    return np.flatnonzero(flags)


def _amounts(page: pl.DataFrame, rows: Ints) -> Iterator[Floats]:
    """The columns with numbers in these rows, with zero for other cells."""
    for column in page.get_columns()[:-1]:
        if column.gather(rows).cast(pl.String).str.contains("[0-9]").any():
            for amounts in amounts_in(column):
                yield np.nan_to_num(amounts, posinf=0, neginf=0)


def amounts_in(column: pl.Series) -> Iterator[Floats]:
    """A column's plain numbers, or else its digits by either decimal mark."""
    plain = column.cast(pl.Float64, strict=False)
    if plain.null_count() == column.null_count():
        yield plain.to_numpy()
        return
    for mark in ".,":
        digits = column.str.replace_all(f"[^0-9{mark}-]", "").str.replace(",", ".")
        yield digits.cast(pl.Float64, strict=False).to_numpy()
