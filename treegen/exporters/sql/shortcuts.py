"""Comparisons that a missing value fails by itself, for a column that is read again at each test.

Each takes the column, its plain cast to a double, the operator, the cut, and the speller of
numbers. It gives None where only the column's full reading will do.
"""

from collections.abc import Callable

Number = Callable[[float], str]
Shortcut = Callable[[str, str, str, float, Number], str | None]

# The cast makes SQLite read text as a number if it is one. Other text sorts above all numbers.
SQLITE_IS_NUMBER = "{0} <= CAST(9e999 AS REAL)"


def nan_is_unordered(_: str, cast: str, operator: str, cut: float, number: Number) -> str:
    return f"{cast} {operator} {number(cut)}"


def nan_is_greatest(_: str, cast: str, operator: str, cut: float, number: Number) -> str | None:
    return f"{cast} {operator} {number(cut)}" if operator[0] == "<" else None


def negated(_: str, cast: str, operator: str, cut: float, number: Number) -> str:
    """Minus NaN is still greatest, and a guard at each test would double the time to plan."""
    if operator[0] == "<":
        return f"{cast} {operator} {number(cut)}"
    return f"-{cast} {operator.replace('>', '<')} {number(-cut)}"


def sqlite(column: str, cast: str, operator: str, cut: float, number: Number) -> str | None:
    if abs(cut) >= 2**53:  # from here on, it matters that an integer is rounded to a double first
        return None
    if operator[0] == "<":
        return f"{column} {operator} CAST({number(cut)} AS REAL)"
    above = f"{cast} {operator} {number(cut)}"
    stops_zero = cut > 0 or (cut == 0 and operator == ">")  # a gap word casts to 0
    return above if stops_zero else f"{above} AND {SQLITE_IS_NUMBER.format(column)}"
