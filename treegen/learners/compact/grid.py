"""Rows in bins, and the best way to part some of them on each column."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Flags, Floats, Ints
from treegen.schema import Feature

BINS = 64
GAP = BINS - 1  # the bin of a missing value
CHOSEN_EDGES = 20  # the rest are evenly spread


class Test(NamedTuple):
    column: int
    left: Flags  # for each bin, whether its rows go left


class Grid:
    """The first `n_real` rows are real, and the rest are made up."""

    def __init__(
        self, values: Floats, features: Sequence[Feature], n_real: int, cuts: Sequence[Floats]
    ) -> None:
        """`cuts` has, for each column, places where a bin had better end, best first."""
        ordered = np.array([feature.ordered for feature in features])
        self.values, self.ordered, self.n_real = values, ordered, n_real
        self.bins = np.full(values.T.shape, GAP, np.uint8)
        for place, column in enumerate(values.T):
            known = ~np.isnan(column)
            if ordered[place]:
                column = np.searchsorted(_edges(column[:n_real], cuts[place]), column)
            self.bins[place, known] = column[known]
        self._slots = np.ascontiguousarray(self.bins.T + BINS * np.arange(len(ordered)))
        every = np.arange(len(ordered) * BINS).reshape(-1, BINS)
        gappy = ordered & (self.bins == GAP).any(axis=1)
        # A cut is tried with the gaps after all the numbers and, if there are any, before them.
        self._cut_orders = np.concatenate([every[ordered], np.roll(every[gappy], 1, axis=1)])
        self._category_slots = every[~ordered]

    def goes_left(self, test: Test, rows: Ints) -> Flags:
        return test.left.take(self.bins[test.column].take(rows))

    def count_real(self, rows: Ints) -> int:
        """`rows` are in rising order, here and throughout."""
        return int(rows.searchsorted(self.n_real))

    def histogram(self, rows: Ints, tallies: Floats) -> Floats:
        """For each bin of each column: the sums of these rows' `tallies`, then its real rows."""
        slots, width = self._slots.take(rows, axis=0).ravel(), len(self.ordered)
        sums = np.empty((len(tallies) + 1, width * BINS))
        for place, tally in enumerate(tallies):
            sums[place] = np.bincount(slots, tally.repeat(width), width * BINS)
        sums[-1] = np.bincount(slots[: self.count_real(rows) * width], minlength=width * BINS)
        return sums

    def best_tests(
        self,
        histogram: Floats,
        rankings: Callable[[Floats], Floats],
        merit: Callable[[Floats, Floats], Floats],
        least_real: int,
        count: int,
        is_barred: Callable[[Ints, Floats, Floats], Flags] | None = None,
    ) -> list[Test]:
        """The best test of each of the `count` best columns, by the `merit` of its two sides.

        `is_barred` takes some columns and the two sides of each of their cuts.
        """
        orders = self._cut_orders
        if len(slots := self._category_slots):
            ranks = rankings(histogram[:-1].take(slots, axis=1)).argsort(kind="stable")
            orders = np.concatenate([orders, *(ranks + slots[:, :1])])
        left = histogram.take(orders, axis=1).cumsum(axis=2)
        right = left[:, :, -1:] - left
        merits = merit(left[:-1], right[:-1])
        merits[np.minimum(left[-1], right[-1]) < least_real] = -np.inf
        if is_barred is not None:
            # A test that only parts gaps from values is no cut.
            known = histogram[-1].take(orders) * (orders % BINS != GAP)
            is_cut = (known.cumsum(axis=1) > 0) & (
                known.cumsum(axis=1) < known.sum(axis=1)[:, None]
            )
            merits[is_cut & is_barred(orders[:, 0] // BINS, left[:-1], right[:-1])] = -np.inf
        best = merits.max(axis=1)
        tests: dict[int, Test] = {}
        for place in np.argsort(-best, kind="stable"):
            if len(tests) == count or best[place] == -np.inf:
                break
            column = int(orders[place, 0]) // BINS
            goes_left = np.zeros(BINS, bool)
            goes_left[orders[place, : merits[place].argmax() + 1] % BINS] = True
            tests.setdefault(column, Test(column, goes_left))
        return list(tests.values())


def _edges(column: Floats, cuts: Floats) -> Floats:
    """The top of each bin but the last, halfway between two real values."""
    values, repeats = np.unique(column[~np.isnan(column)], return_counts=True)
    below = np.arange(len(values) - 1)
    if len(values) > GAP:
        # Half by rows and half by distinct values, so that a common value leaves bins for the rest.
        passed = np.cumsum(repeats / repeats.sum() + 1 / len(values))[:-1] / 2
        chosen = np.searchsorted(values, cuts[:CHOSEN_EDGES], "right") - 1
        count = GAP - len(chosen)
        even = np.searchsorted(passed, np.arange(1, count) / count)
        below = np.unique(np.clip(np.concatenate([chosen, even]), 0, len(passed) - 1))
    finite = np.nan_to_num(values)
    middles = finite[below] / 2 + finite[below + 1] / 2
    return np.where(middles < values[below + 1], middles, values[below])
