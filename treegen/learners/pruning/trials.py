"""How a tree's nested subtrees do on rows that it never saw."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.learners.pruning.cost_complexity import Path
from treegen.learners.pruning.losses import Losses, losses_on
from treegen.learners.smoothing import smoothed_values
from treegen.learners.weighting import Tilt
from treegen.measures import estimates
from treegen.model.decision import Decision
from treegen.model.parts import Estimate


class Trial(NamedTuple):
    """One tilted tree, tried on some tilted rows at each of some prices."""

    path: Path
    prices: Floats
    losses: Losses  # per price
    weight: float  # of the rows
    reached: Floats | None  # nodes by classes: the weight of the rows that get there
    rows: Dataset | None = None  # with their real weights, if the finished tree will be scored

    @classmethod
    def of(cls, path: Path, rows: Dataset, prices: Floats) -> "Trial":
        by_node, reached = losses_on(path.tree, rows)
        weight = len(rows) if rows.weights is None else float(rows.weights.sum())
        return cls(path, prices, path.losses(by_node, prices), weight, reached)


class Verdict(NamedTuple):
    """Trials at the same prices."""

    method: str
    rows: Dataset  # those of all the trials, with their real weights
    trials: list[Trial]

    @property
    def mean_losses(self) -> Losses:
        totals = np.sum([trial.losses for trial in self.trials], axis=0)
        return Losses(*totals / sum(trial.weight for trial in self.trials))

    def estimate(
        self, place: int, decision: Decision, tilt: Tilt, smooths: bool, labels: Ints | None
    ) -> Estimate:
        """The figures of the subtrees at one of the prices, had they been finished as models.

        `labels`, if given, are those of all their leaves, in place of the decision's.
        """
        target = self.rows.target
        if not target.classes:
            error = max(float(self.mean_losses.errors[place]), 0.0)
            return estimates.from_squared_error(self.method, self.rows, error)
        # The subtrees are laid end to end and worked on as one, which is several times quicker.
        parts, start = [], 0
        for path, prices, _, _, reached, _ in self.trials:
            assert reached is not None
            tree, (nodes, is_leaf) = path.tree, path.nodes_at(prices[place])
            parent = start + np.searchsorted(nodes, tree.parent[nodes])
            parts.append((parent, is_leaf, tree.value[nodes], tree.weight[nodes], reached[nodes]))
            start += len(nodes)
        parent, is_leaf, values, weight, counts = map(np.concatenate, zip(*parts, strict=True))
        values = tilt.real(values)
        if tree.counts is not None:  # the own probabilities of a finished tree, the only one tried
            values = tree.counts[nodes]
        elif smooths:
            weight = np.where(weight > 0, values.sum(axis=1), 0.0)
            values = smoothed_values(parent, values, weight, decision)
        shares = values[is_leaf] / values[is_leaf].sum(axis=1, keepdims=True)
        if labels is None:
            labels = decision.choice(len(target.classes))(shares)
        counts = tilt.real(counts[is_leaf])
        folds = np.repeat(np.arange(len(parts)), [len(part[0]) for part in parts])[is_leaf]
        rows = len(self.rows)
        return estimates.from_leaves(self.method, target, rows, counts, shares, labels, folds)


Judge = Callable[[Path], Verdict]
