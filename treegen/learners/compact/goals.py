"""What a leaf is worth, from the sums of its rows' tallies. The first axis runs over tallies."""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats

TINY = 1e-12
MOST_RANKINGS = 3


class Classes:
    """A row's tallies are its weight times the probability of each class."""

    def weight(self, sums: Floats) -> Floats:
        return np.maximum(sums.sum(axis=0), TINY)

    def purity(self, sums: Floats) -> Floats:
        """What a split should raise at once: the fall in Gini impurity, but for a constant."""
        return (sums * sums).sum(axis=0) / self.weight(sums)

    def rewards(self, sums: Floats) -> Floats:
        """What the leaf earns for one of each tally: its Brier score, and 1 for a right label."""
        shares = sums / max(sums.sum(), TINY)
        rewards = 2 * shares - shares @ shares
        rewards[shares.argmax()] += 1
        return rewards

    def rankings(self, sums: Floats, whole: Floats) -> Floats:
        """Ways to sort categories so that good subsets are runs. `whole` is the node's sums."""
        count = 1 if len(whole) <= 2 else MOST_RANKINGS
        commonest = np.argsort(-whole, kind="stable")[:count]
        return sums[commonest] / self.weight(sums)


class Amounts(NamedTuple):
    """A row's tallies are its weight, then its weight times each of some centred amounts."""

    ridge: float = TINY  # weight that pulls a leaf's means toward 0

    def weight(self, sums: Floats) -> Floats:
        return np.abs(sums[0]) + self.ridge  # a difference of histograms may round below 0

    def purity(self, sums: Floats) -> Floats:
        return (sums[1:] * sums[1:]).sum(axis=0) / self.weight(sums)

    def rewards(self, sums: Floats) -> Floats:
        means = sums[1:] / self.weight(sums)
        return np.concatenate([[-means @ means], 2 * means])

    def rankings(self, sums: Floats, whole: Floats) -> Floats:
        return sums[1 : 1 + MOST_RANKINGS] / self.weight(sums)


Goal = Classes | Amounts
