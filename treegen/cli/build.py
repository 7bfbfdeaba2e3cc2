"""treegen build"""

from pathlib import Path
from typing import Any

import typer

from treegen.audit.options import TimeOptions
from treegen.base.progress import printable
from treegen.cli.options import with_options
from treegen.cli.verify import DISAGREEMENT
from treegen.learners.options import FIT_OPTIONS
from treegen.roundtrip.options import BuildOptions
from treegen.tables.options import ReadOptions


@with_options(*FIT_OPTIONS, ReadOptions)
@with_options(BuildOptions, TimeOptions)
def command(
    data: str | None = typer.Argument(None, help="The table to learn from; - for standard input."),
    target: str = typer.Option(..., "--target", "-t", help="The column to predict."),
    output: Path | None = typer.Option(
        None, "--output", "-o", help="The folder to write to. Default: the table's name and -model."
    ),
    **options: Any,
) -> None:
    """Learn a model, export it as rules, Python, SQL and DOT, and show that they all agree."""
    from treegen.building import build_quietly
    from treegen.cli.summary import of_build, show

    built = build_quietly(data, target, output, options)
    model = built.model
    # Printed last, so that a reader who closes the pipe early cannot stop the build.
    n_rows = model.provenance.rows or 0
    summary = of_build(model, n_rows, built.estimate, built.verification, built.ladder)
    show(f"{summary}\n\nWrote {', '.join(built.files)} in {printable(str(built.folder))}")
    if not built.ok:
        raise typer.Exit(DISAGREEMENT)
