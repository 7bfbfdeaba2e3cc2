"""How a column's cells were written in training. It is inferred once, and applied ever after."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

# Missing in any column of a file that people may have typed.
GAP_MARKS = frozenset(
    ["?", "？", "\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
)
# Missing, in any letter case, among numbers, booleans and dates. Among words, they are words.
GAP_WORDS = frozenset(
    [mark.lower() for mark in GAP_MARKS]
    + ["na", "n/a", "n.a.", "#na", "<na>", "nan", "-nan", "nat", "null", "(null)", "none"]
    + ["-", "--", "–", "—", "."]
)
# Categories that pandas, unless told otherwise, loads as gaps.
LOADED_AS_GAPS = frozenset(
    ["NA", "N/A", "n/a", "#NA", "<NA>", "NULL", "null", "None", "NaN", "-NaN", "nan", "-nan"]
)
# A boolean as text, in any letter case.
TRUE_WORDS = ("true", "t", "yes", "y", "1", "1.0")
FALSE_WORDS = ("false", "f", "no", "n", "0", "0.0")
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
FIRST_SHORT_YEAR = 1969  # as POSIX has it, two-digit years run from here to 2068

_SHORT_NUMBER = re.compile(r"[+-]?(?=.{1,15}$)[0-9]+(?:\.[0-9]+)?")
_CLOCK_TIME = re.compile(r"[0-2]?[0-9]:[0-5][0-9]")


class Form(NamedTuple):
    """What stands around a number: `($5)` has `($` before and `)` after, and is negative."""

    before: str = ""
    after: str = ""
    negative: bool = False
    percent: bool = False


@dataclass(frozen=True)
class Reading:
    """The default is a column of plain values, as a program writes them."""

    # Text that means missing: the user's marks, and the gap words and marks that training met.
    # In a column of text it matches exactly, and in any other once the cell is trimmed.
    missing: tuple[str, ...] = ()
    # The numbers, or days since 1970, that such marks spell. They are missing however they come.
    missing_values: tuple[float, ...] = ()

    # Text categories: each other spelling that training met, and its category.
    spellings: tuple[tuple[str, str], ...] = ()

    # Numbers.
    decimal: str | None = None  # None if no cell showed the mark
    thousands: tuple[str, ...] = ()
    currency: str = ""
    unit: str = ""
    # Set if cells had a % sign. A number without one is a fraction, and may be this large.
    largest_fraction: float | None = None
    forms: tuple[Form, ...] = ()
    infinite: bool = False  # training had an infinity, which not every engine reads from text

    # Dates. In a layout, %d and %m are one or two digits (exactly two if nothing parts them from
    # another number), %Y four, and %y two. %b is a month's name or its first three or four
    # letters, %a a weekday's, and %o is st, nd, rd or th. A time of day may follow any layout.
    date_order: str | None = None
    date_layouts: tuple[str, ...] = ()  # for lower-case text; ISO dates are not listed

    # Numbers and dates: characters such as a full-width digit, and what stands in for each.
    # Forms, marks and layouts describe a cell after these are replaced and its spaces trimmed.
    characters: tuple[tuple[str, str], ...] = ()


PLAIN = Reading()


def aliases(categories: Sequence[str], reading: Reading) -> dict[str, str | None]:
    """Text that is not a category but stands for one, or for missing (None).

    Beside what training met, these are the forms that loaders give: `true` for Yes, 1.0 for 1.
    A form that could stand for two values stands for neither.
    """
    met: dict[str, str | None] = dict(reading.spellings)
    met |= dict.fromkeys(reading.missing)
    meanings: dict[str, set[str | None]] = defaultdict(set)
    for text, meaning in [*zip(categories, categories, strict=True), *met.items()]:
        for form in _as_loaded(text.strip()):
            meanings[form].add(meaning)
    loaded = {form: own.pop() for form, own in meanings.items() if len(own) == 1}
    known = set(categories)
    return {text: meaning for text, meaning in (loaded | met).items() if text not in known}


def _as_loaded(text: str) -> Iterator[str]:
    """How a cell may be spelt once a loader has given it a type."""
    for words, digit in (TRUE_WORDS, "1"), (FALSE_WORDS, "0"):
        if text.isalpha() and text.lower() in words:
            yield from (words[0], words[0].title(), digit, f"{digit}.0")
    if _SHORT_NUMBER.fullmatch(text):
        number = repr(float(text))
        yield from (number, number.removesuffix(".0"))
    if _CLOCK_TIME.fullmatch(text):
        yield f"{text:0>5}:00"
