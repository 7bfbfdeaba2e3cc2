"""Written rules with their evidence counted on a table."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.model.conditions import Condition
from treegen.model.routing import Router
from treegen.model.rule_list import Rule
from treegen.model.tree import Tree
from treegen.rulebook.flattening import Written

LEAST_SHIFT = 1e-6  # a test that a person chose is a reason, whatever the rows say of it


def counted_tree(tree: Tree, dataset: Dataset) -> Tree:
    """The tree with the figures of these rows. A node that none reaches repeats its parent's."""
    reached = Router([tree], dataset.features).leaves(dataset.values)[0]
    weights = _weights(dataset)
    rows = _summed(tree, np.bincount(reached, minlength=len(tree)))
    weight = _summed(tree, np.bincount(reached, weights, len(tree)))
    variance, divisor = np.zeros(len(tree)), np.where(weight > 0, weight, 1)
    if width := len(dataset.target.classes):
        cells = np.bincount(reached * np.int64(width) + dataset.answers, weights, len(tree) * width)
        value = _summed(tree, cells.reshape(-1, width))
    else:
        centre = np.average(dataset.answers, weights=weights)  # squares about zero cancel badly
        first, second = (
            _summed(tree, np.bincount(reached, weights * terms, len(tree))) / divisor
            for terms in (dataset.answers - centre, np.square(dataset.answers - centre))
        )
        value, variance = (centre + first)[:, None], np.maximum(second - first**2, 0)
        variance[variance < 1e-12 * second] = 0
    for node in np.flatnonzero(rows == 0):
        value[node] = value[tree.parent[node]]
    return replace(tree, value=value, weight=weight, rows=rows.astype(np.int64), variance=variance)


def with_amounts(tree: Tree, amounts: Sequence[float]) -> Tree:
    """A counted tree whose leaves give these amounts. Their spread is taken about them."""
    value, variance, leaves = tree.value.copy(), tree.variance.copy(), tree.leaves
    value[leaves, 0] = amounts
    off = value[leaves, 0] - tree.value[leaves, 0]
    is_moved = (tree.rows[leaves] > 0) & (np.abs(off) > 1e-12 * np.abs(tree.value).max())
    variance[leaves] += np.where(is_moved, np.square(off), 0)
    return replace(tree, value=value, variance=variance)


def counted_rules(rules: Sequence[Written], dataset: Dataset) -> tuple[Rule, ...]:
    """Rules in order, each with the rows that it decides. None may have an open outcome."""
    left, counted = np.arange(len(dataset)), []
    weights, n_classes = _weights(dataset), len(dataset.target.classes)
    totals = dataset.class_weights() if n_classes else np.empty(0)
    mean = np.average(dataset.answers, weights=weights)
    for rule in rules:
        assert rule.outcome is not None
        tests = tuple(rule.region.values())
        start = totals[int(rule.outcome)] / totals.sum() if n_classes else mean
        rows, shifts = _narrowed(left, tests, rule.outcome, float(start), dataset)
        answers, own = dataset.answers[rows], weights[rows]
        if n_classes:
            counts = np.bincount(answers, own, n_classes) if len(rows) else totals
            if not rule.has_figures or max(shifts, default=0) <= 0:
                shifts = tuple(max(shift, LEAST_SHIFT) for shift in shifts)
            counted.append(Rule(tests, tuple(counts.tolist()), len(rows), shifts))
        else:
            error = float((own * np.square(answers - rule.outcome)).sum() / (own.sum() or 1))
            sized = Rule(tests, (float(own.sum()),), len(rows), shifts)
            counted.append(replace(sized, amount=rule.outcome, variance=error))
        left = np.delete(left, np.searchsorted(left, rows))
    return tuple(counted)


def _narrowed(
    rows: Ints, tests: Sequence[Condition], outcome: float, level: float, dataset: Dataset
) -> tuple[Ints, tuple[float, ...]]:
    """The rows that pass, and how far each test in turn moves the outcome's share, or the mean."""
    shifts = []
    for test in tests:
        rows = rows[test.holds(dataset.values[rows, test.feature])]
        answers = dataset.answers[rows]
        figures = answers == outcome if dataset.target.classes else answers
        weights = None if dataset.weights is None else dataset.weights[rows]
        moved = float(np.average(figures, weights=weights)) if len(rows) else level
        shifts.append(moved - level)
        level = moved
    return rows, tuple(shifts)


def _weights(dataset: Dataset) -> Floats:
    return np.ones(len(dataset)) if dataset.weights is None else dataset.weights


def _summed(tree: Tree, at_leaves: Floats | Ints) -> Floats:
    sums = at_leaves.astype(float)
    for node, parent in zip(range(len(tree) - 1, 0, -1), tree.parent[:0:-1].tolist(), strict=True):
        sums[parent] += sums[node]
    return sums
