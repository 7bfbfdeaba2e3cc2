"""Rows that are already as the model holds them, and so need no reading."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from treegen.reading import PLAIN
from treegen.schema import UNSEEN, Feature
from treegen.tables.category_matching import place_of
from treegen.tables.options import ReadOptions
from treegen.tables.sources import is_column

_SCALARS = {str, int, float}


def plain_row(
    data: dict[Any, Any], features: Sequence[Feature], used: Collection[int]
) -> list[float] | None:
    """The quick way for one row of floats, integers and text. Anything else takes the long way."""
    row = [math.nan] * len(features)
    for place in used:
        feature = features[place]
        value = data.get(feature.name, ())
        if isinstance(value, int | float) and _takes_any_number(feature) and not abs(value) > 1e308:
            row[place] = value + 0.0
        elif type(value) is str and value and feature.holds_text:
            row[place] = float(place_of(value, feature.categories))
            if row[place] == UNSEEN:
                return None
        elif value is not None:
            return None
    plain = used and all(type(value) in _SCALARS or not is_column(value) for value in data.values())
    return row if plain else None


def is_frame_of_doubles(data: Any, features: Sequence[Feature]) -> bool:
    """Whether this is a pandas frame of just these features, which it often holds as one array."""
    return (
        hasattr(data, "iloc")
        and list(getattr(data, "columns", ())) == [feature.name for feature in features]
        and all(dtype == np.float64 for dtype in data.dtypes)
    )


def passes_through(array: Any, features: Sequence[Feature], options: ReadOptions) -> bool:
    return (
        array.dtype.kind in "fiub"
        and array.shape[1:] == (len(features),)
        and not (options.missing or options.sample)
        and all(map(_takes_any_number, features))
    )


def _takes_any_number(feature: Feature) -> bool:
    reading = feature.reading or PLAIN
    return feature.kind == "number" and not (reading.missing_values or reading.largest_fraction)
