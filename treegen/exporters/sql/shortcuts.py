"""Comparisons that a missing value fails by itself, for a column that is read again at each test.

Each takes the column, its plain cast to a double, `<=` or `>`, the cut, and the speller of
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
    return f"{cast} <= {number(cut)}" if operator == "<=" else None


def negated(_: str, cast: str, operator: str, cut: float, number: Number) -> str:
    """Minus NaN is still greatest, and a guard at each test would double the time to plan."""
    return f"{cast} <= {number(cut)}" if operator == "<=" else f"-{cast} < {number(-cut)}"


def sqlite(column: str, cast: str, operator: str, cut: float, number: Number) -> str | None:
    if abs(cut) >= 2**53:  # from here on, it matters that an integer is rounded to a double first
        return None
    if operator == "<=":
        return f"{column} <= CAST({number(cut)} AS REAL)"
    above = f"{cast} > {number(cut)}"  # a gap word casts to 0
    return above if cut >= 0 else f"{above} AND {SQLITE_IS_NUMBER.format(column)}"
