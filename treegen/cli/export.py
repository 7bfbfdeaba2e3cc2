"""treegen export"""

import sys
from pathlib import Path
from typing import Any

import typer

from treegen.base.errors import OptionError
from treegen.cli.console import is_standard, write_output
from treegen.cli.options import with_options
from treegen.exporters.formats import FORMATS, format_named, formats_for
from treegen.exporters.options import (
    LayoutOptions,
    NamingOptions,
    PictureOptions,
    PythonOptions,
    WordingOptions,
)
from treegen.exporters.sql_options import SqlOptions
from treegen.tables.options import LEARNING_ONLY, ReadOptions


@with_options(LayoutOptions, PictureOptions, PythonOptions, NamingOptions, WordingOptions)
@with_options(SqlOptions, without=("reasons",))
@with_options(ReadOptions, without=(*LEARNING_ONLY, "db", "table", "query"))
def command(
    model: Path = typer.Argument(..., help="The model file."),
    to: str | None = typer.Option(
        None, help=f"One of: {', '.join(FORMATS)}. Default: by the suffix of the output."
    ),
    output: Path | None = typer.Option(None, "--output", "-o", help="Default: standard output."),
    data: str | None = typer.Option(None, help="markdown, csv: fresh rows to measure rules on."),
    target: str | None = typer.Option(
        None, "--target", "-t", help="With --data: the answers, if not named as in the model."
    ),
    **options: Any,
) -> None:
    """Write a model as rules, code, SQL, ONNX, PMML, a workbook, a picture or algebra."""
    from treegen.base.outputs import check_output
    from treegen.exporters.exporting import export
    from treegen.model.file import load

    implied = next(iter(formats_for(output.suffix)), None) if output else None
    to = to.lower() if to else implied
    if to is None:
        raise OptionError(f"Name a format with --to: {', '.join(FORMATS)}.")
    if implied in ("svg", "png") and to != implied:
        raise OptionError(f"{output} would hold {to}, and not open as a picture. Leave out --to.")
    if implied and FORMATS[implied].binary and to != implied:
        raise OptionError(f"{output} would hold {to}, and not open as {implied}. Leave out --to.")
    if format_named(to).binary and is_standard(output) and sys.stdout.isatty():
        raise OptionError(f"{to.upper()} cannot be shown in a terminal. Name a file with -o.")
    if output and to == implied == "java":
        from treegen.exporters.code.typed.java import class_for

        options["class_name"] = class_for(output, options.get("class_name"))
    check_output(output, model, data, options.get("reason_text"))
    options |= {name: given for name, given in (("data", data), ("target", target)) if given}
    write_output(output, export(load(model), to, **options))
