"""Where a workbook keeps its stamp, and what of it is code.

Rows that are pasted in are not, nor is the number of rows that have formulas, nor anything that a
spreadsheet program changes when it saves the file.
"""

import json
import re

from treegen.exporters.workbook.cells import Content, Formula
from treegen.exporters.workbook.package import DAMAGE, GUIDE, RULES, VALUES, Opened, zipped

UNSTAMPED = "Not stamped"  # the Guide's last cell, until the stamp takes its place
_NUMBER = re.compile(r"(?<![\w.$])\d+\.?\d*(?:[Ee][+-]?\d+)?")


def with_stamp(content: bytes, stamp: str) -> bytes:
    book = Opened(content)
    before, _, after = book.parts[book.paths[GUIDE]].rpartition(UNSTAMPED.encode())
    return zipped(book.parts | {book.paths[GUIDE]: before + stamp.encode() + after})


def stamp_text(content: bytes) -> str:
    try:
        rows = Opened(content).rows(GUIDE)
    except DAMAGE:  # the runner says what is wrong with it
        return ""
    return "\n".join(str(cells[1].content) for cells in reversed(rows.values()) if 1 in cells)


def code(content: bytes) -> str:
    try:
        book = Opened(content)
        sheets = {name: book.rows(name) for name in (RULES, VALUES, GUIDE)}
        scorer = book.scorer()
    except DAMAGE:
        return ""
    # Of the Guide, only the names beside its formulas count, and those formulas.
    sheets[GUIDE] = {
        row: {column: cell for column, cell in cells.items() if column <= 2}
        for row, cells in sheets[GUIDE].items()
        if any(isinstance(cell.content, Formula) for cell in cells.values())
    }
    lines = [
        f"{name} {row} {column} {_normal(cell.content)}"
        for name, rows in sheets.items()
        for row, cells in rows.items()
        for column, cell in cells.items()
    ]
    kinds = {
        (row == 1, column, cells[column].content if column in cells else None)
        for row, cells in scorer.items()
        for column in scorer[1]
    }
    lines += sorted({f"{is_heading} {at} {_normal(own)}" for is_heading, at, own in kinds})
    return "\n".join(lines)


as_text = code


def _normal(content: Content) -> str:
    if isinstance(content, Formula):
        text = re.sub(r"\s|(?<=TRUE)\(\)|(?<=FALSE)\(\)", "", content.text)
        if text in ("TRUE", "FALSE"):  # as LibreOffice saves a boolean
            return text.lower()
        return "=" + _NUMBER.sub(lambda found: repr(float(found[0])), text)
    if isinstance(content, str):
        content = re.sub(r"\r\n?", "\n", content)
    return json.dumps(content, ensure_ascii=False)
