"""The options of `verify` and `build`. Importing this stays cheap, because `--help` needs it."""

from dataclasses import dataclass
from typing import Any

from treegen.base.errors import OptionError
from treegen.base.options import check, option
from treegen.exporters.formats import ALWAYS_BUILT, FORMATS, suggest_format
from treegen.exporters.options import WordingOptions
from treegen.exporters.sql_options import DIALECT_NAMES

UNNAMED_TABLE = "rows_to_score"  # what SQL selects from when no table is in view
_OPTIONAL = [name for name, own in FORMATS.items() if own.file and name not in ALWAYS_BUILT]


@dataclass(frozen=True)
class _Checking(WordingOptions):
    check_rows: int | None = option(
        None, "Check at most about this many of the table's rows, and of probe rows.", least=1
    )
    reasons: int = option(0, "Export this many top reasons too, in Python and SQL.", least=0)


@dataclass(frozen=True)
class VerifyOptions(_Checking):
    """Checking"""

    allow_edits: bool = option(False, "Check only the behaviour of a file that was edited.")
    db: str | None = option(
        None, "Run the SQL on this database. Nothing there is changed.", metavar="URL"
    )
    table: str | None = option(None, "Run the SQL on the rows of this database table too.")

    def __post_init__(self) -> None:
        check(self)
        if self.table and not self.db:
            raise OptionError("table names a table in a database. Give its URL as db.")


@dataclass(frozen=True)
class BuildOptions(_Checking):
    """Exporting and checking"""

    dialect: str | None = option(
        None, "Of model.sql. Default: that of --db, or sqlite.", choices=DIALECT_NAMES
    )
    also: Any = option(
        (),
        f"Write and check these formats too: {', '.join(_OPTIONAL)}.",
        parse=tuple,
        repeat=True,
        metavar="FORMAT,...",
    )

    def __post_init__(self) -> None:
        check(self)
        given = [self.also] if isinstance(self.also, str) else self.also or ()
        names = tuple(name.strip().lower() for text in given for name in str(text).split(","))
        for name in names:
            if name not in FORMATS or not FORMATS[name].file:
                cure = suggest_format(name, _OPTIONAL)
                raise OptionError(f"build cannot also write {name!r}. {cure}")
        object.__setattr__(self, "also", names)
