"""Probabilities that are less sure than a leaf's own rows, which were chosen for agreeing."""

import math
from dataclasses import replace

import numpy as np

from treegen.dataset import Floats, Ints
from treegen.learners.kernels.upward import blend_down
from treegen.model.decision import Decision
from treegen.model.tree import Tree

CHANCE = 8.0  # about the chi-squared that a search for the best split finds in pure noise
MOST_BORROWED = 30.0  # rows that ancestors can count for, so that a large leaf keeps its rate
DIGITS = (4, 12)  # the decimal places of a probability: usually, and for the rarest of classes


def smoothed(tree: Tree, decision: Decision) -> Tree:
    """A tree of real counts, with each node's probabilities drawn toward its ancestors'."""
    if len(tree) == 1:
        return tree
    value = smoothed_values(np.maximum(tree.parent, 0), tree.value, tree.weight, decision)
    return replace(tree, value=value, counts=tree.value)


def smoothed_values(parent: Ints, counts: Floats, weight: Floats, decision: Decision) -> Floats:
    """For nodes in preorder, of one tree or several. A root is its own parent.

    A node is trusted as far as the split that made it stands out from chance, and a little less
    if it is small. Its label stays that of its own rows.
    """
    shares = _shares(counts)
    offsets = np.square(shares - shares[parent]).sum(axis=1)
    gain = np.bincount(parent, weight * offsets, len(parent))
    impurity = 1 - np.square(shares).sum(axis=1)
    chi_squared = (gain / np.maximum(impurity, 1e-12))[parent]
    trust = chi_squared / (chi_squared + CHANCE) * weight / (weight + 1)
    trust = np.maximum(trust, weight / (weight + MOST_BORROWED))
    blend_down(parent.astype(np.int32), trust, shares, steps=shares.size)
    return short_values(shares, counts, decision)


def short_values(shares: Floats, counts: Floats, decision: Decision) -> Floats:
    """Each row of shares as whole numbers that sum to a power of ten, so that it prints short.

    Where that would change the label that `counts` give, the row is moved back toward them.
    """
    choice, own = decision.choice(counts.shape[1]), _shares(counts)
    scale, labels, values = scale_for(counts), choice(own), counts.copy()
    for part in (0.0, 0.25, 0.5, 1.0):  # the last that keeps the label stands
        passed = np.round(np.cumsum(own + part * (shares - own), axis=1) * scale)
        rounded = np.diff(passed, axis=1, prepend=0)
        kept = choice(rounded / scale) == labels
        values[kept] = rounded[kept]
    return values


def scale_for(counts: Floats) -> float:
    """A power of ten that gives the overall share of the rarest class three digits."""
    totals = counts.max(axis=0)
    rarest = totals[totals > 0].min() / totals.sum()
    return 10.0 ** int(np.clip(2 - math.floor(math.log10(rarest)), *DIGITS))


def _shares(counts: Floats) -> Floats:
    return counts / counts.sum(axis=1, keepdims=True)
