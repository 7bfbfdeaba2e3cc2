"""treegen prune"""

from pathlib import Path
from typing import Any

import typer

from treegen.base.progress import note
from treegen.cli.options import with_options
from treegen.learners.options import NOT_FOR_SAVED_MODELS, PruneOptions
from treegen.tables.options import ReadOptions


@with_options(PruneOptions, ReadOptions, without=NOT_FOR_SAVED_MODELS)
def command(
    model: Path = typer.Argument(..., help="A saved tree or forest."),
    data: str | None = typer.Option(None, help="The training table, or one to validate on."),
    output: Path | None = typer.Option(
        None, "--output", "-o", help="Where to save the result; - for standard output."
    ),
    **options: Any,
) -> None:
    """Prune a saved model: by default with ccp if there is data, and otherwise with ebp."""
    from treegen.base.outputs import check_output
    from treegen.cli.describe import deliver
    from treegen.learners.fitting import prune
    from treegen.model.file import load
    from treegen.words.captions import size_of

    check_output(output, model, data, options.get("validation"))
    before = load(model)
    deliver(prune(before, data, **options), output, f"Before: {size_of(before)}")
    if not output:
        note("Nothing was saved. Add -o FILE to keep the pruned model.")
