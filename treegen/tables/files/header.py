"""Finding a page's row of names below any titles, or finding that it has none."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_high
from typing import NamedTuple

from treegen.base.errors import DataError
from treegen.base.wording import counted
from treegen.reading import GAP_WORDS
from treegen.tables.files.page import is_amount
from treegen.tables.matching import fold, fold_name
from treegen.tables.notes import Advised
from treegen.tables.table import Source

HEAD_ROWS = 100
FEW_ROWS = 10  # in fewer, a value may well not recur

Rows = Sequence[Sequence[str]]

_NUMBERED = re.compile(r"x(\d{1,5})")


class Header(NamedTuple):
    names: Sequence[str]
    start: int  # the place of the first row below it


def read_header(rows: Rows, source: Source) -> Header:
    """The names of the columns, given a page's first rows. With no header they are x0, x1, ..."""
    at = find_header(rows, source)
    if at >= 0 and (source.options.header_row or not _is_data(rows[at:], source)):
        _check_numbered_names(rows[at], source)
        _note_titles(rows[:at], source)
        return Header(rows[at], at + 1)
    width = len(rows[max(at, 0)])
    start = 0
    if at >= 0:
        source.notes.say(
            Advised(
                "The first row is data, so the columns are named x0, x1 and so on.",
                "If it holds names, pass --header-row 1.",
            )
        )
        least = 1 if source.features else 2  # a lone cell is a title, unless it could be scored
        while start < at and (len(rows[start]) < width or fill(rows[start], source) < least):
            start += 1
        _note_titles(rows[:start], source)
    source.has_header = False
    _check_positions(width, source)
    return Header([f"x{place}" for place in range(width)], start)


def named_columns(row: Sequence[str], source: Source) -> int:
    """How many of the columns that the caller wants are named in a row."""
    return len(source.wanted_folded.intersection(map(fold_name, row)))


def numbered_width(source: Source) -> int:
    """The fewest columns that a page must have if they are wanted as x0, x1, ..., or else 0."""
    names = [feature.name for feature in source.features] or source.wanted
    places = [int(found[1]) for found in map(_NUMBERED.fullmatch, names) if found]
    return max(places) + 1 if places and len(places) == len(names) else 0


def find_header(rows: Rows, source: Source) -> int:
    """The place of the row most like one of names, or -1 if the caller says that there is none."""
    chosen = source.options.header_row
    if chosen is not None:
        if chosen > len(rows):
            raise DataError(f"There is no row {chosen} in {source.name}. Correct --header-row.")
        return chosen - 1
    fills = [fill(row, source) for row in rows]
    filled = [count for count in fills if count]
    usual = median_high(filled[len(filled) // 2 :] or [0])
    first_full = next((at for at, count in enumerate(fills) if count >= usual), 0)
    best, most = None, 0
    for at, row in enumerate(rows[: HEAD_ROWS // 2]):
        # Below a full row, only a blank one can show that the table has yet to start.
        if at > first_full and fills[at - 1]:
            continue
        named = named_columns(row, source)
        has_empty_corner = len(row) > 1 and not row[0].strip()
        is_wide = 2 * (fills[at] + has_empty_corner) > usual
        is_better = named > most or (named == most and at == first_full)
        if is_wide and named and is_better:
            best, most = at, named
    if best is not None:
        return best
    return next((at for at, count in enumerate(fills) if count > 0.6 * usual), 0)


def fill(row: Sequence[str], source: Source) -> int:
    """How many cells hold anything. A comment counts as one, whatever commas it has."""
    count = sum(bool(cell.strip()) for cell in row)
    is_comment = count and row[0].startswith(("# ", "##")) and not named_columns(row, source)
    return 1 if is_comment else count


def _note_titles(rows: Rows, source: Source) -> None:
    titles = [r for r in rows if fill(r, source) and not r[0].lower().startswith(("sep=", "```"))]
    if titles:
        source.notes.say(f"Skipped {counted(len(titles), 'row')} above the column names.")


def _is_data(rows: Rows, source: Source) -> bool:
    """Whether the first of these rows is plainly like the rest, and so holds no names."""
    named = [place for place, cell in enumerate(rows[0]) if named_columns([cell], source)]
    if named and source.features:
        return False
    first = list(map(fold, rows[0]))
    if any(is_amount(first[place]) for place in named):  # as pandas numbers its columns
        return False
    if len(set(first)) == len(first) and not any(map(is_amount, first)):
        rows = [rows[0], *(row for row in rows if row != rows[0])]  # joined files repeat a header
    if not all(first[place] in _below(rows, place) for place in named):
        return False
    columns = [(cell, _below(rows, place)) for place, cell in enumerate(first) if _is_value(cell)]
    if any(_heads_numbers(cell, below) for cell, below in columns):
        return False
    alike = sum(cell in below or _is_among_numbers(cell, below) for cell, below in columns)
    all_recur = all(cell in below for cell, below in columns)
    if _is_numbering(first) and not all_recur:
        return False
    if numbered_width(source) and not named:
        return alike > 0 or len(rows) < FEW_ROWS
    if _counts_up(first) and not all_recur:
        return False
    return 2 * alike > len(columns)


def _is_value(text: str) -> bool:
    return bool(text) and text not in GAP_WORDS


def _below(rows: Rows, place: int) -> list[str]:
    return list(filter(_is_value, (fold(row[place]) for row in rows[1:] if place < len(row))))


def _heads_numbers(cell: str, below: list[str]) -> bool:
    return bool(below) and not is_amount(cell) and all(map(is_amount, below))


def _is_among_numbers(cell: str, below: list[str]) -> bool:
    return is_amount(cell) and 2 * sum(map(is_amount, below)) > len(below)


def _is_numbering(row: Sequence[str]) -> bool:
    """Whether a row is 0, 1, 2 and so on, as pandas names the columns of an array."""
    return list(row) == [str(place) for place in range(len(row))]


def _counts_up(row: Sequence[str]) -> bool:
    """Whether a row's numbers rise in even steps, as years and other numbered columns do."""
    numbers = [cell for cell in row if is_amount(cell)]
    if not all(cell.isdecimal() and len(cell) < 10 for cell in numbers):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(numbers)}
    return steps == {1} or (len(numbers) > 2 and len(steps) == 1 and min(steps) > 0)


def _check_numbered_names(names: Sequence[str], source: Source) -> None:
    is_lacking = source.wanted and not named_columns(names, source) and not _is_numbering(names)
    if is_lacking and numbered_width(source):
        raise DataError(
            f"There is no column {source.wanted[0]!r} in {source.name}, whose first row was taken "
            "for names. If the file has no header, pass --header-row 0."
        )


def _check_positions(width: int, source: Source) -> None:
    """Without names, a column that is left out would put those after it in the wrong place."""
    if source.features and width < (needed := numbered_width(source)):
        raise DataError(
            f"{source.name} has no header and {counted(width, 'column')}, but the model was "
            f"trained on {needed} or more. Keep each column in its place, even if it is empty."
        )
