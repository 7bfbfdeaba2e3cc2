"""Made-up rows, each a blend of a real row and its neighbours, for a teacher to label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.schema import Feature

NEIGHBOURS = 10
BLOCK = 500  # neighbours are sought within random blocks of about this many rows


class Blends(NamedTuple):
    """How to make the rows, so that they can be made alike in any encoding of the table."""

    bases: Ints  # the real row that each copies
    donors: dict[int, Ints]  # by feature: the real row that gives each value
    pulls: dict[int, Floats]  # by feature, if a number: how far it moves back toward the base's

    def column(self, feature: int, values: Floats) -> Floats:
        """A feature's made-up values, from its real ones."""
        borrowed = values[self.donors[feature]]
        if feature not in self.pulls:
            return borrowed
        with np.errstate(all="ignore"):
            moved = borrowed + self.pulls[feature] * (values[self.bases] - borrowed)
        return np.where(np.isfinite(moved), moved, borrowed)


def blends(
    table: Dataset, moves: dict[int, bool], count: int, random: np.random.Generator
) -> Blends:
    """`moves` has the features to blend, and whether each may take values between real ones.

    The rows of `table` must be in a random order.
    """
    made = Blends(np.arange(count) % len(table), {}, {})
    near = _neighbours(_positions(table.values, table.features))
    for feature, is_number in moves.items():
        neighbours = near[made.bases, random.integers(near.shape[1], size=count)]
        made.donors[feature] = np.where(random.random(count) < 0.5, neighbours, made.bases)
        if is_number:
            made.pulls[feature] = random.random(count) / 2
    return made


def _positions(values: Floats, features: Sequence[Feature]) -> Floats:
    """Rows as points. Numbers go by rank, so that neither units nor outliers count."""
    axes = []
    for column, feature in zip(values.T, features, strict=True):
        if feature.ordered:
            known = np.sort(column[~np.isnan(column)])
            ranks = known.searchsorted(column) + known.searchsorted(column, "right")
            axes.append(np.where(np.isnan(column), 0.5, ranks / (2 * len(known) or 1)))
        else:
            axes += [0.4 * (column == code) for code in range(len(feature.categories))]
    # Whole numbers make every distance exact, so ties fall alike on any processor.
    return np.round(64 * np.array([np.zeros(len(values)), *axes], np.float32).T)


def _neighbours(points: Floats) -> Ints:
    count, found = min(NEIGHBOURS, max(len(points) // 4, 1)), []
    for rows in np.array_split(np.arange(len(points)), max(len(points) // BLOCK, 1)):
        block = points[rows]
        distances = ((block * block).sum(axis=1) - 2 * block @ block.T).astype(np.int64)
        keys = distances * len(rows) + np.arange(len(rows))
        np.fill_diagonal(keys, np.iinfo(np.int64).max)
        keys.partition(count - 1)
        found.append(rows[np.sort(keys[:, :count]) % len(rows)])
    return np.concatenate(found)
