"""Trees whose answer only rises, or only falls, with some columns.

The searches pass over a cut that goes the wrong way. That is not enough, as a leaf under one side
of a cut may still outdo one under the other. Such leaves are pooled, and share their mean.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treegen.dataset import Flags, Floats, Ints
from treegen.learners.decisions import place_of
from treegen.learners.smoothing import scale_for
from treegen.learners.steering.pooling import in_order
from treegen.learners.subtrees import subtree_sums
from treegen.model.boxes import Boxes
from treegen.model.model import Model
from treegen.model.tree import LEAF, Tree


class Slopes(NamedTuple):
    signs: dict[int, int]  # by a feature's place: 1 to rise with it, and -1 to fall
    positive: int = 0  # the class whose probability does so

    @classmethod
    def of(cls, model: Model) -> "Slopes":
        """Those that the model was asked to keep."""
        options = model.provenance.options
        asked = options.get("monotone") or {}
        signs = {at: asked[f.name] for at, f in enumerate(model.features) if f.name in asked}
        if not (signs and model.classes):
            return cls(signs)
        return cls(signs, place_of("monotone", options.get("monotone_class"), model.target))


NO_SLOPES = Slopes({})


def made_monotone(tree: Tree, model: Model) -> Tree:
    """A finished tree for the model, with its leaves pooled, less the tests that then idle."""
    pooled = with_leaves_pooled(tree, model)
    if pooled is tree:
        return tree
    leaves = pooled.leaves
    outputs = pooled.value[leaves]
    if model.classes:
        outputs = outputs / outputs.sum(axis=1, keepdims=True)
    # In preorder, the leaves under a node are a run. It idles if no answer changes within that.
    changes = np.append(0, np.cumsum((outputs[1:] != outputs[:-1]).any(axis=1)))
    first = np.searchsorted(leaves, np.arange(len(tree)))
    last = first + subtree_sums(tree, np.ones(len(tree))).astype(int) - 1
    idles = (changes[first] == changes[last]) & (tree.feature != LEAF)
    return _with_values(pooled, idles, pooled.value[leaves[first]], model).cut_at(idles)


def with_leaves_pooled(tree: Tree, model: Model, fixed: Flags | None = None) -> Tree:
    """The tree, or a rule list's chain, with monotone leaves. `fixed` nodes keep their amounts."""
    signs, positive = Slopes.of(model)
    if not signs or not np.isin(tree.feature, list(signs)).any():
        return tree
    lesser, greater = orderings(tree, model, signs)
    outputs = tree.value / tree.value.sum(axis=1, keepdims=True) if model.classes else tree.value
    figures = outputs[:, positive]
    if (figures[lesser] <= figures[greater]).all():
        return tree
    weights = np.maximum(tree.weight, 1e-9 * tree.weight[0])
    weights = weights if fixed is None else np.where(fixed, np.inf, weights)
    means = in_order(figures, weights, lesser, greater)
    is_leaf = tree.feature == LEAF
    if model.classes:
        values = _with_rates(outputs, means, positive, scale_for(tree.evidence))
        return _with_values(tree, is_leaf, values, model)
    return _with_values(tree, is_leaf, means[:, np.newaxis], model)


def orderings(tree: Tree, model: Model, signs: dict[int, int]) -> tuple[Ints, Ints]:
    """Pairs of leaves, of which the first may not answer more than the second."""
    boxes = Boxes(tree, model.features)
    rises = np.array([signs.get(place, 0) > 0 for place in boxes.places])
    wanted = np.isin(np.arange(len(model.features)), list(signs))
    pairs = [
        boxes.node[np.where(rises[column], [lower, upper], [upper, lower])]
        for lower, upper, column in boxes.steps(wanted)
    ]
    lesser, greater = np.hstack(pairs)
    return lesser, greater


def _with_rates(shares: Floats, rates: Floats, positive: int, scale: float) -> Floats:
    """Whole numbers that sum to `scale`, so that no division can round the rates out of order."""
    own, others = np.round(rates * scale), np.delete(shares, positive, axis=1)
    others[~others.any(axis=1)] = others[0]  # a leaf of one class takes the root's mix of the rest
    passed = np.cumsum(others, axis=1)
    passed = np.round(passed / passed[:, -1:] * (scale - own)[:, np.newaxis])
    return np.insert(np.diff(passed, axis=1, prepend=0), positive, own, axis=1)


def _with_values(tree: Tree, nodes: Flags, values: Floats, model: Model) -> Tree:
    """The tree with new answers at some nodes, and the evidence of training kept."""
    value = np.where(nodes[:, np.newaxis], values, tree.value)
    if model.classes:
        return replace(tree, value=value, counts=tree.evidence)
    return replace(tree, value=value, variance=tree.variance + np.square(value - tree.value)[:, 0])
