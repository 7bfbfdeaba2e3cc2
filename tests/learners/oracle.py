"""Slow, plain versions of the split search and the pruners, to check the quick ones against."""

from itertools import combinations

import numpy as np

from treegen.model.tree import LEAF


def impurity(answers, weights, criterion):
    """Weight times impurity."""
    total = weights.sum()
    if criterion == "squared_error":
        return (weights * (answers - np.average(answers, weights=weights)) ** 2).sum()
    shares = np.bincount(answers, weights) / total
    shares = shares[shares > 0]
    return total * (1 - (shares**2).sum() if criterion == "gini" else -shares @ np.log2(shares))


def gain(left, answers, weights, criterion):
    sides = (impurity(answers[side], weights[side], criterion) for side in (left, ~left))
    return impurity(answers, weights, criterion) - sum(sides)


def two_way_splits(column, ordered):
    """Every way to part the rows by this column, from the lowest cut up."""
    gaps, values = np.isnan(column), np.unique(column[~np.isnan(column)])
    if ordered:
        lefts = [column <= value for value in values]
    else:
        sizes = range(1, len(values) + 1)
        lefts = [np.isin(column, chosen) for n in sizes for chosen in combinations(values, n)]
    for left in lefts:
        yield left
        if gaps.any():
            yield left | gaps


def best_split(data, rows, criterion, least=1):
    """The gain, column and left rows of the first best split, or None."""
    answers = data.answers[rows]
    weights = np.ones(len(rows)) if data.weights is None else data.weights[rows]
    tie, best = 1e-9 * impurity(answers, weights, criterion), None
    for place, feature in enumerate(data.features):
        for left in two_way_splits(data.values[rows, place], feature.ordered):
            if min(left.sum(), (~left).sum()) >= least:
                found = gain(left, answers, weights, criterion)
                if best is None or found > best[0] + tie:
                    best = found, place, left
    return best


def nodes_with_rows(model, values):
    """Each node with its rows, and flags for those that take its first branch."""
    outline, stack = model.outline(), [(0, np.arange(len(values)))]
    while stack:
        node, rows = stack.pop()
        sides = [
            (branch.node, condition.holds(values[rows, condition.feature]))
            for branch in outline.branches(node)
            for condition in branch.conditions
        ]
        yield node, rows, sides[0][1] if sides else None
        stack += [(child, rows[taken]) for child, taken in sides]


def least_cost(tree, alpha, node=0):
    """The least error rate plus `alpha` per leaf of any subtree, and its fewest leaves."""
    as_leaf = (tree.weight[node] - tree.value[node].max()) / tree.weight[0] + alpha
    if tree.feature[node] == LEAF:
        return as_leaf, 1
    below = [least_cost(tree, alpha, child) for child in np.flatnonzero(tree.parent == node)]
    cost, leaves = map(sum, zip(*below, strict=True))
    return (as_leaf, 1) if as_leaf <= cost + 1e-12 else (cost, leaves)
