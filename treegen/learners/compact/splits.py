"""From a test on bins to a test on a column's own values."""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Flags, Floats
from treegen.learners.compact.cells import Branch
from treegen.learners.compact.columns import Column
from treegen.learners.compact.grid import GAP
from treegen.learners.growing.binning import cuts_between
from treegen.schema import BOOLEAN_CUT, Feature

SLACK = 0.25  # what a rounder cut may cost, as a share of the price of a leaf


class Split(NamedTuple):
    """As a node of a `Tree` has it. A side is 0 for the left and 1 for the right."""

    feature: int
    keys: Floats  # a cut or some categories, which take the side that `other` does not
    other: int
    missing: int

    def goes_right(self, values: Floats, ordered: bool) -> Flags:
        is_cut = ordered and len(self.keys) > 0
        keyed = values <= self.keys[0] if is_cut else np.isin(values, self.keys)
        return np.where(np.isnan(values), bool(self.missing), keyed != bool(self.other))


def split_of(branch: Branch, column: Column, feature: Feature) -> Split:
    """Values that the node never met go with the heavier side."""
    assert branch.test is not None
    grid, rows, left = branch.cell.problem.grid, branch.cell.rows, branch.test.left
    met = np.bincount(grid.bins[branch.test.column, rows], minlength=len(left)) > 0
    heavier = int(np.argmax([len(child.cell.rows) for child in branch.children]))
    sides = np.where(met, ~left, heavier)
    if column.ratings is not None:
        cut = _cut(branch, is_date=False)
        *sides_of_categories, missing = column.ratings > cut
        other = int(cut < 0)
        keys = np.flatnonzero(np.array(sides_of_categories) != other)
        return Split(column.feature, keys.astype(float), other, int(missing))
    missing = int(sides[GAP])
    if not feature.ordered:
        keys = np.flatnonzero(sides[: len(feature.categories)] != heavier)
        return Split(column.feature, keys.astype(float), heavier, missing)
    real_bins = grid.bins[branch.test.column, rows[: grid.count_real(rows)]]
    if len(np.unique(left[real_bins[real_bins != GAP]])) == 1:  # it only parts gaps from values
        return Split(column.feature, np.empty(0), 1 - missing, missing)
    cut = BOOLEAN_CUT if feature.kind == "boolean" else _cut(branch, feature.kind == "date")
    return Split(column.feature, np.array([cut]), 1, missing)


def _cut(branch: Branch, is_date: bool) -> float:
    """The shortest decimal among the cuts that are about the best, by values rather than bins."""
    assert branch.test is not None
    grid, price, rows = branch.cell.problem.grid, branch.cell.problem.price, branch.cell.rows
    values = grid.values[rows, branch.test.column]
    real = np.unique(values[: grid.count_real(rows)])
    real = real[~np.isnan(real)]
    # A row between two real values counts with the nearer one.
    finite = np.nan_to_num(real)
    nearest = np.searchsorted(finite[:-1] / 2 + finite[1:] / 2, values)
    known = ~np.isnan(values)
    earned = np.bincount(nearest[known], branch.leanings()[known], len(real)).cumsum()[:-1]
    best = int(earned.argmax())
    worse = np.flatnonzero(earned < earned[best] - SLACK * price)
    first = worse[worse < best].max(initial=-1) + 1
    last = worse[worse > best].min(initial=len(earned))
    if not np.isfinite(real[[first, last]]).all():
        first, last = best, best + 1
    return float(cuts_between(real[[first]], real[[last]], is_date)[0])
