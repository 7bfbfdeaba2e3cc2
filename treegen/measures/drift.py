"""How fresh rows spread over the rules, against how the training rows did."""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.measures.rule_figures import Figures

# The usual bands of the population stability index.
MODERATE, LARGE = 0.1, 0.25
MOST_GROUPS = 20
SELDOM = 2.576  # standard errors that chance exceeds one time in 200


class Stability(NamedTuple):
    by_rule: Floats  # each rule's own term
    total: float  # over the rules or, if `pooled`, over groups of neighbouring ones
    by_chance: float  # about what sampling alone gives
    most_by_chance: float
    pooled: bool

    @property
    def verdict(self) -> str:
        if self.total <= self.most_by_chance:
            return "little"
        excess = self.total - self.by_chance
        return "little" if excess < MODERATE else "moderate" if excess < LARGE else "large"


def stability(training: Figures, fresh: Figures) -> Stability | None:
    """The population stability index over rules; None if the training shares are unknown."""
    if np.isnan(training.share).any() or not fresh.rows.any():
        return None
    sizes = np.array([np.nansum(training.rows) or training.weight.sum(), fresh.rows.sum()])
    shares = np.array([training.share, fresh.share])
    groups, pooled = shares, np.count_nonzero(training.share) > MOST_GROUPS
    if pooled:  # over many small rules, chance would drown any real change
        middles = np.cumsum(training.share) - training.share / 2
        group = np.minimum(middles * MOST_GROUPS, MOST_GROUPS - 1).astype(int)
        groups = np.array([np.bincount(group, share) for share in shares])
    freedom = max(int(np.count_nonzero(groups[0])) - 1, 0)
    noise, total = float((1 / sizes).sum()), float(_terms(groups, sizes).sum())
    most = _seldom_exceeded(max(freedom, 1)) * noise
    return Stability(_terms(shares, sizes), total, freedom * noise, most, bool(pooled))


def _seldom_exceeded(freedom: int) -> float:
    """A high quantile of chi-squared, by Wilson and Hilferty's cube root."""
    variance = 2 / (9 * freedom)
    return float(freedom * (1 - variance + SELDOM * variance**0.5) ** 3)


def _terms(shares: Floats, sizes: Floats) -> Floats:
    # A rule that took no rows counts as taking half of one, or its term would be infinite.
    floors = np.minimum(0.5 / sizes[:, None], shares.max(axis=0))
    before, after = np.where(shares > 0, shares, floors)
    return (after - before) * np.log(
        np.divide(after, before, np.ones(len(after)), where=before > 0)
    )
