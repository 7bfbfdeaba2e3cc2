"""treegen decide"""

from pathlib import Path
from typing import Any

import typer

from treegen.base.errors import OptionError
from treegen.base.progress import note
from treegen.cli.options import with_options
from treegen.exporters.options import WordingOptions
from treegen.learners.decision_options import POINTS, DecisionOptions
from treegen.tables.options import LEARNING_ONLY, ReadOptions


@with_options(DecisionOptions, WordingOptions, ReadOptions, without=LEARNING_ONLY)
def command(
    model: Path = typer.Argument(..., help="A saved or imported classifier."),
    table_file: str | None = typer.Argument(
        None, help="Rows to measure on. Default: the training rows, if known.", metavar="[DATA]"
    ),
    data: str | None = typer.Option(None, help="The table, if not an argument."),
    target: str | None = typer.Option(
        None, "--target", "-t", help="The table's answers, if not named as in the model."
    ),
    output: Path | None = typer.Option(
        None, "--output", "-o", help="Where to save the result; - for standard output."
    ),
    **options: Any,
) -> None:
    """Set a model's class of interest and operating point, or list the choices."""
    from treegen.base.outputs import check_output
    from treegen.cli.describe import deliver
    from treegen.learners.deciding import decide_quietly, operating_points
    from treegen.model.file import load

    if table_file and data:
        raise OptionError(f"Both {table_file} and {data} were given. Give one table.")
    data = table_file or data
    check_output(output, model, data, options.get("reason_text"))
    loaded = load(model)
    options |= {"target": target} if target else {}
    if not output and not options.keys() & {*POINTS, "reason_text"}:
        print(operating_points(loaded, data, **options))
        note("Choose with --threshold, --positive-share or --cost, and save with -o FILE.")
        return
    decided, groups = decide_quietly(loaded, data, options)
    deliver(decided, output, groups=groups)
    if not output:
        note("Nothing was saved. Add -o FILE to keep the decision.")
