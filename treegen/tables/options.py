"""How a table is read. Importing this stays cheap, because `--help` needs it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from treegen.base.errors import OptionError, suggest
from treegen.base.options import check, option

TYPES = ("number", "category", "text", "boolean", "date")
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}

# The options that only matter to learning. A command that reads a table by a model's types leaves
# them out: `with_options(ReadOptions, without=LEARNING_ONLY)`.
LEARNING_ONLY = ("task", "columns", "ignore", "types")


def _parse_types(texts: list[str]) -> dict[str, str]:
    types = {}
    for text in texts:
        name = ""
        for piece in text.split(","):  # a comma with no = before it belongs to the name
            name += piece
            column, equals, kind = name.rpartition("=")
            if equals:
                types[column.strip()] = kind.strip()
            name = "" if equals else f"{name},"
        if name:
            raise OptionError(f"types is {text!r}. Write it like 'zip=text,joined=date'.")
    return types


@dataclass(frozen=True, repr=False)  # a repr would show the password in `db`
class ReadOptions:
    """Reading the table"""

    task: str | None = option(
        None,
        "Default: classification for text or at most 20 whole numbers.",
        choices=("classification", "regression"),
    )
    weights: Any = option(None, "A column of row weights.", parse=str, metavar="COL")
    columns: Any = option(
        None, "Learn from these columns only.", parse=tuple, repeat=True, metavar="COL,..."
    )
    ignore: Any = option(
        None, "Leave these columns out.", parse=tuple, repeat=True, metavar="COL,..."
    )
    types: Any = option(
        None,
        f"Set a column's type: {', '.join(TYPES)}.",
        parse=_parse_types,
        repeat=True,
        metavar="COL=TYPE,...",
    )
    missing: Any = option(
        None, "Text that means missing in any column.", parse=tuple, repeat=True, metavar="TEXT"
    )
    encoding: str | None = option(None, "A text file's encoding. Default: detected.")
    separator: str | None = option(None, "The character between cells. Default: detected.")
    decimal: str | None = option(None, "The decimal mark, '.' or ','. Default: detected.")
    date_order: str | None = option(
        None, "How to read a date such as 01/02/2024.", choices=("dmy", "mdy", "ymd")
    )
    header_row: int | None = option(
        None, "The row with the column names; 0 if there is none. Default: detected.", least=0
    )
    sheet: Any = option(
        None, "A workbook's sheet, by name or counting from 1.", parse=str, metavar="SHEET"
    )
    db: str | None = option(None, "Read from this database, not from a file.", metavar="URL")
    table: str | None = option(None, "The database table to read.")
    query: str | None = option(None, "The SELECT statement to read.", metavar="SQL")
    sample: int | None = option(None, "Use this many rows, chosen at random.", least=1)

    def __post_init__(self) -> None:
        check(self)
        if not isinstance(self.types or {}, Mapping):
            raise OptionError(f"types is {self.types!r}. Give a dict such as {{'zip': 'text'}}.")
        for column, kind in (self.types or {}).items():
            if kind not in TYPES:
                raise OptionError(f"Unknown type {kind!r} for {column!r}. {suggest(kind, TYPES)}")
        if self.decimal not in (None, ".", ","):
            raise OptionError(f"decimal is {self.decimal!r}. Give '.' or ','.")
        if self.separator is not None:
            mark = SEPARATOR_NAMES.get(self.separator, self.separator)
            if not isinstance(mark, str) or len(mark.encode()) != 1 or mark in '"\r\n':
                raise OptionError(f"separator is {mark!r}. Give one ASCII character, or 'tab'.")
            object.__setattr__(self, "separator", mark)
        if self.db is None and (self.table or self.query):
            raise OptionError("table and query read from a database. Give its URL as db.")
        for name in ("columns", "ignore", "missing"):
            if (given := getattr(self, name)) is not None:
                several = hasattr(given, "__iter__") and not isinstance(given, str)
                object.__setattr__(self, name, tuple(map(str, given if several else [given])))


DEFAULTS = ReadOptions()
