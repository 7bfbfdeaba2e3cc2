"""What `treegen predict` writes: the input's columns, and then what the model says of each row."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from treegen.dataset import Floats
from treegen.model.influence import contributions, top_reasons
from treegen.model.model import Model, Scored
from treegen.schema import Label
from treegen.tables.files.spreadsheet import csv_bytes
from treegen.tables.notes import listed, quoted
from treegen.tables.scoring import encode_table
from treegen.tables.table import Table
from treegen.words import phrasing

CELLS_AT_ONCE = 1 << 22  # bounds memory, however many features and classes the model has


def scored_csv(
    model: Model, batches: Iterable[Table], prefix: str, separator: str, reasons: int = 0
) -> Iterator[bytes]:
    labels = pl.Series([_spelt(label) for label in model.classes], dtype=pl.String)
    size = max(1, CELLS_AT_ONCE // (len(model.features) + 3 * len(labels) + 3 * reasons))
    started = False
    for batch in batches:
        for start in range(0, max(len(batch), 1), size):
            whole = len(batch) <= size
            rows = batch if whole else batch.take(np.arange(start, min(start + size, len(batch))))
            values = encode_table(rows, model.features, model.used)
            columns = [column.slice(start, size) for column in batch.columns.values()]
            columns += _new_columns(model.score(values), labels)
            columns += _reason_columns(model, values, reasons) if reasons else []
            frame = pl.DataFrame({str(place): column for place, column in enumerate(columns)})
            header = not started and _header(model, batch, prefix, reasons)
            yield csv_bytes(frame, header, separator)
            started = True


def _spelt(label: Label) -> str:
    return label if isinstance(label, str) else phrasing.value(label)


def _new_columns(scored: Scored, labels: pl.Series) -> list[pl.Series]:
    columns = [] if scored.classes is None else [labels.gather(scored.classes)]
    columns += [pl.Series(output) for output in scored.outputs.T]
    return columns if scored.rules is None else [*columns, pl.Series(scored.rules)]


def _reason_columns(model: Model, values: Floats, count: int) -> list[pl.Series]:
    """For each rank, the column's name and then, if the model has any, its code and text."""
    parts: list[Sequence[str | None]] = [[feature.name for feature in model.features]]
    if model.reason_text:
        parts += zip(*(model.wording(feature.name) for feature in model.features), strict=True)
    words = [pl.Series([*part, None], dtype=pl.String) for part in parts]  # -1 picks the None
    ranked = top_reasons(model, contributions(model, values), count)
    return [own.gather(rank) for rank in ranked.T for own in words]


def _header(model: Model, table: Table, prefix: str, reasons: int) -> list[str]:
    stems = ["prediction", *(f"probability_{_spelt(label)}" for label in model.classes)]
    stems += ["rule"] if model.ensemble is None else []
    endings = ("", "_code", "_text") if model.reason_text else ("",)
    stems += [f"reason_{rank + 1}{ending}" for rank in range(reasons) for ending in endings]
    taken = {name.casefold(): name for name in table.columns}
    clashes: list[str] = []
    while found := [taken[key] for stem in stems if (key := (prefix + stem).casefold()) in taken]:
        clashes += found
        prefix += "model_"  # as the SQL export does
    if clashes:
        table.source.notes.say(
            f"The table already has {listed(map(quoted, clashes))}, so the new columns start with "
            f"{prefix!r}; --prefix chooses another start."
        )
    own = [table.source.typed_names.get(name, name) for name in table.columns]
    return own + [prefix + stem for stem in stems]
