"""Learning one tree: growing it, then pruning it."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.base.progress import track
from treegen.dataset import Dataset, Floats, Ints
from treegen.jit.threads import each
from treegen.learners.growing.grower import Grower
from treegen.learners.options import Pruner
from treegen.learners.pruning import classic
from treegen.learners.pruning.cost_complexity import Path, simplest_best
from treegen.learners.pruning.error_based import error_based, with_tidy_weights
from treegen.learners.pruning.losses import Losses, with_rows_counted
from treegen.model.model import Estimate, Subtree
from treegen.model.tree import Tree

# The mean held-out losses of a path's subtrees, and how they were found.
Judge = Callable[[Path], tuple[Losses, str]]


class Learned(NamedTuple):
    tree: Tree
    estimate: Estimate | None = None
    subtrees: tuple[Subtree, ...] = ()


class Sample(NamedTuple):
    """Some rows of a dataset, with weights of their own."""

    rows: Ints
    weights: Floats | None

    @classmethod
    def whole(cls, dataset: Dataset) -> "Sample":
        return cls(np.arange(len(dataset)), dataset.weights)

    def only(self, flags: np.ndarray) -> "Sample":
        return Sample(self.rows[flags], None if self.weights is None else self.weights[flags])

    def of(self, dataset: Dataset) -> Dataset:
        taken = dataset if len(self.rows) == len(dataset) else dataset.take(self.rows)
        return replace(taken, weights=self.weights)


def learn_tree(
    grower: Grower,
    options: Pruner,
    sample: Sample,
    validation: Dataset | None,
    seed: int,
    threaded: bool,
) -> Learned:
    dataset, shared_gaps = grower.dataset, grower.learner == "c45"
    if options.prune == "rep" and validation is None and len(sample.rows) > 1:
        held = sample.of(dataset).held_out(options.validation_share, seed)
        validation, sample = sample.only(held).of(dataset), sample.only(~held)
    tree = grower.grow(*sample, seed, threaded)
    if shared_gaps and options.prune != "ebp":
        tree = with_rows_counted(tree, sample.of(dataset))
    if validation is None:
        judge = cross_validation(grower, options, sample, seed, threaded)
    else:
        judge = validation_judge(validation)
    rows = sample.of(dataset) if options.prune == "ebp" else validation
    learned = prune_tree(tree, bool(dataset.target.classes), options, rows, judge, shared_gaps)
    return learned._replace(tree=with_tidy_weights(learned.tree)) if shared_gaps else learned


def prune_tree(
    tree: Tree,
    classifies: bool,
    options: Pruner,
    rows: Dataset | None,
    judge: Judge | None,
    shared_gaps: bool,
) -> Learned:
    """`rows` are for ebp to send down again, or for rep to count errors on."""
    match options.prune:
        case "cv" | "ccp":
            return _by_cost_complexity(tree, classifies, options, judge)
        case "ebp":
            tree = error_based(tree, rows, options.confidence, shared_gaps)
        case "rep" if rows is not None:
            tree = classic.reduced_error(tree, rows)
        case "pep":
            tree = classic.pessimistic_error(tree)
        case "mep":
            tree = classic.minimum_error(tree)
        case "entropy":
            tree = classic.merge_by_entropy(tree, options.entropy_threshold)
    return Learned(tree)


def _by_cost_complexity(
    tree: Tree, classifies: bool, options: Pruner, judge: Judge | None
) -> Learned:
    by_errors = options.prune == "ccp"
    path = Path(tree, classifies, by_errors)
    alpha, errors, estimate = options.alpha or 0.0, None, None
    if options.alpha is None and judge is not None:
        (errors, blend, plain), method = judge(path)
        best = simplest_best(errors if by_errors else blend)
        alpha, error = path.prices[best], max(float(plain[best]), 0.0)
        measure = ("accuracy", max(1 - error, 0.0)) if classifies else ("rmse", error**0.5)
        estimate = Estimate(method, *measure)
    return Learned(path.at(alpha), estimate, path.steps(alpha, errors) if by_errors else ())


def validation_judge(validation: Dataset) -> Judge:
    def judge(path: Path) -> tuple[Losses, str]:
        losses = path.losses(validation, path.typical_prices)
        return _mean([losses], validation), "the validation rows"

    return judge


def cross_validation(
    grower: Grower, options: Pruner, sample: Sample, seed: int, threaded: bool
) -> Judge | None:
    dataset, n_folds = grower.dataset, min(options.cv_folds, len(sample.rows))

    def judge(whole: Path) -> tuple[Losses, str]:
        data, prices = sample.of(dataset), whole.typical_prices
        folds = data.folds(n_folds, seed)

        def try_fold(fold: int) -> Losses:
            tree = grower.grow(*sample.only(folds != fold), seed + fold + 1, threaded=False)
            path = Path(tree, bool(dataset.target.classes), options.prune == "ccp")
            return path.losses(data.take(folds == fold), prices)

        tried = each(try_fold, range(n_folds), threaded and grower.expect(n_folds))
        losses = list(track(tried, "Cross-validating, fold", n_folds) if threaded else tried)
        return _mean(losses, data), f"{n_folds}-fold cross-validation"

    return judge if n_folds > 1 else None


def _mean(losses: list[Losses], data: Dataset) -> Losses:
    weight = len(data) if data.weights is None else data.weights.sum()
    return Losses(*np.sum(losses, axis=0) / weight)
