"""Running exported SQL, from its text, on a local engine or on the user's database."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from treegen.base.errors import DataError, OptionError
from treegen.database.sessions import FILE_ENGINES, Database, QueryError, connect, dialect_of
from treegen.dataset import Floats
from treegen.exporters.sql.outputs import possible_outputs
from treegen.exporters.sql_options import MAX_REASONS
from treegen.model.model import Model
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.rows import spelt_out
from treegen.roundtrip.runners.sql.local import ROW, Columns, run_locally
from treegen.roundtrip.runners.sql.remote import run_remotely
from treegen.roundtrip.runners.sql.script import RESULT, Script, read_script
from treegen.schema import Feature
from treegen.tables import encode
from treegen.tables.options import DEFAULTS, ReadOptions

__all__ = ["QueryError", "run", "run_on_table"]


def run(text: str, model: Model, values: Floats, db: str | None = None) -> Answers:
    """What the SQL says of encoded rows. Raises QueryError if the fault lies with the SQL."""
    script = _read(text, db)
    if db is None:
        return _run(script, model, values, None)
    with connect(db) as database:
        # A file has no engine of its own: it is read by the same library as a table in memory.
        is_file = script.dialect.name in FILE_ENGINES
        return _run(script, model, values, None if is_file else _prepared(database, script))


def run_on_table(
    text: str,
    model: Model,
    db: str,
    table: str,
    most_rows: int | None = None,
    reading: ReadOptions = DEFAULTS,
) -> tuple[Floats, Answers]:
    """The encoded rows of a table in the database, and what the SQL says of them there."""
    script = _read(text, db)
    with connect(db) as database:
        source = database.table(table)
        own = list(database.columns(f"SELECT * FROM {source}"))
        source = database.some_rows(source, most_rows) if most_rows else source
        result = _prepared(database, script).read(script.over(source))
    if result.is_empty():
        raise DataError(f"There are no rows in {table}. Give another table, or leave it out.")
    # The engine may have found a column by a name in another letter case.
    fold = str.lower if script.dialect.upper_names else script.dialect.fold
    wanted = {fold(model.features[place].name): model.features[place].name for place in model.used}
    inputs = {wanted.get(fold(name), name): result[name] for name in own if name in result}
    outputs = result.drop(own, strict=False).to_dict(as_series=False)
    cells = ReadOptions(
        missing=reading.missing, decimal=reading.decimal, date_order=reading.date_order
    )
    try:
        values = encode(pl.DataFrame(inputs), model.features, model.used, cells)
    except DataError as error:  # the SQL has answered for a row that the model refuses
        raise QueryError(str(error)) from None
    return values, _answers(script, model, outputs)


def _read(text: str, db: str | None) -> Script:
    if db is None:
        return read_script(text)
    spoken = dialect_of(db)
    script = read_script(text, spoken)
    if script.dialect.name != spoken:
        raise OptionError(
            f"The SQL was written for {script.dialect.name}, and the database speaks {spoken}. "
            f"Export it with dialect {spoken}."
        )
    return script


def _prepared(database: Database, script: Script) -> Database:
    for setting in script.settings:
        database.execute(setting)
    return database


def _run(script: Script, model: Model, values: Floats, database: Database | None) -> Answers:
    def given(features: Iterable[int]) -> Columns:
        columns = {
            model.features[f].name: _column(model.features[f], values[:, f]) for f in features
        }
        rows = pl.DataFrame({ROW: np.arange(len(values), dtype=np.int64), **columns})
        result = run_remotely(script, rows, database) if database else run_locally(script, rows)
        return {name: column for name, column in result.items() if name not in columns}

    try:
        result = given(model.used)
    except QueryError as first:
        # Stale SQL may read a column that the model no longer tests. A server is not asked
        # twice, as a failure may have ended its transaction.
        if database or len(model.used) == len(model.features):
            raise
        try:
            result = given(range(len(model.features)))
        except QueryError:
            raise first from None
    return _answers(script, model, _in_order(result, len(values)))


def _column(feature: Feature, held: Floats) -> pl.Series:
    """Real values. Gaps are NULL in every other row, and NaN or empty text in the rest."""
    spelt_gap = np.isnan(held) & (np.arange(len(held)) % 2 == 1)
    if feature.holds_text:
        vocabulary, places = spelt_out(feature, held)
        return pl.Series([*vocabulary, ""]).gather(np.where(spelt_gap, len(vocabulary), places))
    if feature.kind == "category":
        vocabulary, places = spelt_out(feature, held)
        held = np.array(vocabulary, float)[places]
    column = pl.Series(held, nan_to_null=True)
    if feature.kind == "boolean":
        return column.cast(pl.Boolean)
    if feature.kind == "date":
        return column.cast(pl.Int32).cast(pl.Date)
    return column.scatter(np.flatnonzero(spelt_gap), np.nan)


def _in_order(result: Columns, count: int) -> Columns:
    """One entry per row given. A row that the SQL dropped or repeated has None throughout."""
    if ROW not in result:
        return result
    places = np.array(result[ROW], np.int64)
    if np.array_equal(places, np.arange(count)):
        return result
    found = np.full(count, -1)
    found[places] = np.arange(len(places))
    found[np.bincount(places, minlength=count) != 1] = -1
    order = found.tolist()
    return {name: [c[at] if at >= 0 else None for at in order] for name, c in result.items()}


def _answers(script: Script, model: Model, result: Columns) -> Answers:
    prefix = script.marks.get("prefix", "")
    outputs = possible_outputs(model, script.dialect, prefix, MAX_REASONS)
    columns = {name.lower(): column for name, column in result.items()}
    if script.is_expression:
        kind, number = script.marks.get("output", "prediction"), script.marks.get("class", "1")
        names = [o.name for o in outputs if (o.kind, str(o.place + 1)) == (kind, number)]
        columns = {name.lower(): columns[RESULT] for name in names}
    found: dict[str, dict[int, Sequence[Any]]] = {}
    for kind, name, place in outputs:
        if name.lower() in columns:
            found.setdefault(kind, {})[place] = columns.pop(name.lower())
    if not found:
        raise QueryError(f"The SQL returns no column named {prefix}prediction. Export it again.")
    shares = {model.classes[place]: c for place, c in found.get("probability", {}).items()}
    stem = f"{prefix}probability_".lower()  # what is left with this name is for a stale class
    shares |= {name.removeprefix(stem): c for name, c in columns.items() if name.startswith(stem)}
    return Answers(
        predictions=found.get("prediction", {}).get(0),
        probabilities=shares or None,
        rules=found.get("rule", {}).get(0),
        reasons=list(found.get("reason", {}).values()) or None,
        unseen=found.get("unseen", {}).get(0),
    )
