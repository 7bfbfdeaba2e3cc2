"""Choosing rows, running exports on them, and tallying the differences."""

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.base.errors import DataError, OptionError, UnsupportedError
from treegen.base.files import StrPath
from treegen.base.options import share_out
from treegen.base.progress import note, track
from treegen.base.wording import counted
from treegen.database.sessions import QueryError, dialect_of, shown
from treegen.dataset import Floats
from treegen.exporters import export
from treegen.model.model import Model, require_model
from treegen.roundtrip.answers import Answers, expected_answers
from treegen.roundtrip.comparison import EXAMPLES, compare
from treegen.roundtrip.options import UNNAMED_TABLE, VerifyOptions
from treegen.roundtrip.probes import estimated_rows, probe_rows
from treegen.roundtrip.results import Check as Check
from treegen.roundtrip.results import Verification as Verification
from treegen.roundtrip.runners import BUILT, Export, Runner, read_exports, runner_for
from treegen.roundtrip.runners.program import Unreadable
from treegen.tables.options import DEFAULTS, ReadOptions

# A row visits every tree, so probing each node of each tree of an ensemble takes time that is
# quadratic in its trees. These bound the visits. Files get more, as any line may have been edited.
VISITS = 2_000_000
VISITS_FOR_FILES = 20_000_000
MOST_NODES_FOR_THOROUGH = 10_000
BATCH_CELLS = 2_000_000
LONGEST_PROBLEM = 400  # it may quote a line of the export

Origin = Callable[[int], tuple[str, int]]  # where a row came from, and its place there


def verify(
    model: Model,
    data: Any = None,
    files: StrPath | Iterable[StrPath] = (),
    **options: Any,
) -> Verification:
    """Run exports from their text, on probe rows and on `data`, and compare them with the model.

    Without `files`, the model is exported afresh as rules, Python, SQL and DOT. A Python file is
    run, so give only files that you trust. With `db`, SQL runs on that database, and with `table`
    on that table's own rows too. Other options say how `data` is read.
    """
    require_model(model)
    # Here db and table say where SQL runs, not where the data comes from.
    place = {name: options.pop(name) for name in ("db", "table") if name in options}
    chosen, reading = share_out(options, VerifyOptions, ReadOptions)
    chosen = replace(chosen, **place)
    given = read_exports([files] if isinstance(files, str | os.PathLike) else files)
    if chosen.db and given and not any(own.format == "sql" for own in given):
        raise OptionError("db runs SQL, and none of the files is SQL. Add one, or leave out db.")
    values = None
    if data is not None:
        from treegen.tables import encode

        values = encode(data, model.features, model.used, reading)
        if not len(values):
            raise DataError("There are no rows in the data. Give some, or leave it out.")
    visits = VISITS_FOR_FILES if given else VISITS
    nodes = sum(map(len, model.trees))
    return run_exports(
        model,
        given or _afresh(model, chosen),
        values,
        most_rows=chosen.check_rows,
        most_probes=chosen.check_rows or visits // len(model.trees),
        thorough=nodes <= MOST_NODES_FOR_THOROUGH and not model.ensemble if given else None,
        db=chosen.db,
        table=chosen.table,
        reading=reading,
    )


def _afresh(model: Model, chosen: VerifyOptions) -> list[Export]:
    sql = {"reasons": chosen.reasons, "table": UNNAMED_TABLE}
    if chosen.db:
        return [Export("sql", "sql", export(model, "sql", dialect=dialect_of(chosen.db), **sql))]
    return export_all(model, {to: to for to in BUILT.values()}, sql)


def export_all(
    model: Model, formats: Mapping[str, str], sql: Mapping[str, Any], layout: str = "flat"
) -> list[Export]:
    """An export for each name and format. One that cannot hold the model is noted and left out."""
    options = {"python": {"reasons": sql["reasons"]}, "sql": sql, "rules": {"layout": layout}}
    exports = []
    for name, to in track(formats.items(), "Writing exports", len(formats)):
        try:
            exports.append(Export(name, to, export(model, to, **options.get(to, {}))))
        except UnsupportedError as error:
            note(f"Left out {name}. {error}")
    return exports


def run_exports(
    model: Model,
    exports: Sequence[Export],
    values: Floats | None,
    most_rows: int | None = None,
    most_probes: int | None = None,
    thorough: bool | None = None,
    db: str | None = None,
    table: str | None = None,
    reading: ReadOptions = DEFAULTS,
) -> Verification:
    """Check exports on encoded rows and on probe rows, sampling either if there are too many."""
    probes = probe_rows(model, most_probes, infinite=True, thorough=thorough)
    table_rows = probes[:0] if values is None else values
    step = max(math.ceil(len(table_rows) / (most_rows or math.inf)), 1)
    real = table_rows[::step]

    def origin(row: int) -> tuple[str, int]:
        return ("Row", row * step) if row < len(real) else ("Probe row", row - len(real))

    tallies = [_Tally(model, own, db) for own in exports]
    size = BATCH_CELLS // max(len(model.features), len(model.classes), len(model.trees), 20) + 1
    starts = range(0, len(real) + len(probes), size)
    steps = [(start, tally) for start in starts for tally in tallies]
    for start, tally in track(steps, "Running exports", len(steps)):
        if tally is tallies[0]:
            low, high = (max(end - len(real), 0) for end in (start, start + size))
            batch = np.asfortranarray(np.vstack([real[start : start + size], probes[low:high]]))
            expected = expected_answers(model, batch)
        tally.run(batch, expected, origin, start)
    most_stored = most_rows or reading.sample
    for tally in tallies:
        if db and table and tally.export.format == "sql":
            tally.run_on_table(db, table, most_stored, reading)

    whole = most_probes is None or estimated_rows(model) <= most_probes or model.rules is not None
    reach = "every leaf and cut" if whole else "a sample of the leaves and cuts"
    coverage = f"{counted(len(probes), 'probe row')}, built to try {reach}."
    if len(real):
        part = f"{len(real):,} of the" if step > 1 else "all"
        coverage = f"{part} {counted(len(table_rows), 'row')} of the table and on {coverage}"
    coverage = f"Run on {coverage}"
    if db:
        stored = f"up to {counted(most_stored, 'row')}" if most_stored else "all the rows"
        coverage += f" SQL ran on {shown(db)}"
        coverage += f", there also on {stored} of {table}." if table else "."
    return Verification(tuple(tally.check for tally in tallies), len(real), len(probes), coverage)


class _Tally:
    """One export's check, as it builds up."""

    def __init__(self, model: Model, export: Export, db: str | None) -> None:
        self.model, self.export, self.db = model, export, db
        self.check = Check(export.name, export.format)
        self.runner: Runner | None = None

    def run(self, values: Floats, expected: Answers, origin: Origin, start: int) -> None:
        if self.check.problem:
            return
        try:
            self.runner = self.runner or runner_for(self.export, self.model, self.db)
            self.add(values, self.runner(values), expected, lambda row: origin(start + row))
        except (Unreadable, QueryError) as error:
            self.check = replace(self.check, problem=str(error)[:LONGEST_PROBLEM])

    def run_on_table(
        self, db: str, table: str, most_rows: int | None, reading: ReadOptions
    ) -> None:
        from treegen.roundtrip.runners.sql import run_on_table

        text = self.export.text
        try:
            values, answers = run_on_table(text, self.model, db, table, most_rows, reading)
        except QueryError as error:
            self.check = replace(self.check, problem=self.check.problem or str(error))
        else:
            self.add(values, answers, None, lambda row: ("Database row", row))

    def add(
        self, values: Floats, answers: Answers, expected: Answers | None, origin: Origin
    ) -> None:
        differs, found = compare(self.model, values, answers, expected)
        examples = list(self.check.examples)
        for example in found:
            source, row = origin(example.row)
            examples.append(replace(example, source=source, row=row))
        self.check = replace(
            self.check,
            rows=self.check.rows + len(differs),
            differing=self.check.differing + int(differs.sum()),
            outputs=answers.outputs,
            examples=tuple(examples[:EXAMPLES]),
        )
