"""treegen build"""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from treegen.base.errors import UnsupportedError
from treegen.base.options import share_out
from treegen.base.progress import note, printable
from treegen.cli.options import with_options
from treegen.cli.verify import DISAGREEMENT
from treegen.exporters.sql_options import DIALECT_NAMES, SqlOptions
from treegen.learners.options import FIT_OPTIONS
from treegen.roundtrip.options import UNNAMED_TABLE, VerifyOptions
from treegen.tables.options import ReadOptions

if TYPE_CHECKING:
    from treegen.dataset import Floats
    from treegen.model.model import Model
    from treegen.roundtrip import Verification
    from treegen.roundtrip.runners import Export

FILES = ("model.json", "rules.txt", "model.py", "model.sql", "tree.dot", "tree.svg", "report.html")
# What a build checks by default. Probe rows try every path, so further real rows add little.
MOST_ROWS = 10_000
VISITS = 150_000  # of a row to a tree, for the table's rows and again for probe rows
MOST_NODES_DRAWN = 600
MOST_LEAVES_AS_FLAT_RULES = 20_000


@with_options(*FIT_OPTIONS, ReadOptions)
@with_options(VerifyOptions, without=("db", "table"))
def command(
    data: str | None = typer.Argument(None, help="The table to learn from; - for standard input."),
    target: str = typer.Option(..., "--target", "-t", help="The column to predict."),
    output: Path | None = typer.Option(
        None, "--output", "-o", help="The folder to write to. Default: the table's name and -model."
    ),
    dialect: str | None = typer.Option(
        None, help=f"Of model.sql: {', '.join(DIALECT_NAMES)}. Default: that of --db, or sqlite."
    ),
    **options: Any,
) -> None:
    """Learn a model, export it as rules, Python, SQL and DOT, and show that they all agree."""
    from treegen.base.outputs import check_folder, write_folder
    from treegen.cli.summary import show

    checks = {name: options.pop(name) for name in ("check_rows", "reasons") if name in options}
    checking = VerifyOptions(**checks)
    reading, *_ = share_out(options, ReadOptions, *FIT_OPTIONS)
    sql = _sql_options(data, reading, dialect, checking.reasons)
    output = output or Path(re.sub(r"[^\w-]", "_", sql["table"]) + "-model")
    inputs = [data, options.get("validation")]
    check_folder(output, FILES, inputs)
    files, verification, summary = _build(data, target, options, reading, checking, sql)
    write_folder(output, files, inputs)
    # Printed last, so that a reader who closes the pipe early cannot stop the build.
    written = ", ".join(name for name in FILES if name in files)
    show(f"{summary}\n\nWrote {written} in {printable(str(output))}")
    if not verification.ok:
        raise typer.Exit(DISAGREEMENT)


def _sql_options(
    data: str | None, reading: ReadOptions, dialect: str | None, reasons: int
) -> dict[str, Any]:
    if dialect is None and reading.db:
        from treegen.database.sessions import dialect_of

        dialect = dialect_of(reading.db)
    stem = Path(data).name.split(".")[0] if data and data != "-" else ""
    table = reading.table or (stem if stem.isprintable() else "") or UNNAMED_TABLE
    options: dict[str, Any] = {"dialect": dialect or "sqlite", "table": table, "reasons": reasons}
    SqlOptions(**options)  # a bad option is refused before the fit
    return options


def _build(
    data: str | None,
    target: str,
    options: dict[str, Any],
    reading: ReadOptions,
    checking: VerifyOptions,
    sql: dict[str, Any],
) -> tuple[dict[str, str | bytes], "Verification", str]:
    from treegen.audit.evaluation import held_out_estimate
    from treegen.audit.reporting.page import report
    from treegen.cli.summary import of_build
    from treegen.jit.threads import pool
    from treegen.learners.fitting import fit_dataset, read_for_learning
    from treegen.model.file import dumps

    dataset, learning = read_for_learning(data, target, options)
    for message in dataset.notes:
        note(message)
    if reading.missing:
        marks = ", ".join(map(repr, reading.missing))
        note(f"The exports do not read {marks} as missing. Give them NULL or an empty cell there.")
    model = fit_dataset(dataset, **learning)
    estimate = held_out_estimate(model, dataset, **learning)

    files: dict[str, str | bytes] = {"model.json": dumps(model)}
    exports = _exports(model, sql)
    files |= {export.name: export.text for export in exports}
    picture = None if model.ensemble else pool().submit(_draw, model)
    values = dataset.recoded(model.features).values
    verification = _verify(model, exports, values, checking.check_rows, reading, sql["dialect"])
    files["report.html"] = report(model, verification=verification, estimate=estimate)
    if picture and (svg := picture.result()):
        files["tree.svg"] = svg
    return files, verification, of_build(model, len(dataset), estimate, verification)


def _exports(model: "Model", sql: dict[str, Any]) -> list["Export"]:
    from treegen.roundtrip.runners import BUILT
    from treegen.roundtrip.verification import export_all

    # Flat rules repeat each test in every rule below it, which in a huge model takes gigabytes.
    layout = "flat" if model.n_leaves <= MOST_LEAVES_AS_FLAT_RULES else "nested"
    return export_all(model, BUILT, sql, layout)


def _verify(
    model: "Model",
    exports: list["Export"],
    values: "Floats",
    check_rows: int | None,
    reading: ReadOptions,
    dialect: str,
) -> "Verification":
    from treegen.database.sessions import dialect_of
    from treegen.roundtrip.verification import run_exports

    share = VISITS // len(model.trees)
    limits = check_rows or min(share, MOST_ROWS), check_rows or (share if model.ensemble else None)
    db = reading.db if reading.db and dialect_of(reading.db) == dialect else None
    try:
        return run_exports(
            model, exports, values, *limits, db=db, table=reading.table, reading=reading
        )
    except UnsupportedError:  # there is no engine here for this dialect
        exports = [own for own in exports if own.format != "sql"]
    others = run_exports(model, exports, values, *limits)
    caveat = f"model.sql is for {dialect}, and was not run: check it with treegen verify --db."
    return replace(others, coverage=f"{others.coverage} {caveat}")


def _draw(model: "Model") -> str | None:
    from treegen.exporters.picture import graphviz

    if not graphviz.has_graphviz():
        note("Graphviz is not installed, so there is no tree.svg. report.html shows the tree too.")
        return None
    depth = graphviz.depth_within(model, MOST_NODES_DRAWN)
    if depth == 0:
        note("Left out tree.svg, as the first test has too many branches to draw.")
        return None
    if depth is not None:
        note(f"tree.svg shows the top {depth} levels, to stay legible. tree.dot has them all.")
    try:
        return str(graphviz.export(model, "svg", max_depth=depth))
    except UnsupportedError as error:
        note(f"Left out tree.svg. {error}")
        return None
