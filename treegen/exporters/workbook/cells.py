"""A sheet's cells as XML, and back.

Libraries for this round numbers to 16 digits, and store a 0 that readers take for a result.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element
from xml.sax.saxutils import escape

from treegen.base.errors import UnsupportedError

THIS_ROW = "@"  # in a formula, the number of its own row
LONGEST_TEXT, LONGEST_FORMULA = 32_767, 8_192

# XML cannot hold these characters, and the format has an escape of its own for them.
_TO_ESCAPE = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{1,4})")
_ESCAPED = re.compile("_x([0-9A-Fa-f]{4})_")


class Formula(NamedTuple):
    text: str
    result: float | None = None  # only of one that is a constant


Content = str | float | bool | Formula | None


class Cell(NamedTuple):
    content: Content
    style: int = 0


Rows = Mapping[int, Mapping[int, Cell]]  # by row and then by column, both counted from 1


@cache
def letters(column: int) -> str:
    before, last = divmod(column - 1, 26)
    return (letters(before) if before else "") + chr(ord("A") + last)


def sheet_data(rows: Rows, heights: Mapping[int, float] | None = None) -> str:
    """A formula that repeats down a column is written once, and shared."""
    shared: dict[int, tuple[int, int]] = {}  # by column: the last row of a run, and its number
    parts, runs = ["<sheetData>"], 0
    for row in sorted(rows):
        height = f' ht="{heights[row]}" customHeight="1"' if heights and row in heights else ""
        parts.append(f'<row r="{row}"{height}>')
        for column, (content, style) in sorted(rows[row].items()):
            name = f"{letters(column)}{row}"
            if not isinstance(content, Formula):
                rest = _constant(content)
            elif shared.get(column, (0, 0))[0] >= row:
                rest = f'><f t="shared" si="{shared[column][1]}"/>'
            elif THIS_ROW in content.text and (last := _end_of_run(rows, row, column)) > row:
                shared[column] = last, runs
                sharing = f' t="shared" ref="{name}:{letters(column)}{last}" si="{runs}"'
                rest, runs = _formula(content, row, sharing), runs + 1
            else:
                rest = _formula(content, row)
            parts.append(f'<c r="{name}" s="{style}"{rest}</c>')
        parts.append("</row>")
    return "".join([*parts, "</sheetData>"])


def _end_of_run(rows: Rows, row: int, column: int) -> int:
    first = rows[row][column]
    while rows.get(row + 1, {}).get(column) == first:
        row += 1
    return row


def _formula(formula: Formula, row: int, sharing: str = "") -> str:
    result = "" if formula.result is None else f"<v>{formula.result!r}</v>"
    return f"><f{sharing}>{escape(formula.text.replace(THIS_ROW, str(row)))}</f>{result}"


def _constant(content: str | float | bool | None) -> str:
    if content is None:
        return ">"
    if isinstance(content, bool):
        return f' t="b"><v>{content:d}</v>'
    if not isinstance(content, str):
        return f"><v>{content!r}</v>"
    if len(content.encode("utf-16-le", "surrogatepass")) > 2 * LONGEST_TEXT:
        raise UnsupportedError(
            f"An Excel cell holds {LONGEST_TEXT:,} characters, and the text that starts "
            f"{content[:30]!r} is longer. Shorten it, or use another format."
        )
    text = escape(_TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", content))
    return f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is>'


def read_cells(sheet: Element, strings: Sequence[str]) -> Iterator[tuple[int, int, Cell]]:
    """The row, the column and the cell, of each that is not empty. Results are left out."""
    shared: dict[str | None, Formula] = {}
    for own in sheet.iterfind("{*}sheetData/{*}row/{*}c"):
        name = own.attrib["r"].rstrip("0123456789")
        row = int(own.attrib["r"][len(name) :])
        content: Content
        if (formula := own.find("{*}f")) is None:
            content = _read_constant(own, strings)
        elif formula.text:
            relative = re.sub(rf"(\$[A-Z]+){row}\b", rf"\1{THIS_ROW}", formula.text)
            content = shared[formula.get("si")] = Formula(relative)
        else:
            content = shared[formula.get("si")]
        if content is not None:
            yield row, _column_number(name), Cell(content, int(own.get("s", 0)))


@cache
def _column_number(name: str) -> int:
    return 26 * _column_number(name[:-1]) + ord(name[-1]) - ord("A") + 1 if name else 0


def _read_constant(cell: Element, strings: Sequence[str]) -> Content:
    kind, value = cell.get("t", "n"), cell.findtext("{*}v")
    if kind == "inlineStr":
        return read_text(cell)
    if not value:
        return None
    if kind == "s":
        return strings[int(value)]
    return float(value) if kind == "n" else value == "1" if kind == "b" else value


def read_text(holder: Element) -> str:
    text = "".join(part.text or "" for part in holder.iterfind(".//{*}t"))
    return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
