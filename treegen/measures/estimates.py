"""The held-out figures that a model keeps, from whichever form a learner has them in."""

import math
from dataclasses import replace

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.measures.quality import Quality, measure, measure_counts
from treegen.model.parts import Estimate
from treegen.schema import Target


def from_rows(method: str, truth: Dataset, outputs: Floats, predicted: Ints | None) -> Estimate:
    """From each row's held-out outputs and class. Only `truth`'s answers and weights are read."""
    return from_quality(replace(measure(truth, outputs, predicted), method=method))


def from_leaves(
    method: str,
    target: Target,
    rows: int,
    counts: Floats,
    outputs: Floats,
    labels: Ints,
    folds: Ints | None = None,
) -> Estimate:
    """From the held-out weight of each class at each leaf. `folds` gives each leaf's tree."""
    quality = measure_counts(target, counts, outputs, labels, folds)
    return from_quality(replace(quality, rows=rows, method=method))


def from_squared_error(method: str, truth: Dataset, mean_squared_error: float) -> Estimate:
    """For amounts, from the mean squared error on the rows of `truth`."""
    guess = np.full((len(truth), 1), np.average(truth.answers, weights=truth.weights))
    baseline = measure(truth, guess, None).baseline
    r2 = 1 - mean_squared_error / baseline**2 if baseline else None
    return Estimate(method, "rmse", math.sqrt(mean_squared_error), baseline, len(truth), r2=r2)


def from_quality(quality: Quality) -> Estimate:
    return Estimate(
        quality.method,
        quality.metric,
        quality.main_score,
        baseline=quality.baseline,
        rows=quality.rows,
        commonest=quality.commonest,
        auc=_if_defined(quality.auc),
        r2=_if_defined(quality.r2),
        recall=tuple(map(_if_defined, quality.recall.values())),
        precision=tuple(map(_if_defined, quality.precision.values())),
        given=tuple((quality.confusion.sum(axis=0) / (quality.confusion.sum() or 1)).tolist()),
    )


def _if_defined(figure: float) -> float | None:
    return figure if math.isfinite(figure) else None
