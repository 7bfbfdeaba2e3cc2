"""Files."""

from collections.abc import Iterator, Sequence

import polars as pl

from treegen.errors import DataError
from treegen.tables.options import ReadOptions
from treegen.tables.table import Source, Table


def read_file(
    path: str, options: ReadOptions, wanted: Sequence[str], streaming: bool
) -> Iterator[Table]:
    try:
        frame = pl.read_csv(path, infer_schema=False, glob=False)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise DataError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None
    yield Table(Source(options, path, True, True, ","), frame.to_dict(), frame.height)
