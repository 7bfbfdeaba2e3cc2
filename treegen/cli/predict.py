"""`treegen predict`: score a table, a batch at a time."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import typer

from treegen.base.errors import OptionError
from treegen.base.files import replacing
from treegen.base.outputs import check_output
from treegen.base.progress import note, warn
from treegen.cli.console import is_standard
from treegen.cli.options import with_options
from treegen.exporters.options import WordingOptions
from treegen.exporters.sql_options import MAX_REASONS
from treegen.tables.options import LEARNING_ONLY, ReadOptions

_NOT_CSV = (
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet", ".feather", ".arrow"),
    *(".json", ".jsonl", ".ndjson", ".gz", ".zip", ".bz2", ".xz", ".zst"),
)


@with_options(WordingOptions, ReadOptions, without=(*LEARNING_ONLY, "weights", "sample"))
def command(
    model: Annotated[str, typer.Argument(help="The model file.")],
    data: Annotated[str | None, typer.Argument(help="The table, or - for standard input.")] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", help="The CSV file. Default: standard output.")
    ] = None,
    prefix: Annotated[str, typer.Option(help="Text to put before each new column's name.")] = "",
    reasons: Annotated[
        int, typer.Option(help="Add this many top reasons for each row.", min=0, max=MAX_REASONS)
    ] = 0,
    **options: Any,
) -> None:
    """Write a table as CSV with each row's prediction, probabilities and rule number."""
    from treegen.cli.scored_rows import scored_csv
    from treegen.model.file import load
    from treegen.model.reason_text import require_reasons, with_reason_text
    from treegen.tables.scoring import source_for
    from treegen.tables.sources import read_batches

    if data is None and "db" not in options:
        raise OptionError("No table was given. Name one after the model, or give - or --db.")
    suffix = Path(output or "").suffix.lower()
    if suffix in _NOT_CSV:
        raise OptionError(f"predict writes CSV, not {suffix}. End the output's name in .csv.")
    reason_text = options.pop("reason_text", None)
    require_reasons(reason_text, reasons)
    check_output(output, model, data, reason_text)
    loaded = with_reason_text(load(model), reason_text)
    source = source_for(loaded.features, loaded.used, ReadOptions(**options))
    source.streaming = True
    batches = read_batches(data, source)
    separator = "\t" if suffix == ".tsv" else ","
    with _opened(output) as file:
        for text in scored_csv(loaded, batches, prefix, separator, reasons):
            file.write(text)
        file.flush()
    for sentence in source.notes:
        note(sentence)
    for doubt in source.doubts[:1]:  # each batch may repeat it
        warn(doubt)


def _opened(output: str | None) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdout.buffer) if is_standard(output) else replacing(str(output))
