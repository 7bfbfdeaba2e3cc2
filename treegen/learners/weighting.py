"""Row weights and class weights, on the scale of rows."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats
from treegen.learners.decisions import costs_from
from treegen.model.decision import Decision
from treegen.model.tree import Tree

MOST_COUNTED = 2.0**53  # above this every double is whole, so being whole says nothing
LIGHTEST = 1e-99  # as a share of the heaviest, so that no product of weights rounds to zero


def on_scale_of_rows(dataset: Dataset) -> Dataset:
    """Pruners and C4.5 read weight as rows, so weights that are not counts get a mean of 1."""
    if dataset.weights is None or are_counts(dataset.weights):
        return dataset
    weights = _relative(dataset.weights)
    return replace(dataset, weights=weights / weights.mean())


def are_counts(weights: Floats) -> bool:
    return bool((weights == np.floor(weights)).all() and weights.max() <= MOST_COUNTED)


def decision_for(dataset: Dataset, class_weight: str | dict[Any, float] | None) -> Decision:
    """Class weights as the costs of a decision, of which the least is 1."""
    if class_weight is None:
        return Decision()
    totals = dataset.class_weights()
    return Decision(costs=costs_from("class_weight", class_weight, dataset.target, totals))


class Tilt(NamedTuple):
    """What each class's weight is multiplied by while a tree is grown and pruned.

    In a tilted node the heaviest class is the one that costs least to answer, so growers and
    pruners need not know of costs. No tilted figure may reach a model.
    """

    factors: Floats | None = None

    @classmethod
    def of(cls, decision: Decision, totals: Floats) -> "Tilt":
        """The decision's costs, scaled to leave the sum of these class totals as it is."""
        if not decision.leans:
            return cls()
        factors = _relative(np.array(decision.as_costs(len(totals))))
        return cls(factors * (totals.sum() / (factors * totals).sum()))

    @classmethod
    def for_rows(cls, decision: Decision, dataset: Dataset) -> "Tilt":
        return cls.of(decision, dataset.class_weights()) if decision.leans else cls()

    def weights(self, answers: np.ndarray, weights: Floats | None) -> Floats | None:
        if self.factors is None:
            return weights
        return self.factors[answers] * (1.0 if weights is None else weights)

    def rows(self, dataset: Dataset) -> Dataset:
        return replace(dataset, weights=self.weights(dataset.answers, dataset.weights))

    def tree(self, tree: Tree) -> Tree:
        return tree if self.factors is None else _with_value(tree, tree.value * self.factors)

    def undone(self, tree: Tree) -> Tree:
        return tree if self.factors is None else _with_value(tree, self.real(tree.value))

    def real(self, tilted: Floats) -> Floats:
        """Class weights as they were. Those that are whole but for rounding become whole."""
        if self.factors is None:
            return tilted
        counts = tilted / self.factors
        whole = np.round(counts)
        return np.where(np.abs(counts - whole) <= 1e-9 * counts, whole, counts)


def _with_value(tree: Tree, value: Floats) -> Tree:
    is_fallback = tree.weight == 0
    return replace(tree, value=value, weight=np.where(is_fallback, 0.0, value.sum(axis=1)))


def _relative(weights: Floats) -> Floats:
    return np.maximum(weights / weights.max(), LIGHTEST)
