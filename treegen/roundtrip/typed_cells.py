"""A batch for a target with typed rows: numbers and dates as values, and text as it is."""

import numpy as np
import polars as pl

from treegen.dataset import Floats
from treegen.model.model import Model
from treegen.roundtrip.batches import Batch
from treegen.roundtrip.rows import raw_column, spelt_out
from treegen.schema import Feature

TYPED_ROWS = "on typed numbers and dates, and text as written"  # for the remark beside a tick


def typed_cells(model: Model, batch: Batch) -> dict[str, pl.Series]:
    """Each tested column: String for text, and else Float64, with a date as days since 1970.

    A boolean is 0 or 1. Nothing is tidied that the target must handle itself: other spellings of
    categories stay, as do marks such as -999, and a gap may be null, NaN or empty text.
    """
    cells = {}
    for place in model.used:
        feature, held = model.features[place], batch.values[:, place]
        own = batch.cells[feature.name]
        if not feature.holds_text:
            cells[feature.name] = _numbers(feature, own, held)
        elif own.dtype == pl.String:
            cells[feature.name] = own
        else:
            cells[feature.name] = pl.Series(raw_column(feature, held), dtype=pl.String)
    return cells


def _numbers(feature: Feature, own: pl.Series, held: Floats) -> pl.Series:
    is_number = feature.kind in ("number", "category") and own.dtype.is_numeric()
    if is_number or (feature.kind == "date" and own.dtype == pl.Date):
        return own.to_physical().cast(pl.Float64)
    # Cells such as $5 are read by the model, as a caller would have read them.
    if feature.kind == "category":
        vocabulary, places = spelt_out(feature, held)
        held = np.array(vocabulary, float)[places]
    read = pl.Series(held, nan_to_null=True)
    marks = feature.reading.missing_values if feature.reading else ()
    if not marks or own.dtype != pl.String or feature.kind not in ("number", "category"):
        return read
    plain = own.str.strip_chars().cast(pl.Float64, strict=False)
    is_mark = plain.is_in(list(map(float, marks))).fill_null(False) & read.is_null()
    return plain.zip_with(is_mark, read)
