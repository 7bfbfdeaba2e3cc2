"""What each node of a tree would lose as a leaf, on its training rows or on others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.learners.kernels.upward import add_up
from treegen.model.routing import Router
from treegen.model.tree import Tree


class Losses(NamedTuple):
    """Weighted sums per node. For regression, both are the squared error."""

    errors: Floats
    squares: Floats  # the Brier score, which on training rows is the Gini impurity


def subtree_sums(tree: Tree, amounts: Floats) -> Floats:
    """For each node, the sum of `amounts` over the leaves at or under it."""
    sums = np.zeros((len(tree), amounts.size // len(tree)))
    sums[tree.leaves] = amounts.reshape(sums.shape)[tree.leaves]
    add_up(tree.parent, sums, steps=sums.size / 4)
    return sums.reshape(amounts.shape)


def training_losses(tree: Tree, classifies: bool) -> Losses:
    if not classifies:
        return Losses(tree.variance * tree.weight, tree.variance * tree.weight)
    shares = _proportions(tree)
    purity = np.einsum("ij,ij->i", shares, shares)
    return Losses(tree.weight * (1 - shares.max(axis=1)), tree.weight * (1 - purity))


def losses_on(tree: Tree, data: Dataset) -> Losses:
    """The losses on other rows. A label that the tree does not know is always an error."""
    leaves = leaves_reached(tree, data)
    weights = np.ones(len(data)) if data.weights is None else data.weights
    if not data.target.classes:
        centre = tree.value[0, 0]  # sums of squares about zero would cancel badly
        sums = [
            np.bincount(leaves, weights * (data.answers - centre) ** p, len(tree)) for p in range(3)
        ]
        weight, total, squares = subtree_sums(tree, np.column_stack(sums)).T
        means = tree.value[:, 0] - centre
        squares = np.maximum(squares - 2 * means * total + means * means * weight, 0)
        return Losses(squares, squares)
    width = len(data.target.classes) + 1
    counts = np.bincount(leaves * np.int64(width) + data.answers + 1, weights, len(tree) * width)
    counts = subtree_sums(tree, counts.reshape(-1, width))
    weight, known, shares = counts @ np.ones(width), counts[:, 1:], _proportions(tree)
    errors = weight - known[np.arange(len(tree)), shares.argmax(axis=1)]
    return Losses(
        errors, weight + np.einsum("ij,ij->i", shares, weight[:, None] * shares - 2 * known)
    )


def leaves_reached(tree: Tree, data: Dataset) -> Ints:
    return Router([tree], data.features).leaves(data.values, threaded=False)[0]


def with_rows_counted(tree: Tree, data: Dataset) -> Tree:
    """The tree with `rows` set to how many of these rows really reach each node."""
    counts = np.bincount(leaves_reached(tree, data), minlength=len(tree))
    return replace(tree, rows=subtree_sums(tree, counts.astype(float)).astype(np.int64))


def _proportions(tree: Tree) -> Floats:
    return tree.value / (tree.value @ np.ones(tree.value.shape[1]))[:, None]
