"""Totals over the leaves under each node."""

import numpy as np

from treegen.dataset import Floats, Ints
from treegen.learners.kernels.upward import add_up
from treegen.model.tree import Tree


def subtree_sums(tree: Tree, amounts: Floats | Ints) -> Floats:
    """For each node, the sum of `amounts` over the leaves at or under it."""
    sums = np.zeros((len(tree), amounts.size // len(tree)))
    sums[tree.leaves] = amounts.reshape(sums.shape)[tree.leaves]
    add_up(tree.parent, sums, steps=sums.size / 4)
    return sums.reshape(amounts.shape)
