"""Random forests."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from treegen.base.progress import track
from treegen.dataset import Dataset, Floats, Ints
from treegen.jit.threads import each
from treegen.learners.decisions import meeting_share
from treegen.learners.learner import Sample
from treegen.learners.options import ForestOptions
from treegen.learners.pruning.losses import leaves_reached
from treegen.measures import estimates
from treegen.measures.operating_points import Groups, wanted_share
from treegen.model.ensemble import Ensemble
from treegen.model.model import Model
from treegen.model.parts import Estimate
from treegen.model.tree import Tree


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


def ensemble_for(dataset: Dataset, options: ForestOptions) -> Ensemble:
    return Ensemble("vote" if dataset.target.classes and options.voting == "majority" else "mean")


def learn_forest(
    model: Model,
    dataset: Dataset,
    options: ForestOptions,
    learn: Callable[[Sample, int], Tree],
    seed: int,
    threaded: bool,
) -> Model:
    """The model, which has no trees yet, with a forest and its out-of-bag score."""
    n_rows, n_classes = len(dataset), len(dataset.target.classes)
    order = dataset.settled_order()
    passed = None if dataset.weights is None else np.cumsum(dataset.weights[order])

    def draw(random: np.random.Generator) -> Ints:
        """As many places in `order` as there are rows, with chances that follow the weights."""
        if passed is None:
            return random.integers(n_rows, size=n_rows)
        return np.searchsorted(passed, np.sort(random.random(n_rows)) * passed[-1])

    def one_tree(number: int) -> tuple[Tree, Ints, Floats]:
        random = np.random.default_rng([seed, number])
        sample, unused = Sample.whole(dataset), np.arange(0)
        if options.bootstrap:
            draws = np.bincount(order[draw(random)], minlength=n_rows)
            rows, unused = np.flatnonzero(draws), np.flatnonzero(draws == 0)
            sample = Sample(rows, draws[rows].astype(float))
        tree = learn(sample, int(random.integers(2**31)))
        scores = replace(model, trees=(tree,)).node_scores()
        return tree, unused, scores.take(leaves_reached(tree, dataset.take(unused)), axis=0)

    trees, totals, turns = [], np.zeros((n_rows, max(n_classes, 1))), np.zeros(n_rows)
    grown = each(one_tree, range(options.n_trees), threaded)
    for tree, unused, scores in track(grown, "Growing the forest", options.n_trees):
        trees.append(tree)
        turns[unused] += 1
        totals[unused] = totals.take(unused, axis=0) + scores
    model = replace(model, trees=tuple(trees))
    if (share := wanted_share(model)) is not None:
        model = meeting_share(model, share, _scored_as_new(model, dataset, totals, turns))
    estimate = _out_of_bag(model, dataset, totals, turns)
    return replace(model, provenance=replace(model.provenance, estimate=estimate))


def _scored_as_new(model: Model, dataset: Dataset, totals: Floats, turns: Floats) -> Groups:
    """Each row as scored by the trees that never saw it, if any did not.

    The trees that saw a row are too sure of it, so its full score would misjudge new rows.
    """
    groups, own = Groups.of_dataset(model, dataset), totals[:, model.decision.positive]
    return replace(groups, scores=np.where(turns > 0, own / np.maximum(turns, 1), groups.scores))


def _out_of_bag(model: Model, dataset: Dataset, totals: Floats, turns: Floats) -> Estimate | None:
    """Quality on each row as scored by the trees that never saw it."""
    rows = np.flatnonzero(turns)
    if not len(rows):
        return None
    truth = replace(dataset, values=dataset.values[:, :0]).take(rows)
    outputs = totals[rows] / turns[rows, None]
    labels = model.decision.choice(len(model.classes))(outputs) if model.classes else None
    return estimates.from_rows("out-of-bag rows", truth, outputs, labels)
