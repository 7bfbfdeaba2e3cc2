"""treegen verify"""

from pathlib import Path
from typing import Any

import typer

from treegen.cli.options import with_options
from treegen.roundtrip.options import VerifyOptions
from treegen.tables.options import LEARNING_ONLY, ReadOptions

DISAGREEMENT = 1
_NOT_RUNNABLE = (".html", ".svg", ".png")


@with_options(VerifyOptions)
@with_options(ReadOptions, without=(*LEARNING_ONLY, "weights", "db", "table", "query"))
def command(
    model: Path = typer.Argument(..., help="The model file, or a folder that build wrote."),
    files: list[Path] | None = typer.Argument(
        None, help="Exports to check, or a folder that build wrote. Default: fresh exports."
    ),
    data: str | None = typer.Option(None, help="A table whose rows are checked too."),
    **options: Any,
) -> None:
    """Run exports from their text, and show the rows on which they differ from the model."""
    from treegen.base.errors import OptionError
    from treegen.cli.summary import show
    from treegen.model.file import load
    from treegen.roundtrip.verification import verify

    if model.is_dir():
        model, files = model / "model.json", files or [model]
    loaded = load(model)
    # `treegen verify out/model.json out/*` names the model again, and its pictures.
    runnable = [
        path
        for path in files or ()
        if path.suffix not in _NOT_RUNNABLE and path.resolve() != model.resolve()
    ]
    if files and not runnable:
        raise OptionError("None of the files can be run. Give exports that state rules.")
    verification = verify(loaded, data, runnable, **options)
    if not files:
        show("No files were named, so these are fresh exports of the model.")
    show(str(verification))
    if not verification.ok:
        raise typer.Exit(DISAGREEMENT)
