"""Isotonic regression on a partial order: the least change that puts some figures in order.

An approximate solution shows which figures belong together. Those are pooled, and then any that
are still out of order, so that the result is exactly in order however rough that solution was.
"""

import numpy as np

from treegen.base.errors import OptionError
from treegen.dataset import Flags, Floats, Ints

ROUNDS = 400  # of the approximation


def in_order(figures: Floats, weights: Floats, lesser: Ints, greater: Ints) -> Floats:
    """The figures, with none at `lesser` above its pair. One of infinite weight stays as it is."""
    pools = _Pools(figures, weights)
    tight = _are_tight(figures, weights, lesser, greater)
    for pair in zip(lesser[tight].tolist(), greater[tight].tolist(), strict=True):
        pools.join(*pair)
    while True:
        figures = pools.figures()
        excess = figures[lesser] - figures[greater]
        wrong = np.flatnonzero(excess > 0)
        if not len(wrong):
            return figures
        for pair in wrong[np.argsort(-excess[wrong], kind="stable")].tolist():
            high, low = int(lesser[pair]), int(greater[pair])
            if pools.mean(high) > pools.mean(low) and not pools.join(high, low):
                raise OptionError("The amounts in start go against monotone. Change one of them.")


def _are_tight(figures: Floats, weights: Floats, lesser: Ints, greater: Ints) -> Flags:
    """The pairs that press on each other in the best solution, by Nesterov's method on the dual."""
    size = len(figures)
    give = (np.bincount(lesser, minlength=size) + np.bincount(greater, minlength=size)) / weights
    both = give[lesser] + give[greater]
    stride = 1 / np.where(both > 0, both, np.inf)
    pressure = before = np.zeros(len(lesser))
    for turn in range(ROUNDS):
        ahead = pressure + turn / (turn + 3) * (pressure - before)
        pushed = np.bincount(greater, ahead, size) - np.bincount(lesser, ahead, size)
        moved = figures + pushed / weights
        before, pressure = (
            pressure,
            np.maximum(ahead + stride * (moved[lesser] - moved[greater]), 0),
        )
    return pressure > 0


class _Pools:
    """Disjoint sets, each with its weighted mean."""

    def __init__(self, figures: Floats, weights: Floats) -> None:
        self._means, self._weights = figures.tolist(), weights.tolist()
        self._leader = list(range(len(figures)))

    def mean(self, member: int) -> float:
        return self._means[self._pool_of(member)]

    def figures(self) -> Floats:
        return np.array([self.mean(member) for member in range(len(self._leader))])

    def join(self, first: int, second: int) -> bool:
        """Whether they are now one pool, which two of infinite weight cannot be."""
        means, weights = self._means, self._weights
        light, heavy = sorted(map(self._pool_of, (first, second)), key=weights.__getitem__)
        if light != heavy and weights[light] < np.inf:
            weights[heavy] += weights[light]
            means[heavy] += (means[light] - means[heavy]) * weights[light] / weights[heavy]
            self._leader[light] = heavy
        return self._pool_of(light) == heavy

    def _pool_of(self, member: int) -> int:
        while self._leader[member] != member:  # the lighter joins the heavier, so paths are short
            member = self._leader[member]
        return member
