"""A table as the search sees it: every column a number, or a category with few values."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.schema import Feature

FOLDS = 10
MOST_RATINGS = 3  # of one column, when there are several classes
PRIOR_ROWS = 10.0  # of the overall mean, added to each category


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
    """Each category's rating by all rows, and each row's by those outside its fold."""
    cells = folds * count + codes
    totals = np.bincount(cells, weights * trend, FOLDS * count).reshape(FOLDS, count)
    sizes = np.bincount(cells, weights, FOLDS * count).reshape(FOLDS, count)
    total, size = totals.sum(axis=0), sizes.sum(axis=0) + PRIOR_ROWS
    return total / size, ((total - totals) / (size - sizes))[folds, codes]
