"""How far each column moves a row of a rule list toward the class of interest.

A row is placed by the rules that it fails as well as by the one that it meets. Each rule that it
passes over is put down to the first of that rule's conditions that it does not meet.
"""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.model.outline import Outline
from treegen.model.rule_list import Rule, chain


class Step(NamedTuple):
    """One rule of the list."""

    conditions: tuple[Condition, ...]
    met: dict[int, float]  # by feature, the moves of a row that this rule decides
    passed: float  # the move of a row that goes on to the next rule


def counts_unmet_rules(model: Model) -> bool:
    """Whether a row's reasons depend on more than the rule that decides it."""
    return model.rules is not None and model.decision.positive is not None and bool(model.used)


def rule_shifts(model: Model) -> list[Floats]:
    """For each rule, conditions by classes: how far each moves each probability.

    A rule records the moves toward its own label. What that gains, the other classes lose, in
    proportion to how far each lies from its share of all rows.
    """
    tree, rules = model.trees[0], model.rules or ()
    if not model.classes:
        return [np.array(rule.shifts).reshape(-1, 1) for rule in rules]
    shares = tree.evidence / tree.evidence.sum(axis=1, keepdims=True)
    labels, found = model.node_labels(), []
    for leaf, rule in zip(tree.leaves, rules, strict=True):
        gaps, label = shares[leaf] - shares[0], labels[leaf]
        if len(gaps) > 2 and abs(gaps[label]) > 1e-9:
            parts = gaps / gaps[label]
        else:
            parts = np.where(np.arange(len(gaps)) == label, 1, -1 / max(len(gaps) - 1, 1))
        found.append(np.outer(rule.shifts, parts))
    return found


def steps(model: Model) -> list[Step]:
    positive, rates, found = model.decision.positive, _rates_left(model), []
    for place, (rule, shifts) in enumerate(zip(model.rules or (), rule_shifts(model), strict=True)):
        moves = shifts[:, positive].copy()
        moves[:1] -= rates[place] - rates[0]  # the first shift starts from the rate of all rows
        if rule.label == positive and len(moves):
            # A knock-out is certain of its class, so its tests are reasons whatever its rows say.
            parts = np.maximum(moves, 0) + 1 / len(moves)
            moves = (1 - rates[place]) * parts / parts.sum()
        met = dict(zip((test.feature for test in rule.conditions), moves.tolist(), strict=True))
        found.append(Step(rule.conditions, met, rates[place + 1] - rates[place]))
    return found


def _rates_left(model: Model) -> list[float]:
    """The rate of the class among the training rows that come to each rule, and past the last."""
    tree = model.trees[0]
    counts = tree.evidence[tree.leaves] * (tree.weight[tree.leaves] > 0)[:, None]
    rates: list[float] = []
    for left in counts[::-1].cumsum(axis=0)[::-1]:
        earlier = rates[-1] if rates else 0.0
        rates.append(float(left[model.decision.positive] / left.sum()) if left.any() else earlier)
    return [*rates, rates[-1]]


def first_unmet(model: Model, step: Step) -> tuple[Outline, list[int]]:
    """For exporters: a list to run on a row that fails a rule, and the feature at each leaf."""
    lengths = range(len(step.conditions) - 1, -1, -1)
    rules = [Rule(step.conditions[:length], (1.0,), 1, (0.0,) * length) for length in lengths]
    features = [step.conditions[length].feature for length in lengths]
    return Outline(chain(rules), model.features, rules), features


def list_moves(model: Model, values: Floats) -> Floats:
    """Rows by features. Exports add in this order too: the rule met, then those passed over."""
    places = np.searchsorted(model.trees[0].leaves, model.router.leaves(values)[0])
    moved, listed = np.zeros(values.shape), steps(model)
    for place, step in enumerate(listed):
        for feature, move in step.met.items():
            moved[places == place, feature] = move
    for place, step in enumerate(listed):
        rows = np.flatnonzero(places > place)
        for test in step.conditions:
            holds = test.holds(values[rows, test.feature])
            moved[rows[~holds], test.feature] += step.passed
            rows = rows[holds]
    return moved
