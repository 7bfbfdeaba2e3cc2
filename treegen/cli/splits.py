"""treegen splits"""

from typing import Any

import typer

from treegen.cli.options import with_options
from treegen.tables.options import ReadOptions


@with_options(ReadOptions)
def command(
    data: str | None = typer.Argument(None, help="The table; - for standard input."),
    target: str = typer.Option(..., "--target", "-t", help="The column to predict."),
    path: list[str] = typer.Option([], help="Tests to pass first: 'outlook=sunny,humidity<=75'."),
    **options: Any,
) -> None:
    """Show each column's entropy, gain, gain ratio and Gini, as textbooks do."""
    from treegen.learners.worked_splits import splits

    print(splits(data, target, path, **options))
