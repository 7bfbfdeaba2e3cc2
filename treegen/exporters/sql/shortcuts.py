"""Comparisons that a missing value fails by itself, so that a column needs no guard at each test.

Each takes the column, its plain cast to a double, `<=` or `>`, the cut, and the speller of
numbers. It gives None where only the guarded column will do.
"""

from collections.abc import Callable

from treegen.exporters.sql.quoting import with_exponent

Number = Callable[[float], str]
Shortcut = Callable[[str, str, str, float, Number], str | None]

# The cast makes SQLite read text as a number if it is one. Other text sorts above all numbers.
SQLITE_IS_NUMBER = "{0} <= CAST(9e999 AS REAL)"
# Text that starts with no number counts as 0, so only a 0 needs its spelling checked.
MYSQL_IS_NUMBER = "(COALESCE({0}) <> 0 OR CAST(COALESCE({0}) AS CHAR) REGEXP '^[-+. ]*[0-9]')"


def nan_is_unordered(_: str, cast: str, operator: str, cut: float, number: Number) -> str:
    return f"{cast} {operator} {number(cut)}"


def nan_is_greatest(_: str, cast: str, operator: str, cut: float, number: Number) -> str | None:
    return f"{cast} <= {number(cut)}" if operator == "<=" else None


def duckdb(_: str, cast: str, operator: str, cut: float, number: Number) -> str:
    """Minus NaN is still greatest, and a guard at each test would double the time to plan."""
    return f"{cast} <= {number(cut)}" if operator == "<=" else f"-{cast} < {number(-cut)}"


def mysql(column: str, _: str, operator: str, cut: float, __: Number) -> str:
    """Whatever is compared with a double becomes one, and COALESCE makes text of an ENUM."""
    test = f"COALESCE({column}) {operator} {with_exponent(cut)}"
    zero_passes = (cut >= 0) == (operator == "<=")
    return test + f" AND {MYSQL_IS_NUMBER.format(column)}" * zero_passes


def sqlite(column: str, cast: str, operator: str, cut: float, number: Number) -> str | None:
    if abs(cut) >= 2**53:  # from here on, it matters that an integer is rounded to a double first
        return None
    if operator == "<=":
        return f"{column} <= CAST({number(cut)} AS REAL)"
    above = f"{cast} > {number(cut)}"  # text that is no number casts to 0
    return above if cut >= 0 else f"{above} AND {SQLITE_IS_NUMBER.format(column)}"
