"""treegen fit"""

from pathlib import Path
from typing import Any

import typer

from treegen.cli.options import with_options
from treegen.learners.options import FIT_OPTIONS
from treegen.tables.options import ReadOptions


@with_options(*FIT_OPTIONS, ReadOptions)
def command(
    data: str | None = typer.Argument(None, help="The table to learn from; - for standard input."),
    target: str = typer.Option(..., "--target", "-t", help="The column to predict."),
    output: Path = typer.Option(
        Path("model.json"), "--output", "-o", help="The model file; - for standard output."
    ),
    **options: Any,
) -> None:
    """Learn a model from a table and save it."""
    from treegen.base.outputs import check_output
    from treegen.cli.describe import deliver
    from treegen.learners.fitting import fit_table

    check_output(output, data, *map(options.get, ("validation", "teacher", "start")))
    deliver(fit_table(data, target, options), output)
