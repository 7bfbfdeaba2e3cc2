"""A text file's cells with the types that DuckDB's `read_csv` gives them."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from treegen.base.errors import DataError
from treegen.model.model import Model
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.runners.sql.local import require_engine
from treegen.tables.options import DEFAULTS
from treegen.tables.scoring import encode_table
from treegen.tables.sources import open_table


def as_duckdb_loads(model: Model, batch: Batch) -> tuple[dict[str, pl.Series], list[str]]:
    """The columns, and the names of any that must stay text, as DuckDB would change their meaning.

    No SQL can tell that its 1.25 was 1.250, a thousand and more, before it was loaded.
    """
    require_engine("duckdb")
    import duckdb

    numbered = pl.DataFrame({f"c{at}": column for at, column in enumerate(batch.cells.values())})
    with TemporaryDirectory() as folder, duckdb.connect() as connection:
        text, typed = Path(folder, "rows.csv"), Path(folder, "rows.parquet")
        numbered.with_row_index().write_csv(text)
        # The layout is stated, as it is not what is on trial. The types are DuckDB's own choice.
        layout = "header = true, delim = ',', quote = '\"', escape = '\"', sample_size = -1"
        loaded = connection.sql(f"FROM read_csv(?, {layout})", params=[text.as_posix()])
        loaded.write_parquet(typed.as_posix())
        columns = pl.read_parquet(typed.read_bytes()).get_columns()[1:]
    cells = dict(zip(batch.cells, columns, strict=True))
    tested = {model.features[place].name: place for place in model.used}
    misread = [
        name for name, place in tested.items() if _is_misread(cells[name], model, place, batch)
    ]
    return cells | {name: batch.cells[name] for name in misread}, misread


def _is_misread(column: pl.Series, model: Model, place: int, batch: Batch) -> bool:
    feature = model.features[place]
    if column.dtype == pl.String:
        return False
    if getattr(column.dtype, "time_zone", None):  # the day would depend on the session's zone
        return True
    try:
        held = encode_table(open_table({feature.name: column}, DEFAULTS), [feature], [0])[:, 0]
    except DataError:
        return True
    return not np.array_equal(held, batch.values[:, place], equal_nan=True)
