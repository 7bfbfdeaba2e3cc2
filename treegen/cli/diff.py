"""treegen diff"""

from typing import Annotated, Any

import typer

from treegen.base.errors import OptionError
from treegen.cli.console import write_output
from treegen.cli.options import with_options
from treegen.tables.options import LEARNING_ONLY, ReadOptions


@with_options(ReadOptions, without=(*LEARNING_ONLY, "weights", "sample"))
def command(
    old: Annotated[
        str, typer.Argument(help="The earlier model file, or a folder that build wrote.")
    ],
    new: Annotated[str, typer.Argument(help="The later model file, or such a folder.")],
    data: Annotated[str | None, typer.Option(help="A table whose rows may flip.")] = None,
    target: Annotated[
        str | None,
        typer.Option("--target", "-t", help="The column of answers, if not named as in the model."),
    ] = None,
    tolerance: Annotated[
        float | None,
        typer.Option(help="The largest change in a probability that passes. Default: 0.05."),
    ] = None,
    output: Annotated[
        str | None, typer.Option("-o", "--output", help="Write every row that flips to this CSV.")
    ] = None,
    limit: Annotated[int, typer.Option(help="Entries in each list; 0 shows all.", min=0)] = 20,
    **options: Any,
) -> None:
    """Show what changed between two models. Exits with 1 unless they agree on every row."""
    from treegen.audit.diff import diff
    from treegen.base.outputs import check_output
    from treegen.model.file import load, model_file

    if output and data is None and "db" not in options:
        raise OptionError("-o lists the rows that flip, which needs a table. Give --data.")
    if tolerance is not None:
        options["tolerance"] = tolerance
    old, new = model_file(old), model_file(new)
    check_output(output, old, new, data)
    found = diff(load(old), load(new), data, target=target, **options)
    if output and found.flips:
        write_output(output, found.flips.as_csv())
    if output != "-":
        print(found.text(limit))
    if not found.ok:
        raise typer.Exit(1)
