"""Rows that only remark on the data: a rule or units above it, totals and footnotes below."""

import math
import re

import numpy as np
import polars as pl

from treegen.base.wording import counted
from treegen.dataset import Flags, Ints
from treegen.reading import GAP_WORDS
from treegen.tables.files.expected import Expected
from treegen.tables.files.page import ROW, is_amount, rows_equal, texts
from treegen.tables.files.subtotals import SUMMARY, amounts_in
from treegen.tables.notes import Notes, quoted

TAIL_ROWS = 50
SENTENCE_WORDS = 4

_FOOTER = re.compile(r"```|\x1a|\(\d+ rows?.*\)|# .*|(?:sources?|notes?|备注|注|来源) ?:.*")
_RULE = re.compile(r"(?=.*---)[-+: ]+")


def without_rule(page: pl.DataFrame, expected: Expected) -> pl.DataFrame:
    """Without the line that Markdown and database shells draw below the header."""
    first = texts(page, 0) if page.height else []
    has_values = any(expected.is_value(place, text) for place, text in enumerate(first) if text)
    return page.slice(1) if _RULE.fullmatch(" ".join(first)) and not has_values else page


def without_units(page: pl.DataFrame, expected: Expected, notes: Notes) -> pl.DataFrame:
    """Without a first row that has only units, each above a column of numbers."""
    if page.height < 3:
        return page
    first = texts(page, 0)
    is_wide = len(first) > 3
    gaps = GAP_WORDS - {"-"} if is_wide else GAP_WORDS  # a dash may stand for no unit
    places = [place for place, text in enumerate(first) if text and text not in gaps]
    if len(places) < (1 if is_wide else 2) or any(map(is_amount, first)):
        return page
    if all(expected.is_value(place, first[place]) for place in places):
        return page
    if expected.scoring and not any(expected.rules_out(place, first[place]) for place in places):
        return page
    below = [texts(page, at) for at in range(1, min(page.height, 21))]
    for place in places:
        numbers = sum(is_amount(row[place]) for row in below)
        if 2 * numbers <= sum(bool(row[place]) for row in below):
            return page
    notes.say(f"Skipped row {page[ROW][0]}, which gives units.")
    return page.slice(1)


def without_tail(page: pl.DataFrame, expected: Expected, notes: Notes) -> pl.DataFrame:
    """Without the blank rows, totals and footnotes that follow the data."""
    if page.width == 2:  # with one column, any word is a value; only empty lines at the end go
        written = page.to_series(0).is_not_null().arg_true()
        return page.head(written[-1] + 1 if len(written) else 0)
    blank = rows_equal(page, [""] * (page.width - 1))
    filled = np.flatnonzero(~blank)
    count = len(filled)
    while count and len(filled) - count < TAIL_ROWS:
        start = _footnotes_start(page, filled[:count], blank, expected)
        if start is None and _is_summary(page, int(filled[count - 1]), expected):
            start = count - 1
        if start is None:
            break
        for at in filled[start:count].tolist():
            shown = quoted(next(filter(None, page.row(at))))
            notes.name("Skipped below the data", f"row {page[ROW][at]} ({shown})")
        count = start
    end = int(filled[count - 1]) + 1 if count else 0
    # One row of bare separators may be a row of gaps; several are a spreadsheet's padding.
    if end == page.height - 1 and blank[-1]:
        return page
    if expected.scoring and (padding := int(blank[end:].sum())):
        notes.say(f"Skipped {counted(padding, 'row')} of empty cells below the data.")
    return page.head(end)


def _footnotes_start(
    page: pl.DataFrame, filled: Ints, blank: Flags, expected: Expected
) -> int | None:
    """Where closing rows of one text each begin, if they are set apart or say what they are."""
    for start in range(len(filled) - 1, max(0, len(filled) - 10), -1):
        at = int(filled[start])
        first, *rest = texts(page, at)
        if any(rest) or is_amount(first):
            return None
        if expected.scoring and not _is_plainly_a_footnote(page, at, expected):
            return None
        apart = blank[at - 1] or page[ROW][at] - page[ROW][at - 1] > 1
        if _FOOTER.fullmatch(first) or (apart and len(rest) > 1 and not _occurs_above(page, at, 0)):
            return start
    return None


def _is_plainly_a_footnote(page: pl.DataFrame, at: int, expected: Expected) -> bool:
    text = texts(page, at)[0]
    if expected.is_value(0, text):
        return False
    if _FOOTER.fullmatch(text) or expected.rules_out(0, text):
        return True
    # A sentence is no value of a column in which the full rows have only a word or two.
    above = (texts(page, row) for row in range(max(0, at - TAIL_ROWS), at))
    most_words = max((len(row[0].split()) for row in above if any(row[1:])), default=math.inf)
    return len(text.split()) >= max(SENTENCE_WORDS, 2 * most_words)


def _occurs_above(page: pl.DataFrame, at: int, place: int) -> bool:
    column = page.to_series(place)
    return bool((column.head(at) == column[at]).any())


def _is_summary(page: pl.DataFrame, at: int, expected: Expected) -> bool:
    """Whether a row is a total or an average of those above."""
    cells = texts(page, at)
    words = [place for place, text in enumerate(cells) if text and not is_amount(text)]
    amounts = [place for place, text in enumerate(cells) if is_amount(text)]
    if len(words) > 1 or not amounts or at < 2:
        return False
    if not words:
        # With no label, one sum may be chance.
        enough = len(amounts) > 1 or not expected.scoring
        return enough and at > 4 and not all(cells) and all(_is_sum(page, at, p) for p in amounts)
    [place] = words
    label = cells[place]
    if not SUMMARY.fullmatch(label):
        return False
    if _occurs_above(page, at, place) or expected.is_value(place, label):
        return False
    if is_amount(texts(page, at - 1)[place]) or any(_is_sum(page, at, p) for p in amounts):
        return True
    if all(cells):
        return False
    return not expected.scoring or any(_sums_up(page, at, place) for place in amounts)


def _is_sum(page: pl.DataFrame, at: int, place: int) -> bool:
    values = page.to_series(place).head(at + 1).cast(pl.Float64, strict=False).fill_null(0)
    total, parts = values[at], values.head(at)
    several = (parts > 0).sum() > 1 and total > parts.max()
    return bool(several) and math.isclose(total, parts.sum(), rel_tol=1e-4)


def _sums_up(page: pl.DataFrame, at: int, place: int) -> bool:
    """Whether a cell is the mean of those above, or as large as their sum.

    In a stream, a total also covers the pages that have gone by.
    """
    for amounts in amounts_in(page.to_series(place).head(at + 1)):
        own, above = amounts[at], amounts[:at][~np.isnan(amounts[:at])]
        if len(above) > 1 and math.isclose(own, above.mean(), rel_tol=0.005):
            return True
        if len(above) > 1 and abs(own) >= 0.999 * abs(above.sum()) > np.abs(above).max():
            return True
    return False
