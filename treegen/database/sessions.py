"""Reading from the user's database, without changing it and without ever showing a password."""

import datetime
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, quote_plus, unquote

import numpy as np
import polars as pl

from treegen.base.errors import DataError, OptionError, TreegenError, UnsupportedError
from treegen.base.progress import track
from treegen.database.names import table_parts

if TYPE_CHECKING:
    from sqlalchemy import URL

BATCH = 50_000
FILE_ENGINES = ("sqlite", "duckdb")

_DIALECTS = {
    **{name: name for name in ("sqlite", "duckdb", "mysql", "clickhouse", "bigquery", "snowflake")},
    **{"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"},
    **{"databricks": "spark", "clickhousedb": "clickhouse"},
}
# The drivers that treegen's extras install, for a URL that names none.
_DRIVERS = {
    "postgres": "postgresql+psycopg",
    "postgresql": "postgresql+psycopg",
    "mysql": "mysql+pymysql",
    "mariadb": "mysql+pymysql",
}
_SESSION = {
    "postgres": ("SET TRANSACTION READ ONLY", "SET LOCAL extra_float_digits = 3"),
    "mysql": ("START TRANSACTION READ ONLY",),
}
# By the driver's type code: columns that it would hand over differently from how SQL sees them.
# A 4-byte float arrives as a rounded decimal, CHAR(n) with its padding, BIT as bytes, and the
# date 0000-00-00 as text.
_EXACT = {
    "postgres": {700: "{0}::float8", 1042: "{0}::text"},
    "mysql": {4: "CAST({0} AS DOUBLE)", 16: "{0} + 0"}
    | dict.fromkeys((7, 10, 12), "IF(TO_DAYS({0}), {0}, NULL)"),
}
_NATIVE = {str, int, float, bool, datetime.date, datetime.datetime, datetime.timedelta}
_SAMPLED = {
    "postgres": "SELECT q.* FROM ({0}\n) AS q, setseed({1} / 2147483648.0) ORDER BY random()",
    "mysql": "SELECT q.* FROM ({0}\n) AS q ORDER BY RAND({1})",
}


class QueryError(DataError):
    """The database refused a query."""


def read_database(
    url: str,
    table: str | None = None,
    query: str | None = None,
    sample: int | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """A table or a query's result, or `sample` of its rows chosen at random."""
    if bool(table) == bool(query):
        raise OptionError("Give either a table or a query to read from the database.")
    with connect(url) as database:
        if table is not None:
            query = f"SELECT * FROM {database.table(table)}"
        return database.read(query or "", sample, seed)


def dialect_of(url: str) -> str:
    """The name of the SQL dialect that the database at `url` speaks."""
    backend = _parse(url).get_backend_name()
    if backend not in _DIALECTS:
        raise UnsupportedError(
            f"treegen writes no SQL for {backend}. Give a URL for {', '.join(_DIALECTS)}."
        )
    return _DIALECTS[backend]


def shown(url: str) -> str:
    """The URL without its password, and without its parameters, which may hold one."""
    typed = _parse(url).set(drivername=url.partition(":")[0], query={})
    return unquote(typed.render_as_string(hide_password=True))


@contextmanager
def connect(url: str) -> Iterator["Database"]:
    """A session that is read-only where the engine has such a thing, and is never committed."""
    parsed = _parse(url)
    is_file = parsed.get_backend_name() in FILE_ENGINES
    cure = "Check the path. An absolute one takes four slashes." if is_file else "Check the URL."
    with ExitStack() as stack:
        with _reporting(parsed, DataError, f"Cannot connect to {shown(url)}", cure):
            database = Database(parsed, stack)
        yield database


class Database:
    def __init__(self, url: "URL", stack: ExitStack) -> None:
        self._url = url
        self.dialect = _DIALECTS.get(url.get_backend_name(), "")
        self._connection, self._quote = _open(url, stack)
        for statement in _SESSION.get(self.dialect, ()):
            self.execute(statement)

    def table(self, name: str) -> str:
        """The quoted name of a table, which must be there."""
        quoted = ".".join(map(self._quote, table_parts(name)))
        cure = "Check the table's name, and its letter case."
        with self._cursor(f"SELECT * FROM {quoted} WHERE 1 = 0", DataError, cure):
            return quoted

    def some_rows(self, table: str, count: int) -> str:
        """A subquery for part of a table: random rows if the server can repeat its choice."""
        if self.dialect == "tsql":
            return f"(SELECT TOP {count:d} * FROM {table})"
        rows = _SAMPLED.get(self.dialect, "{0}").format(f"SELECT * FROM {table}", 0)
        return f"({rows} LIMIT {count:d})"

    def execute(self, statement: str) -> None:
        with self._cursor(statement):
            pass

    def columns(self, query: str) -> dict[str, Any]:
        """The name and the driver's type code of each column of a query's result."""
        with self._cursor(f"SELECT * FROM ({query}\n) AS q WHERE 1 = 0") as cursor:
            return dict(zip(_names(cursor), (part[1] for part in cursor.description), strict=True))

    def fetch(self, query: str) -> dict[str, Sequence[Any]]:
        """The columns of a result as the driver gives them."""
        with self._cursor(query) as cursor:
            return by_column(_names(cursor), cursor.fetchall())

    def read(self, query: str, sample: int | None = None, seed: int = 0) -> pl.DataFrame:
        query = unterminated(query)
        if casts := _EXACT.get(self.dialect):
            types = self.columns(query)
            if any(code in casts for code in types.values()):
                quoted = zip(map(self._quote, types), types.values(), strict=True)
                parts = [f"{casts.get(code, '{0}').format(n)} AS {n}" for n, code in quoted]
                query = f"SELECT {', '.join(parts)} FROM ({query}\n) AS q"
        if sample and self.dialect in _SAMPLED:
            query = _SAMPLED[self.dialect].format(query, seed % 2**31) + f" LIMIT {sample:d}"
        with self._cursor(query) as cursor:
            return _drain(cursor, sample, seed)

    @contextmanager
    def _cursor(
        self, statement: str, kind: type[DataError] = QueryError, cure: str = "Check the query."
    ) -> Iterator[Any]:
        reporting = _reporting(self._url, kind, "The database refused", cure)
        with reporting, closing(self._connection.cursor()) as cursor:
            cursor.execute(statement)
            yield cursor


def unterminated(statement: str) -> str:
    """A statement that can be a subquery: without its final `;` and the comments after that."""
    return re.sub(r";(?:[\s;]|--[^\n']*(?:\n|\Z))*\Z", "", statement)


def by_column(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Sequence[Any]]:
    return {name: [row[place] for row in rows] for place, name in enumerate(names)}


def first_line(error: BaseException) -> str:
    """What an engine has to say, less the query that it may go on to quote."""
    lines = str(getattr(error, "orig", None) or error).strip().splitlines()
    return lines[0].rstrip(". ") if lines else type(error).__name__


def _parse(url: str) -> "URL":
    try:
        import sqlalchemy
    except ImportError:
        raise UnsupportedError(
            "Reading a database needs SQLAlchemy. Install treegen's db, postgres or mysql extra."
        ) from None
    try:
        parsed = sqlalchemy.make_url(url)
    except (sqlalchemy.exc.ArgumentError, ValueError):
        parsed = None
    if parsed is None or _is_split_at_a_bare_at(url, parsed):
        raise OptionError(
            "The database URL cannot be read. Write it like postgresql://user:password@host/name "
            "or sqlite:///file.db, with %40 for any other @ and %3F for a ? in the password."
        )
    return parsed.set(drivername=_DRIVERS.get(parsed.drivername, parsed.drivername))


def _is_split_at_a_bare_at(url: str, parsed: "URL") -> bool:
    """Whether what follows an @ in a password was taken for the host, which messages show."""
    user, password = parsed.username or "", parsed.password or ""
    # In ?password=a@b, all that comes before the @ passes for the user and password.
    as_parameter = re.search(r"\?\w{3,}=.*@", url) and "?" in user + password
    return bool(as_parameter or (password and url.count("@") > 1 + user.count("@")))


def _open(url: "URL", stack: ExitStack) -> tuple[Any, Any]:
    """The driver's own connection, and the function that quotes a name for it."""
    import sqlalchemy

    backend = url.get_backend_name()
    if backend == "duckdb":  # SQLAlchemy has no dialect for it
        import duckdb

        connection = stack.enter_context(duckdb.connect(url.database or "", read_only=True))
        return connection, lambda name: '"' + name.replace('"', '""') + '"'
    if backend == "sqlite" and url.database:  # or else a misspelt name would create a file
        is_uri = url.query.get("uri") == "true" and url.database.startswith("file:")
        place = url.database if is_uri else Path(url.database).absolute().as_uri()
        url = url.set(database=place, query={"mode": "ro", "uri": "true"})
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    names = engine.dialect.identifier_preparer

    def quote_name(name: str) -> str:
        quoted = names.quote(name)  # doubles % for a driver's parameters, and none are used here
        return quoted.replace("%%", "%") if quoted.count("%") > name.count("%") else quoted

    return stack.enter_context(closing(engine.raw_connection())), quote_name


@contextmanager
def _reporting(url: "URL", kind: type[TreegenError], what: str, cure: str) -> Iterator[None]:
    """Turn whatever a driver raises into one line that has no secret in it."""
    try:
        yield
    except TreegenError:
        raise
    except ImportError as error:
        raise UnsupportedError(
            f"{what}: its driver, {error.name}, is not installed. Install it, or treegen's "
            "postgres or mysql extra."
        ) from None
    except Exception as error:
        reason = first_line(error)
        secrets = [url.password or ""]
        for key, given in url.normalized_query.items():
            harmless = key in ("host", "port", "unix_socket", "user", "dbname", "charset")
            secrets += [] if harmless else given
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            for form in (secret, quote(secret, safe=""), quote_plus(secret), repr(secret)[1:-1]):
                reason = reason.replace(form, "***")
        raise kind(f"{what}: {reason[:300]}. {cure}") from None


def _names(cursor: Any) -> list[str]:
    names = [part[0] for part in cursor.description or ()]
    if not names:
        raise QueryError("The query returns no columns. Give a SELECT.")
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise QueryError(f"The query returns two columns named {twice!r}. Rename one with AS.")
    return names


def _drain(cursor: Any, sample: int | None, seed: int) -> pl.DataFrame:
    """All rows, or the `sample` with the least random keys. Only a batch is ever Python objects."""
    names, random, keys = _names(cursor), np.random.default_rng(seed), np.empty(0)
    frames = [pl.DataFrame(schema=dict.fromkeys(names, pl.Null))]
    batches = iter(lambda: list(cursor.fetchmany(BATCH)), [])
    rows = getattr(cursor, "rowcount", -1)  # SQLite and DuckDB do not know it beforehand
    count = math.ceil(rows / BATCH) if rows > 0 else None
    for batch in track(batches, "Reading rows", count):
        columns = by_column(names, batch)
        frames.append(pl.DataFrame({name: _series(cells) for name, cells in columns.items()}))
        if sample:
            keys = np.append(keys, random.random(len(batch)))
        if sample and len(keys) > sample:
            kept = np.sort(np.argpartition(keys, sample)[:sample])
            keys, frames = keys[kept], [pl.concat(frames, how="vertical_relaxed")[kept]]
    return pl.concat(frames, how="vertical_relaxed")


def _series(cells: Sequence[Any]) -> pl.Series:
    if "" in cells:  # a gap, which SQLite allows even among numbers
        cells = [None if cell == "" else cell for cell in cells]
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) <= 1 and kinds <= _NATIVE:
        return pl.Series(cells, strict=False)
    plain = float if kinds <= {int, float, Decimal} else _as_text
    return pl.Series([None if cell is None else plain(cell) for cell in cells])


def _as_text(cell: Any) -> str:
    # SQL compares a binary column as the text that it spells.
    return cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)
