"""Doubles in formulas. A spreadsheet compares, and saves, only 15 of their 17 digits."""

import datetime
import math
from fractions import Fraction

from treegen.base.errors import UnsupportedError
from treegen.exporters.workbook.cells import Formula
from treegen.schema import EPOCH
from treegen.words import phrasing

# Excel's own range is 2.2E-308 to 1E+308. These leave room for a number's last digit.
SMALLEST, LARGEST = 1e-290, 1e307
_FIRST_DAY = datetime.date(1900, 1, 1)


def literal(number: float) -> str:
    if number and not SMALLEST <= abs(number) <= LARGEST:
        raise UnsupportedError(
            f"Excel computes exactly with sizes from {SMALLEST} to {LARGEST}, and the model holds "
            f"{number}. Rescale the column, or use another format."
        )
    return f"{number:.15G}"


def typed(number: float) -> str:
    """A number that a cell must equal, such as a code."""
    if float(literal(number)) != number:
        raise UnsupportedError(
            f"Excel keeps 15 digits of a number, and {phrasing.value(number)} has more. "
            "Make its column text, or use another format."
        )
    return literal(number)


def exactly(number: float) -> float | Formula:
    """A cell's content: the number or, if it is too long, its first 15 digits plus the rest."""
    head = float(literal(number))
    return number if head == number else Formula(f"{literal(head)}{number - head:+.3G}", number)


def excess(cell: str, cut: float) -> str:
    """An expression that is above 0 if the cell is above the cut, and otherwise is not.

    The cut is taken away in two parts. The first leaves the cell's last digits among the leading
    ones, and the second reaches halfway to the next double.
    """
    if float(literal(cut)) == 0:
        return f"SIGN({cell})"
    first = float(f"{cut - 2e-5 * abs(cut):.6g}")
    halfway = (Fraction(cut) + Fraction(math.nextafter(cut, math.inf))) / 2
    return f"SIGN({cell}{-first:+.6G}-{float(halfway - Fraction(first)):.14G})"


def date(days: float) -> str:
    """A day as the program itself counts it. DATE would add 1900 to an earlier year."""
    day = EPOCH + datetime.timedelta(days)
    if day < _FIRST_DAY:
        return f"DATE(1900,1,1)-{(_FIRST_DAY - day).days}"
    return f"DATE({day.year},{day.month},{day.day})"
