"""Rows on which to compare something with a model."""

import itertools
import math

import numpy as np

from treegen.roundtrip.probes import probe_rows
from treegen.roundtrip.rows import raw_columns
from treegen.schema import UNSEEN


def probes(model, most=150):
    """Encoded probe rows, infinities among them, and the same rows as dicts of raw values."""
    values = probe_rows(model, infinite=True)
    values = values[np.random.default_rng(0).permutation(len(values))[:most]]
    columns = raw_columns(model, values)
    rows = zip(*columns.values(), strict=True)
    return values, [dict(zip(columns, row, strict=True)) for row in rows]


def every_cell(*models):
    """An encoded row in each cell into which the tests of these like-featured models cut."""
    choices = []
    for place, feature in enumerate(models[0].features):
        trees = [tree for model in models for tree in model.trees]
        keys = {k for t in trees for k in t.keys[t.feature[t.key_owner] == place].tolist()}
        if not any(place in model.used for model in models):
            choices.append([math.nan])
        elif feature.kind == "boolean":
            choices.append([0, 1, math.nan])
        else:
            beyond = max(keys, default=0) * 2 + 1e3 if feature.ordered else UNSEEN
            choices.append([*keys, max(beyond, 1) if feature.ordered else beyond, math.nan])
    return np.array(list(itertools.product(*choices)), float)
