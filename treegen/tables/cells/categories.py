"""Tidying the categories of a file that people may have typed."""

import re
import unicodedata

from treegen.reading import GAP_MARKS
from treegen.tables.column import Coded
from treegen.tables.notes import quoted
from treegen.tables.table import Table

_EDGES = re.compile(r"^[\s\0\u200b\ufeff]+|(?<![\s\0\u200b\ufeff])[\s\0\u200b\ufeff]+$")
_ODD_SPACES = str.maketrans("\u00a0\u202f\u2007", "   ")


def tidy(text: str) -> str:
    """Text without space around it, and in one form of what looks the same."""
    if text.isascii() and text.isprintable():
        return text.strip()
    text = unicodedata.normalize("NFC", _EDGES.sub("", text)).translate(_ODD_SPACES)
    return text.replace("\r\n", "\n")


def tidy_categories(column: Coded, table: Table, name: str) -> Coded:
    if not table.source.is_typed:
        return column
    notes = table.source.notes
    levels: list[str | None] = []
    for typed, count in zip(column.levels, column.counts().tolist(), strict=True):
        level = tidy(typed)
        if level in GAP_MARKS:
            notes.tally(f"Read {quoted(level)} as missing", name, count)
        elif level and level != typed:
            notes.tally("Tidied the spaces or Unicode form of text", name, count)
        if level != typed or level in GAP_MARKS:
            table.source.worded.add(name)
        levels.append(level if level and level not in GAP_MARKS else None)
    return column.relabelled(levels)
