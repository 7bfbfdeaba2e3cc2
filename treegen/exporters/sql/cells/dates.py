"""Dates as ISO text, and in the layouts that training met."""

import re
from collections.abc import Iterator
from itertools import pairwise
from string import ascii_lowercase, digits
from typing import NamedTuple

from treegen.exporters.sql import values
from treegen.exporters.sql.cells.cell import Cell, Read, any_of, globbed, in_steps, literally
from treegen.reading import FIRST_SHORT_YEAR, MONTHS

_TIME = "((t|,? +)[0-9]{1,2}:[0-9]{2}.*)?"
_TIME_GLOB = "[t ,]*[0-9]:[0-9][0-9]*"
_REST = 99  # more characters than any date has
_MONTH_STARTS = " ".join(month[:3] for month in MONTHS)


class Piece(NamedTuple):
    """A part of a layout. It has a fixed `width`, or else runs over all of some `characters`."""

    pattern: str
    glob: str  # for a piece of no fixed width, how it starts
    width: int = 0
    characters: str = ""


_TWO_DIGITS = Piece("[0-9]{2}", "[0-9]" * 2, 2)
_ONE_OR_TWO_DIGITS = Piece("[0-9]{1,2}", "[0-9]", characters=digits)
_MONTH_NAME = any_of(list(dict.fromkeys(m[:end] for m in MONTHS for end in (3, 4, None))))
_PIECES = {
    "%d": _TWO_DIGITS,
    "%m": _TWO_DIGITS,
    "%y": _TWO_DIGITS,
    "%Y": Piece("[0-9]{4}", "[0-9]" * 4, 4),
    "%o": Piece("(st|nd|rd|th)", "[snrt][tdh]", 2),
    "%b": Piece(_MONTH_NAME, "[a-z]" * 3, characters=ascii_lowercase),
    "%a": Piece("(mon|tue|wed|thu|fri|sat|sun)[a-z]*", "[mtwfs]", characters=ascii_lowercase),
}


def read(cell: Cell) -> Read:
    syntax, layouts = cell.syntax, cell.reading.date_layouts
    in_place = syntax.matches or not layouts  # GLOB needs the text too often to repeat it
    text = cell.lower if in_place else "s"
    iso_pattern = "[0-9]{4}-[0-9]{2}-[0-9]{2}" + _TIME
    is_iso = syntax.is_iso.format(text) if syntax.is_iso else cell.fits(text, iso_pattern)
    iso = syntax.substring.format(text, 1, 10)
    known = cell.typed(syntax.typed_date) + cell.marked()
    if not layouts:
        return Read(known, values.case([(is_iso, syntax.parse_date.format(iso))], None))
    arms = [_in_layout(cell, text, layout) for layout in layouts]
    iso = values.case([*arms, (is_iso, iso)], None)
    if in_place:
        return Read(known, syntax.parse_date.format(iso))
    steps = [("cell", f"{cell.lower} AS s"), ("iso", f"{iso} AS s")]
    return Read(known, in_steps(steps, syntax.parse_date.format("s")))


def _pieces(layout: str) -> Iterator[tuple[str, Piece]]:
    tokens = re.findall("%[a-zA-Z]|.", layout, re.DOTALL)
    numeric = [token in ("%d", "%m", "%y", "%Y") for token in tokens]
    touching = [left and right for left, right in pairwise([False, *numeric, False])]
    for place, token in enumerate(tokens):
        if token in ("%d", "%m") and not any(touching[place : place + 2]):
            yield token, _ONE_OR_TWO_DIGITS
        else:
            yield token, _PIECES.get(token) or Piece(literally(token), globbed(token), 1)


def _in_layout(cell: Cell, text: str, layout: str) -> values.Arm:
    """Whether the text is in a layout, and the same day as ISO text."""
    syntax, quote = cell.syntax, cell.dialect.text
    fields = {"%d": "'01'"}  # a layout may stop at the month
    # What is left of the text after the last piece of no fixed width, and the pieces since.
    rest, start, glob, globs = text, 1, "", []
    for token, piece in _pieces(layout):
        glob += piece.glob
        if piece.width:
            fields[token] = syntax.substring.format(rest, start, piece.width)
            start += piece.width
            continue
        globs.append(f"{rest} GLOB {quote(glob + '*')}")
        here = syntax.substring.format(rest, start, _REST) if start > 1 else rest
        after = syntax.skip.format(here, piece.characters)
        if token == "%b":
            fields["%m"] = _month_number(cell, syntax.substring.format(rest, start, 3))
            name = f"substr({rest}, {start}, length({here}) - length({after}))"
            globs.append(f"instr('{' '.join(MONTHS)}', {name})")
        else:
            fields[token] = _padded(cell, rest, start)
        rest, start, glob = after, 1, ""
    year = fields.get("%Y") or _full_year(cell, fields["%y"])
    iso = cell.joined(year, "'-'", fields["%m"], "'-'", fields["%d"])
    # A loader may have taken a date of nothing but digits for a double.
    as_double = ".0" if re.fullmatch("(%[dmyY])+", layout) else ""
    if syntax.matches:
        pattern = "".join(piece.pattern for _, piece in _pieces(layout))
        return cell.fits(text, pattern + ("([.]0)?" if as_double else "") + _TIME), iso
    endings = dict.fromkeys(["", as_double, _TIME_GLOB])
    globs.append(f"({' OR '.join(f'{rest} GLOB {quote(glob + end)}' for end in endings)})")
    return "\n  AND ".join(globs), iso


def _padded(cell: Cell, text: str, start: int) -> str:
    """The one or two digits at `start`, as two."""
    two, one = (cell.syntax.substring.format(text, start, width) for width in (2, 1))
    if not cell.syntax.matches:
        return f"printf('%02d', substr({text}, {start}))"
    zero_first = cell.joined("'0'", one)
    return f"CASE WHEN {cell.fits(two, '[0-9]{2}')} THEN {two} ELSE {zero_first} END"


def _month_number(cell: Cell, name: str) -> str:
    """Each month's number stands at the same place in one text as its name does in another."""
    numbers = "".join(f"{number:02}  " for number in range(1, 13)).rstrip()
    place = cell.syntax.position.format(f"'{_MONTH_STARTS}'", name)
    return cell.syntax.substring.format(f"'{numbers}'", place, 2)


def _full_year(cell: Cell, year: str) -> str:
    century = f"CASE WHEN {year} < '{FIRST_SHORT_YEAR % 100}' THEN '20' ELSE '19' END"
    return cell.joined(century, year)
