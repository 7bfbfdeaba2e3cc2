"""Columns as the type that they show, or as the type that is asked for."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.base.errors import DataError
from treegen.reading import GAP_MARKS
from treegen.tables.cells.categories import tidy, tidy_categories
from treegen.tables.column import FEW_LEVELS, Cells, Coded, Numbers, spelt
from treegen.tables.marks import NUMBER, present_values, without_marked
from treegen.tables.notes import quoted
from treegen.tables.table import Table

STRAY_SHARE = 0.05  # of the rows; words in more of them are categories in their own right
FIRST_DAY, LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?")


def as_shown(table: Table, name: str) -> Numbers | Coded:
    """The column as the type that its source gives it, or that its text shows."""
    column = present_values(table, name)
    if isinstance(column, Numbers):
        return _checked(column, table, name)
    if not (table.source.is_typed or isinstance(column, Cells) and column.mixed):
        column = column.coded()
        if column.declared or not _hides_a_type(column, table):
            return column
    from treegen.tables.cells.kinds import guess

    found = guess(column.cells() if isinstance(column, Coded) else column, table, name)
    if isinstance(found, Coded):
        return found
    if not table.source.is_typed and found.kind == "number":
        table.source.notes.name("Read text as numbers", quoted(name))
    return _checked(found, table, name)


def _hides_a_type(column: Coded, table: Table) -> bool:
    """Whether text in a frame or an array is better read as a file's would be."""
    levels = column.levels
    if table.array is not None and table.array.dtype.kind in "UST":
        return True  # such an array has no other way to hold a number
    sample = levels[:: len(levels) // 100 + 1]
    if 2 * sum(map(bool, map(_ISO_DATE.fullmatch, sample))) > len(sample):
        return True
    numeric = np.array([bool(NUMBER.fullmatch(level)) for level in sample], bool)
    numbers = int(numeric.sum())
    if len(levels) <= FEW_LEVELS:  # unless a stray word explains it, the caller meant them as text
        counts = column.counts() if numbers > 1 else None
        return counts is not None and 0 < counts[~numeric].sum() < STRAY_SHARE * counts.sum()
    # Digits alone are codes that the caller keeps as text. Amounts are text by mishap.
    return 2 * numbers > len(sample) and not all(map(str.isdecimal, levels))


def as_ordered(table: Table, name: str, kind: Any, strict: bool = True) -> Numbers:
    """The column as numbers, booleans or dates."""
    reading = table.source.readings.get(name)
    column = present_values(table, name, reading.missing if reading else ())
    if isinstance(column, Numbers):
        if reading and reading.largest_fraction and column.kind == kind == "number":
            _check_typed_fractions(column, table, name)
        if (
            column.kind == kind
            or column.gaps().all()
            or (column.kind, kind) == ("boolean", "number")
        ):
            return _checked(replace(column, kind=kind), table, name)
        if kind == "boolean" and (column.gaps() | np.isin(column.values, (0, 1))).all():
            return replace(column, kind=kind)
        column = column.coded()
    from treegen.tables.cells.kinds import parse

    cells = column.cells() if isinstance(column, Coded) else column
    return _checked(parse(cells, kind, table, name, strict), table, name)


def _check_typed_fractions(column: Numbers, table: Table, name: str) -> None:
    """A program means the number that it gives. A person may have left out the % sign."""
    from treegen.tables.cells.scales import check_fractions, lost_percent_sign

    if table.source.is_typed:
        check_fractions(column.values, table, name)
    elif problem := lost_percent_sign(column.values, table, name):
        table.source.doubts.append(problem)


def as_type(table: Table, name: str, kind: str | None) -> Numbers | Coded:
    """The column as one of the types of `ReadOptions.types`, or as it shows itself."""
    if kind is None:
        return as_shown(table, name)
    if kind not in ("category", "text"):
        return as_ordered(table, name, kind)
    column = present_values(table, name).coded()
    if kind == "text":
        column = column.relabelled([spelt(level) for level in column.levels])
    elif table.source.is_typed and all(map(_is_exact_number, column.levels)):
        return as_ordered(table, name, "number").coded()
    textual = all(isinstance(level, str) for level in column.levels)
    return tidy_categories(column, table, name) if textual else column


def _is_exact_number(level: Any) -> bool:
    """Whether a category loses nothing by being held as a number."""
    text = tidy(spelt(level))
    if not text or text in GAP_MARKS:
        return True
    return (
        len(text) <= 15
        and bool(NUMBER.fullmatch(text))
        and text
        in (
            spelt(float(text)),
            repr(float(text)),
        )
    )


def _checked(column: Numbers, table: Table, name: str) -> Numbers:
    if column.timed:
        table.source.notes.name("Dropped the time of day from dates", quoted(name))
    if column.kind == "date":
        outside = (column.values < FIRST_DAY) | (column.values > LAST_DAY)
        if outside.any():
            place = table.place(name, int(outside.argmax()))
            raise DataError(f"{place}: the date is not in the years 1 to 9999. Correct it.")
    return without_marked(column, table, name)
