"""The options of `verify`. Importing this stays cheap, because `--help` needs it."""

from dataclasses import dataclass

from treegen.base.errors import OptionError
from treegen.base.options import check, option

UNNAMED_TABLE = "rows_to_score"  # what SQL selects from when no table is in view


@dataclass(frozen=True)
class VerifyOptions:
    """Checking"""

    check_rows: int | None = option(
        None, "Check at most about this many of the table's rows, and of probe rows.", least=1
    )
    reasons: int = option(0, "Export this many top reasons too, in Python and SQL.", least=0)
    db: str | None = option(
        None, "Run the SQL on this database. Nothing there is changed.", metavar="URL"
    )
    table: str | None = option(None, "Run the SQL on the rows of this database table too.")

    def __post_init__(self) -> None:
        check(self)
        if self.table and not self.db:
            raise OptionError("table names a table in a database. Give its URL as db.")
