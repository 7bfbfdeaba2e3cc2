"""The held-out figures that a model keeps, from whichever form a learner has them in."""

import math
from dataclasses import replace

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.measures.quality import Quality, heavy_rows, measure, ranking_of, rarer_of_two
from treegen.measures.ranking import Ranking
from treegen.model.model import Model
from treegen.model.parts import Estimate
from treegen.schema import Target

KEPT_LEVELS = 20  # enough to draw a curve, and two to each band of a gains table


def from_rows(
    method: str, truth: Dataset, outputs: Floats, predicted: Ints | None, folds: Ints | None = None
) -> Estimate:
    """From each row's held-out outputs and class. Only `truth`'s answers and weights are read."""
    # Of two classes, either one's ranking gives the other's.
    ranking = ranking_of(truth, outputs, 1 if len(truth.target.classes) == 2 else None)
    quality = measure(truth, outputs, predicted, folds)
    return from_quality(replace(quality, method=method, ranking=ranking))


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
    truth, leaf = heavy_rows(target, counts)
    folds = None if folds is None else folds[leaf]
    return replace(from_rows(method, truth, outputs[leaf], labels[leaf], folds), rows=rows)


def from_squared_error(method: str, truth: Dataset, mean_squared_error: float) -> Estimate:
    """For amounts, from the mean squared error on the rows of `truth`."""
    guess = np.full((len(truth), 1), np.average(truth.answers, weights=truth.weights))
    baseline = measure(truth, guess, None).baseline
    r2 = 1 - mean_squared_error / baseline**2 if baseline else None
    return Estimate(method, "rmse", math.sqrt(mean_squared_error), baseline, len(truth), r2=r2)


def from_quality(quality: Quality) -> Estimate:
    kept = quality.ranking.coarsened(KEPT_LEVELS) if quality.ranking else None
    levels = kept.levels.tolist() if kept and kept.is_finite else []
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
        ks=_if_defined(_short(quality.ks)),
        brier=_if_defined(_short(quality.brier)),
        levels=tuple(tuple(map(_short, level)) for level in levels),
        ranked=kept.positive if kept else None,
    )


def ranking_in(estimate: Estimate, model: Model) -> Ranking | None:
    """The held-out levels, for the model's class of interest or the rarer of two."""
    if not estimate.levels:
        return None
    ranking = Ranking(estimate.ranked, *np.array(estimate.levels, float).T)
    wanted = model.decision.positive
    if len(model.classes) != 2 or ranking.positive is None:
        return ranking if ranking.positive == wanted else None
    if wanted is None:
        share = float(np.average(ranking.actual, weights=ranking.weight))
        wanted = rarer_of_two(np.roll([share, 1 - share], ranking.positive))
    return ranking if ranking.positive == wanted else ranking.of_other_class()


def _short(figure: float) -> float:
    """Without the last digits, which depend on the order of a sum and only lengthen the file."""
    return float(f"{figure:.9g}")


def _if_defined(figure: float) -> float | None:
    return figure if math.isfinite(figure) else None
