"""Dates in their usual spellings."""

import datetime
import re
from collections.abc import Sequence

import polars as pl

from treegen.base.errors import DataError
from treegen.dataset import Floats
from treegen.reading import FIRST_SHORT_YEAR, MONTHS
from treegen.schema import EPOCH
from treegen.tables.column import Cells
from treegen.tables.notes import quoted
from treegen.tables.table import Table

SLIPS = 0.05  # an order is not ruled out by so small a share of dates, which may be mistyped
MANY_YEARS = 8

_TIME = r"(?i)(?:T|,? +)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?: ?[AP]M)?"
_ZONE = r" ?(?:Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)?$"
_MIDNIGHT = r"(?i)[T ](?:0?0:00(?::00(?:[.,]0+)?)?(?:$|[Z+-]| [^AP])|12:00(?::00)? ?AM)"
_MONTHS = {name[:length]: number for number, name in enumerate(MONTHS, 1) for length in (3, 4, 9)}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_DAY, _NAME, _YEAR = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?", r"(?P<y>\d{4}|\d\d)"
_CLEAR = (
    re.compile(r"(?P<y>\d{4})([-/.])(?P<m>\d\d?|[a-z]{3})\2(?P<d>\d\d?)"),
    re.compile(r"(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日号일]?"),
    re.compile(rf"{_WEEKDAY}{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}"),
)
# These are numbers or codes, unless the column is known to hold dates.
_COMPACT = (
    re.compile(r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"),
    re.compile(r"(?P<y>\d{4})-(?P<m>\d\d)"),
)
_UNCLEAR = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)")
_ORDERS = {"dmy": "the day", "mdy": "the month", "ymd": "the year"}
_VERSION = re.compile(r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d")


def written_dates(texts: pl.Series, table: Table, name: str, asked: bool) -> tuple[Floats, bool]:
    """Each tidied cell's day, or NaN, and whether times of day were dropped."""
    dated = texts.str.replace(_TIME + _ZONE, "")
    timed = ((dated != texts) & ~texts.str.contains(_MIDNIGHT)).any()
    coded = Cells(dated).coded()
    spellings = [level.lower() for level in coded.levels]
    unclear = [text for text in spellings if _UNCLEAR.fullmatch(text)]
    order = _order(unclear, dated, table, name) if unclear else "dmy"
    return coded.spread([_day(text, order, asked) for text in spellings]), timed  # type: ignore[misc]


def looks_like_date(text: str) -> bool:
    text = re.sub(_TIME + _ZONE, "", text).lower()
    return not _VERSION.fullmatch(text) and any(
        _day(text, order, False) is not None for order in _ORDERS
    )


def days_of(marks: Sequence[str], table: Table, name: str) -> list[float]:
    """The days that some of the marks spell, in the column's order."""
    reading = table.source.readings.get(name)
    order = _settled_order(table, name) or (reading and reading.date_order) or "dmy"
    days = (_day(re.sub(_TIME + _ZONE, "", mark.strip()).lower(), order, True) for mark in marks)
    return [float(day) for day in days if day is not None]


def layouts_of(texts: pl.Series, table: Table, name: str) -> tuple[str | None, tuple[str, ...]]:
    """The order that a column's dates were read in, and their layouts, as `Reading` has them."""
    order = _settled_order(table, name)
    # With every digit a 1, few cells differ, and each is still a real day.
    shapes = texts.str.replace(_TIME + _ZONE, "").str.replace_all("[0-9]", "1").str.to_lowercase()
    layouts = set()
    for shape in set(shapes.unique()) - {"1111-11-11"}:
        if _day(shape, order or "dmy", True) is not None and (order or not _UNCLEAR.match(shape)):
            layouts.add(_layout(shape, _fields(shape, order or "dmy", True)))
    return order, tuple(sorted(layouts))


def _layout(text: str, fields: dict[str, slice]) -> str:
    for field, place in sorted(fields.items(), key=lambda item: -item[1].start):
        if field == "y":
            field = "Y" if len(text[place]) == 4 else "y"
        elif field == "m" and text[place].isalpha():
            field = "b"
        text = f"{text[: place.start]}%{field}{text[place.stop :]}"
    return re.sub("%d(?:st|nd|rd|th)", "%d%o", re.sub("^[a-z]+", "%a", text))


def _settled_order(table: Table, name: str) -> str | None:
    return table.source.options.date_order or table.source.date_orders.get(name)


def _order(unclear: list[str], texts: pl.Series, table: Table, name: str) -> str:
    source = table.source
    if order := _settled_order(table, name):
        return order
    if (reading := source.readings.get(name)) and reading.date_order:
        # Nobody puts the month first between points, unless training did.
        dotted = "." in unclear[0] and "%m.%d" not in " ".join(reading.date_layouts)
        if not (dotted and reading.date_order == "mdy"):
            return reading.date_order
    days = {order: [_day(text, order, False) for text in unclear] for order in _ORDERS}
    most = min(read.count(None) for read in days.values()) + SLIPS * len(unclear)
    fits = [order for order in days if days[order].count(None) <= most]
    if "." in unclear[0] and fits[:2] == ["dmy", "mdy"]:
        fits.remove("mdy")  # nobody puts the month first between points
    if fits[0] != "ymd" and _starts_with_no_year(unclear):
        fits = [order for order in fits if order != "ymd"]
    for at, text in enumerate(unclear):
        if len({days[order][at] for order in fits}) > 1:
            raise DataError(
                f"{table.place(name, (texts == text).arg_true()[0])}: it is unclear whether dates "
                f"such as {quoted(text)} give {' or '.join(map(_ORDERS.__getitem__, fits))} first. "
                f"Say which with --date-order {' or '.join(fits)}."
            )
    if len(fits) == 1:
        source.date_orders[name] = fits[0]
    return fits[0]


def _starts_with_no_year(dates: list[str]) -> bool:
    """Whether, with the year first, these would be many years but only a few days of the month."""
    first, _, last = map(set, zip(*(re.split("[-/.]", text) for text in dates), strict=True))
    return len(first) >= MANY_YEARS and len(first) > len(last)


def _fields(text: str, order: str, asked: bool) -> dict[str, slice]:
    """Where the year (y), the month (m) and the day (d) stand; nowhere if it is no date."""
    if found := _UNCLEAR.fullmatch(text):
        groups = zip(order, (1, 3, 4), strict=True)
        return {field: slice(*found.span(group)) for field, group in groups}
    for spelling in (*_CLEAR, *_COMPACT) if asked else _CLEAR:
        if found := spelling.fullmatch(text):
            return {field: slice(*found.span(field)) for field in spelling.groupindex}
    return {}


def _day(text: str, order: str, asked: bool) -> int | None:
    parts = {field: text[place] for field, place in _fields(text, order, asked).items()}
    if len(parts.get("y", "")) < 2:
        return None
    year = int(parts["y"])
    if len(parts["y"]) == 2:
        year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    try:
        month = _MONTHS.get(parts["m"]) or int(parts["m"])
        return (datetime.date(year, month, int(parts.get("d", 1))) - EPOCH).days
    except ValueError:
        return None
