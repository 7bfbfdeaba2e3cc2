"""The pruners that compare each node, as a leaf, with the subtree under it."""

import numpy as np

from treegen.dataset import Dataset, Flags, Floats
from treegen.learners.kernels.upward import collapse
from treegen.learners.pruning.losses import losses_on, training_losses
from treegen.learners.subtrees import subtree_sums
from treegen.model.tree import LEAF, Tree

ROUNDING = 1e-9


def reduced_error(tree: Tree, validation: Dataset) -> Tree:
    """Quinlan's REP: keep a subtree only if it errs less than a leaf on the validation rows."""
    (errors, _), _ = losses_on(tree, validation)
    return tree.cut_at(no_worse_as_leaves(tree, errors, ROUNDING * errors))


def pessimistic_error(tree: Tree) -> Tree:
    """Quinlan's PEP: with half an error added per leaf, a subtree must win by a standard error.

    It works from the top down, so each node faces its whole, unpruned subtree.
    """
    as_leaf = training_losses(tree, True).errors + 0.5 * (tree.weight > 0)
    as_is = subtree_sums(tree, as_leaf)
    variance = as_is * np.maximum(tree.weight - as_is, 0) / np.maximum(tree.weight, ROUNDING)
    return tree.cut_at(as_leaf <= as_is + np.sqrt(variance) + ROUNDING)


def minimum_error(tree: Tree) -> Tree:
    """Niblett and Bratko's MEP: a leaf's error rate is (errors + k - 1) / (rows + k)."""
    k = tree.value.shape[1]
    expected = tree.weight * (training_losses(tree, True).errors + k - 1) / (tree.weight + k)
    return tree.cut_at(no_worse_as_leaves(tree, expected, ROUNDING))


def merge_by_entropy(tree: Tree, threshold: float) -> Tree:
    """Merge sibling leaves, again and again, while entropy rises by less than `threshold` bits."""
    shares = tree.value / tree.value.sum(axis=1, keepdims=True)
    bits = -tree.weight * (shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    slack = (threshold - ROUNDING) * tree.weight
    return tree.cut_at(no_worse_as_leaves(tree, bits, slack, twigs_only=True))


def no_worse_as_leaves(
    tree: Tree, cost: Floats, slack: Floats | float, twigs_only: bool = False
) -> Flags:
    is_leaf = tree.feature == LEAF
    below = np.zeros(len(tree))
    collapse(tree.parent, cost + below, slack + below, twigs_only, below, is_leaf, steps=len(tree))
    return is_leaf
