"""Random forests."""

import math
from collections.abc import Callable

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.learners.learner import Sample
from treegen.learners.options import ForestOptions
from treegen.learners.pruning.losses import leaves_reached
from treegen.model.ensemble import Ensemble
from treegen.model.model import Estimate
from treegen.model.tree import Tree
from treegen.progress import track
from treegen.threads import each


def features_per_split(wanted: str | float | None, dataset: Dataset) -> int:
    count = len(dataset.features)
    if isinstance(wanted, int):
        return min(wanted, count)
    if isinstance(wanted, float):
        return max(1, int(wanted * count))
    named = {
        None: math.sqrt(count) if dataset.target.classes else count / 3,
        "sqrt": math.sqrt(count),
        "log2": math.log2(count),
        "all": count,
    }
    return max(1, int(named[wanted]))


def learn_forest(
    dataset: Dataset,
    options: ForestOptions,
    learn: Callable[[Sample, int], Tree],
    seed: int,
    threaded: bool,
) -> tuple[tuple[Tree, ...], Ensemble, Estimate | None]:
    n_rows, n_classes = len(dataset), len(dataset.target.classes)
    votes = bool(n_classes) and options.voting == "majority"
    order = dataset.settled_order()
    passed = None if dataset.weights is None else np.cumsum(dataset.weights[order])

    def draw(random: np.random.Generator) -> Ints:
        """As many places in `order` as there are rows, with chances that follow the weights."""
        if passed is None:
            return random.integers(n_rows, size=n_rows)
        return np.searchsorted(passed, np.sort(random.random(n_rows)) * passed[-1])

    def one_tree(number: int) -> tuple[Tree, Ints, Ints]:
        random = np.random.default_rng([seed, number])
        sample, unused = Sample.whole(dataset), np.arange(0)
        if options.bootstrap:
            draws = np.bincount(order[draw(random)], minlength=n_rows)
            rows, unused = np.flatnonzero(draws), np.flatnonzero(draws == 0)
            sample = Sample(rows, draws[rows].astype(float))
        tree = learn(sample, int(random.integers(2**31)))
        return tree, unused, leaves_reached(tree, dataset.take(unused))

    trees, totals, turns = [], np.zeros((n_rows, max(n_classes, 1))), np.zeros(n_rows)
    grown = each(one_tree, range(options.n_trees), threaded)
    for tree, unused, leaves in track(grown, "Growing the forest, tree", options.n_trees):
        trees.append(tree)
        turns[unused] += 1
        if votes:
            totals[unused, tree.value.argmax(axis=1)[leaves]] += 1
        else:
            scale = tree.value.sum(axis=1, keepdims=True) if n_classes else 1
            totals[unused] += (tree.value / scale)[leaves]
    return tuple(trees), Ensemble("vote" if votes else "mean"), _out_of_bag(dataset, totals, turns)


def _out_of_bag(dataset: Dataset, totals: Floats, turns: Floats) -> Estimate | None:
    """Quality on each row as scored by the trees that never saw it."""
    rows = np.flatnonzero(turns)
    if not len(rows):
        return None
    answers = dataset.answers[rows]
    weights = None if dataset.weights is None else dataset.weights[rows]
    if dataset.target.classes:
        right = np.average(totals[rows].argmax(axis=1) == answers, weights=weights)
        return Estimate("out-of-bag rows", "accuracy", float(right))
    squares = np.average((totals[rows, 0] / turns[rows] - answers) ** 2, weights=weights)
    return Estimate("out-of-bag rows", "rmse", math.sqrt(squares))
