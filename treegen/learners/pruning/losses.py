"""What each node of a tree would lose as a leaf, on its training rows or on others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.learners.subtrees import subtree_sums
from treegen.model.decision import Decision
from treegen.model.routing import Router
from treegen.model.tree import Tree

SMOOTHING = 5.0  # rows of the overall class mix added to a leaf, so that a small one is less sure
RAREST = 10.0  # a class with fewer rows is weighted up no further


class Losses(NamedTuple):
    """Weighted sums per node. For regression, both are the squared error."""

    errors: Floats
    # Errors plus the Brier score with every class weighted equally. Errors alone cannot see
    # a split that finds a rare class without giving it a majority, and plain Brier barely does.
    blend: Floats


def training_losses(tree: Tree, classifies: bool) -> Losses:
    if classifies:
        return _class_losses(tree, _shares(tree.value) * tree.weight[:, None], 0)
    squares = tree.variance * tree.weight
    if not squares.any():  # an imported tree may not say, and then its leaves stand for its rows
        leaves = tree.leaves
        squares = _squared_errors(tree, leaves, tree.value[leaves, 0], tree.weight[leaves])
    return Losses(squares, squares)


def losses_on(tree: Tree, data: Dataset) -> tuple[Losses, Floats | None]:
    """The losses on other rows and, for classes, the weight of each that reaches each node."""
    leaves = leaves_reached(tree, data)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    if width := len(data.target.classes):
        cells = np.bincount(leaves * np.int64(width) + data.answers, weights, len(tree) * width)
        counts = subtree_sums(tree, cells.reshape(-1, width))
        return _class_losses(tree, counts, SMOOTHING), counts
    squares = _squared_errors(tree, leaves, data.answers, weights)
    return Losses(squares, squares), None


def _squared_errors(tree: Tree, leaves: Ints, answers: Floats, weights: Floats) -> Floats:
    centre = tree.value[0, 0]  # sums of squares about zero would cancel badly
    powers = (weights * (answers - centre) ** power for power in range(3))
    sums = np.column_stack([np.bincount(leaves, amounts, len(tree)) for amounts in powers])
    weight, total, squares = subtree_sums(tree, sums).T
    means = tree.value[:, 0] - centre
    return np.maximum(squares - 2 * means * total + means * means * weight, 0)


def _class_losses(tree: Tree, counts: Floats, smoothing: float) -> Losses:
    prior = _shares(tree.value[:1])[0]
    labels = Decision().choice(len(prior))(tree.value)  # any costs are in the tilted weights
    errors = np.einsum("ij->i", counts) - counts[np.arange(len(tree)), labels]
    balance = tree.weight[0] / len(prior) / np.maximum(prior * tree.weight[0], RAREST)
    shares, counts = _shares((tree.value + smoothing * prior) * balance), counts * balance
    weight = np.einsum("ij->i", counts)
    brier = weight + np.einsum("ij,ij->i", shares, weight[:, None] * shares - 2 * counts)
    return Losses(errors, errors + brier)


def leaves_reached(tree: Tree, data: Dataset) -> Ints:
    return Router([tree], data.features).leaves(data.values, threaded=False)[0]


def with_rows_counted(tree: Tree, data: Dataset) -> Tree:
    """The tree with `rows` set to how many of these rows really reach each node."""
    counts = np.bincount(leaves_reached(tree, data), minlength=len(tree))
    return replace(tree, rows=subtree_sums(tree, counts).astype(np.int64))


def _shares(weights: Floats) -> Floats:
    return weights / np.einsum("ij->i", weights)[:, None]
