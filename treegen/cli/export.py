"""treegen export"""

import sys
from pathlib import Path
from typing import Any

import typer

from treegen.cli.options import with_options
from treegen.errors import OptionError
from treegen.exporters import FORMATS
from treegen.exporters.options import LayoutOptions, PictureOptions, PythonOptions
from treegen.exporters.sql_options import SqlOptions


@with_options(LayoutOptions, PictureOptions, PythonOptions)
@with_options(SqlOptions, without=("reasons",))
def command(
    model: Path = typer.Argument(..., help="The model file."),
    to: str | None = typer.Option(
        None, help=f"One of: {', '.join(FORMATS)}. Default: by the suffix of the output."
    ),
    output: Path | None = typer.Option(None, "--output", "-o", help="Default: standard output."),
    data: str | None = typer.Option(None, help="markdown, csv: fresh rows to measure rules on."),
    **options: Any,
) -> None:
    """Write a model as rules, Python, SQL, a picture, a table or algebra."""
    from treegen.exporters import export
    from treegen.files import write_file
    from treegen.model.file import load
    from treegen.outputs import check_output

    suffix = output and output.suffix.lower()
    to = to or next((name for name, own in FORMATS.items() if own.suffix == suffix), None)
    if to is None:
        raise OptionError(f"Name a format with --to: {', '.join(FORMATS)}.")
    if to == "png" and output is None and sys.stdout.isatty():
        raise OptionError("A PNG cannot be shown in a terminal. Name a file with -o.")
    check_output(output, model, data)
    content = export(load(model), to, **options, **({} if data is None else {"data": data}))
    if output is not None:
        write_file(output, content)
        return
    # Bytes, so that the text is UTF-8 with its own line ends whatever the locale.
    text = content if isinstance(content, bytes) else content.removesuffix("\n").encode() + b"\n"
    sys.stdout.buffer.write(text)
    sys.stdout.buffer.flush()
