"""How fresh rows differ from the training rows."""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.measures.rule_figures import Figures
from treegen.model.model import Model
from treegen.schema import UNSEEN

# The usual bands of the population stability index.
MODERATE, LARGE = 0.1, 0.25
MOST_GROUPS = 20
NOTABLE_CHANGE = 0.05  # in the share of a column that is missing or unseen


class Stability(NamedTuple):
    by_rule: Floats  # each rule's own term
    total: float  # over the rules or, if `pooled`, over groups of neighbouring ones
    by_chance: float  # about what sampling alone gives
    pooled: bool

    @property
    def verdict(self) -> str:
        excess = self.total - self.by_chance
        return "little" if excess < MODERATE else "moderate" if excess < LARGE else "large"


class ColumnDrift(NamedTuple):
    name: str
    missing_before: float  # NaN if the model does not say
    missing: float
    unseen: float  # NaN for a column that is not a category

    @property
    def change(self) -> float:
        return float(np.nansum([abs(self.missing - self.missing_before), self.unseen]))

    @property
    def is_notable(self) -> bool:
        return self.change >= NOTABLE_CHANGE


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
    by_chance = (np.count_nonzero(groups[0]) - 1) * (1 / sizes).sum()
    total = _terms(groups, sizes).sum()
    return Stability(_terms(shares, sizes), float(total), float(by_chance), bool(pooled))


def _terms(shares: Floats, sizes: Floats) -> Floats:
    # A rule that took no rows counts as taking half of one, or its term would be infinite.
    floors = np.minimum(0.5 / sizes[:, None], shares.max(axis=0))
    before, after = np.where(shares > 0, shares, floors)
    return (after - before) * np.log(
        np.divide(after, before, np.ones(len(after)), where=before > 0)
    )


def column_drift(model: Model, values: Floats) -> list[ColumnDrift]:
    """Missing and unseen rates of the columns that the model tests."""
    trained, found = model.provenance.rows, []
    for place in model.used:
        feature, column = model.features[place], values[:, place]
        before = (
            feature.n_missing / trained if trained and feature.n_missing is not None else np.nan
        )
        unseen = np.nan if feature.ordered else float(np.mean(column == UNSEEN))
        found.append(ColumnDrift(feature.name, before, float(np.isnan(column).mean()), unseen))
    return found
