"""How many rows each rule decides and how well, in training and on fresh rows."""

from dataclasses import dataclass

import numpy as np

from treegen.dataset import Dataset, Flags, Floats
from treegen.model.model import Model
from treegen.model.routing import Router
from treegen.model.tree import Tree

Z = 1.959964  # for 95% intervals
FEW_ROWS = 10
# A fall on fresh rows is flagged only if it is beyond chance and at least this large.
LEAST_CONFIDENCE_FALL = 0.05
LEAST_ERROR_RATIO = 1.25


@dataclass(frozen=True, eq=False)
class Figures:
    """An entry per leaf, in rule order. NaN marks a figure that is unknown or has no meaning."""

    rows: Floats
    weight: Floats
    share: Floats
    mean: Floats  # confidence, which is the share that has the rule's label; or the target's mean
    low: Floats  # the interval of the confidence; in regression, of the error
    high: Floats
    lift: Floats  # confidence over the label's share of all the rows
    error: Floats  # the root of the mean squared error


def training_figures(model: Model, tree: int = 0) -> Figures:
    nodes = model.trees[tree]
    leaves = nodes.leaves
    weight, unknown = nodes.weight[leaves], np.full(len(leaves), np.nan)
    rows = nodes.rows[leaves].astype(float) if nodes.rows[0] else unknown
    if is_boosted(model):
        return Figures(rows, weight, _shares(rows, weight), *[unknown] * 5)
    if model.classes:
        return _class_figures(model, tree, rows, class_counts(nodes)[leaves], weight)
    error = np.where(weight > 0, np.sqrt(nodes.variance[leaves]), np.nan)
    mean = nodes.value[leaves, 0]
    return Figures(rows, weight, _shares(rows, weight), mean, unknown, unknown, unknown, error)


def class_counts(tree: Tree) -> Floats:
    """The training weight of each class at each node. A fallback for unseen values has none."""
    return tree.evidence * (tree.weight / tree.evidence.sum(axis=1))[:, None]


def fresh_figures(model: Model, values: Floats, fresh: Dataset | None, tree: int = 0) -> Figures:
    """The figures of rows that are encoded as `values`; `fresh` holds their answers."""
    nodes = model.trees[tree]
    reached = Router([nodes], model.features).leaves(values)[0]
    place, count = np.searchsorted(nodes.leaves, reached), len(nodes.leaves)
    rows, unknown = np.bincount(place, minlength=count).astype(float), np.full(count, np.nan)
    if fresh is None or is_boosted(model):
        return Figures(rows, rows, _shares(rows, rows), *[unknown] * 5)
    weights = np.ones(len(fresh)) if fresh.weights is None else fresh.weights
    weight = np.bincount(place, weights, count).astype(float)
    if model.classes:
        width = len(model.classes) + 1  # the last column takes labels that the model lacks
        cells = np.bincount(place * width + fresh.answers % width, weights, count * width)
        counts = cells.reshape(count, width) * np.append(_class_weights(model, tree), 1.0)
        return _class_figures(model, tree, rows, counts, weight)
    squares = np.square(fresh.answers - nodes.value[reached, 0])
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, second, fourth = (
            np.bincount(place, weights * terms, count) / weight
            for terms in (fresh.answers, squares, squares**2)
        )
        margin = Z * np.sqrt(np.maximum(fourth - second**2, 0) / (rows - 1))
    margin[rows < 2] = np.nan
    low, high = np.sqrt(np.maximum(second - margin, 0)), np.sqrt(second + margin)
    return Figures(rows, weight, _shares(rows, weight), mean, low, high, unknown, np.sqrt(second))


def is_boosted(model: Model) -> bool:
    return model.ensemble is not None and model.ensemble.combine == "sum"


def has_few_rows(training: Figures) -> Flags:
    """Rules that rest on few rows. Fallbacks for unseen values rest on their parent's."""
    return (training.rows < FEW_ROWS) & (training.weight > 0)


def does_worse(model: Model, training: Figures, fresh: Figures) -> Flags:
    """Rules whose fall is beyond the margins of both figures, combined as Newcombe does."""
    if model.classes:
        fall = training.mean - fresh.mean
        margins = np.nan_to_num(training.mean - training.low), fresh.high - fresh.mean
        return (fall > np.hypot(*margins)) & (fall >= LEAST_CONFIDENCE_FALL)
    rows = np.fmax(training.rows, 1)
    margins = Z * training.error / np.sqrt(2 * rows), fresh.error - fresh.low
    beyond_chance = fresh.error - training.error > np.hypot(*margins)
    return beyond_chance & (fresh.error >= training.error * LEAST_ERROR_RATIO)


def _class_figures(
    model: Model, tree: int, rows: Floats, counts: Floats, weight: Floats
) -> Figures:
    labels = model.node_labels(tree)[model.trees[tree].leaves]
    with np.errstate(invalid="ignore", divide="ignore"):
        right = counts[np.arange(len(counts)), labels] / counts.sum(axis=1)
        lift = right / (counts.sum(axis=0) / counts.sum())[labels]
        # Wilson's interval, which stays honest for few rows and for rules that are never wrong.
        centre = (right * rows + Z**2 / 2) / (rows + Z**2)
        margin = Z * np.sqrt(right * (1 - right) * rows + Z**2 / 4) / (rows + Z**2)
    low, high = (centre - margin).round(12) + 0.0, (centre + margin).round(12)  # exactly 0 and 1
    unknown = np.full(len(rows), np.nan)
    return Figures(rows, weight, _shares(rows, weight), right, low, high, lift, unknown)


def _shares(rows: Floats, weight: Floats) -> Floats:
    sizes = weight if np.isnan(rows[0]) else rows
    return sizes / (sizes.sum() or np.nan)


def _class_weights(model: Model, tree: int) -> Floats:
    """What a training row of each class weighed, so that fresh rows can be weighed alike.

    A model does not record this, but each leaf's class weights and its count of rows imply it.
    """
    nodes, alike = model.trees[tree], np.ones(len(model.classes))
    rows, weight = nodes.rows[nodes.leaves], nodes.weight[nodes.leaves]
    if model.ensemble or not rows.any() or np.allclose(rows, weight):
        return alike
    counts = model.node_outputs(tree)[nodes.leaves] * weight[:, None]
    rows_per_weight, _, rank, _ = np.linalg.lstsq(counts, rows)
    # Row weights can mimic class weights, so take the fit only if they were asked for, or if it
    # is exact on more leaves than it has unknowns.
    exact = np.allclose(counts @ rows_per_weight, rows) and np.count_nonzero(rows) > len(alike)
    expected = exact or "class_weight" in model.provenance.options
    solved = expected and rank == len(alike) and (rows_per_weight > 0).all()
    return 1 / rows_per_weight if solved else alike
