"""Probe rows with words among numbers, booleans and dates, for a file that may have been edited.

A gap word must stay a gap, and any other word must get no answer.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from treegen.model.model import Model
from treegen.reading import GAP_WORDS
from treegen.roundtrip.batches import Batch, of_cells
from treegen.roundtrip.spelt_probes import as_text

ROWS = 2_000
MOST_COLUMNS = 20  # that get the stray word, as each takes a run of its own
STRAY_WORD = "unreadable"


def gap_word_probes(model: Model, probes: Batch) -> list[Batch]:
    """The probes as text, each with a gap word in one column."""
    if not (names := _without_text(model)):
        return []
    random = np.random.default_rng(0)
    cells = dict(as_text(model, probes.take(random.integers(len(probes), size=ROWS))).cells)
    words = pl.Series(sorted(GAP_WORDS)).gather(random.integers(len(GAP_WORDS), size=ROWS))
    chosen = random.integers(len(names), size=ROWS)
    for place, name in enumerate(names):
        cells[name] = words.zip_with(pl.Series(chosen == place), cells[name])
    return [of_cells(model, cells, is_text=True)]


def stray_word_probes(model: Model, probes: Batch) -> Iterator[tuple[str, Batch]]:
    """Each column's name, and the probes with a word in it that the model refuses."""
    rows = as_text(model, probes.spread(ROWS))
    words = pl.repeat(STRAY_WORD, len(rows), dtype=pl.String, eager=True)
    for name in _without_text(model)[:MOST_COLUMNS]:
        yield name, replace(rows, cells=rows.cells | {name: words})


def _without_text(model: Model) -> list[str]:
    features = (model.features[place] for place in model.used)
    return [feature.name for feature in features if not feature.holds_text]
