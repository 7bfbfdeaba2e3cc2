"""A table as the search sees it: every column a number, or a category with few values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.schema import Feature

FOLDS = 10
MOST_RATINGS = 3  # of one column, when there are several classes
PRIOR_ROWS = 10.0  # of the overall mean, added to each category
# A category is rated once its rows hold this much signal for their noise, within these limits.
LEAST_SIGNAL, TRUSTED_ROWS = 0.5, (2, 20)


class Column(NamedTuple):
    """The best subset of many categories fits noise. So each category gets a rating, its shrunken
    mean of the target, and the search cuts those as it would any number."""

    feature: int  # its place in the dataset
    ratings: Floats | None = None  # for each category, then for a gap; 0 is the overall mean


def searchable(rows: Dataset, targets: Floats, few: int) -> tuple[Dataset, list[Column]]:
    """The table with `targets` as its answers, and columns of over `few` categories rated.

    A row's own rating comes from other rows, so that a column gains only what will hold on new
    ones. The rows must be in a random order.
    """
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    trends = _main_trends(targets, weights)
    folds = np.arange(len(rows)) % FOLDS
    features: list[Feature] = []
    columns, values = [], []
    for place, feature in enumerate(rows.features):
        own, count = rows.values[:, place], len(feature.categories)
        if count <= few:
            features.append(replace(feature, name=str(len(features))))
            columns.append(Column(place))
            values.append(own)
            continue
        codes = np.where(own >= 0, own, count).astype(np.intp)
        for trend in trends:
            ratings, held_out = _ratings(codes, count + 1, trend, weights, folds)
            features.append(Feature(str(len(features)), "number"))
            columns.append(Column(place, ratings))
            values.append(held_out)
    answers = targets.argmax(axis=1).astype(np.int32) if rows.target.classes else targets[:, 0]
    table = Dataset(tuple(features), rows.target, np.array(values).T, answers, rows.weights)
    return table, columns


def _main_trends(targets: Floats, weights: Floats) -> Floats:
    """What to rate by, centred: the amount, one of two classes, or each of the commonest."""
    means = np.average(targets, axis=0, weights=weights)
    count = 1 if len(means) <= 2 else MOST_RATINGS
    return (targets - means).T[np.argsort(-means, kind="stable")[:count]]


def _ratings(
    codes: Ints, count: int, trend: Floats, weights: Floats, folds: Ints
) -> tuple[Floats, Floats]:
    """Each category's rating by all rows, and each row's by those outside its fold.

    One too rare to trust is rated 0, as an unseen one is. Its rating would only repeat its own
    rows' answers, and the leaves counted on those rows would then say nothing of new ones.
    """
    cells = folds * count + codes
    totals = np.bincount(cells, weights * trend, FOLDS * count).reshape(FOLDS, count)
    sizes = np.bincount(cells, weights, FOLDS * count).reshape(FOLDS, count)
    rows = np.bincount(cells, minlength=FOLDS * count).reshape(FOLDS, count)
    least = _rows_to_trust(codes, trend - trend.mean())

    def rated(total: Floats, size: Floats, rows: Ints) -> Floats:
        return np.where(rows >= least, total / (size + PRIOR_ROWS), 0.0)

    by_fold = totals, sizes, rows
    outside = rated(*(each.sum(axis=0) - each for each in by_fold))
    return rated(*(each.sum(axis=0) for each in by_fold)), outside[folds, codes]


def _rows_to_trust(codes: Ints, trend: Floats) -> float:
    """From an analysis of variance: how much more the categories differ than chance allows.

    Weights are left aside, since a heavy row is still one observation.
    """
    fewest, most = TRUSTED_ROWS
    total, size = np.bincount(codes, trend), np.bincount(codes)
    total, size = total[size > 0], size[size > 0]
    rows, groups = size.sum(), len(size)
    if not 1 < groups < rows:
        return most
    between = (total**2 / size).sum()
    noise = max((trend**2).sum() - between, 0.0) / (rows - groups)
    standard_error = np.sqrt(2 / (groups - 1) + 2 / (rows - groups))
    excess = between / (groups - 1) - noise * (1 + standard_error)
    signal = excess * (groups - 1) / (rows - (size**2).sum() / rows)
    return float(np.clip(LEAST_SIGNAL * noise / signal, fewest, most)) if signal > 0 else most
