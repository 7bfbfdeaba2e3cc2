"""`treegen import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from treegen.base.progress import note, printable
from treegen.cli.console import is_standard
from treegen.cli.options import with_options
from treegen.importers import import_model
from treegen.importers.errors import MismatchError
from treegen.importers.options import ImportOptions


@with_options(ImportOptions)
def command(
    file: Annotated[
        Path, typer.Argument(help="A saved LightGBM or XGBoost model, or a pickle or joblib file.")
    ],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="The model file to write. Standard output without it."),
    ] = None,
    **options: Any,
) -> None:
    """Turn a scikit-learn, LightGBM or XGBoost model into a treegen model file."""
    from treegen.base.outputs import check_output
    from treegen.model.file import dumps

    output = None if is_standard(output) else output
    check_output(output, file)
    try:
        model = import_model(file, **options)
    except MismatchError as error:
        note(f"Error: {error}")
        raise typer.Exit(1) from None
    source, checked = model.provenance.algorithm, model.provenance.options["checked_rows"]
    trees = f"{len(model.trees):,} trees, " if len(model.trees) > 1 else ""
    summary = f"Imported {source} for {model.task}: {trees}{model.n_leaves:,} leaves."
    if checked:
        summary += f" It agrees with the source on all {checked:,} probe rows."
    else:
        note(f"Not checked: no installed {source.split()[0]} can load this file to compare.")
    if output is None:
        typer.echo(dumps(model), nl=False)
        note(summary)
    else:
        model.save(output)
        print(printable(f"{summary} Wrote {output}."))
