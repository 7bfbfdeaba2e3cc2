"""The most by which a probability differs between two trees or rule lists, on any possible row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.logic.common_ground import Restated
from treegen.logic.cubes import TooHard
from treegen.logic.equivalence import meetings
from treegen.model.conditions import Region
from treegen.model.model import Model
from treegen.model.outline import Way
from treegen.schema import Label


class Gap(NamedTuple):
    size: float
    region: Region  # throughout which it is that large
    exact: bool  # if not, the search was cut short, and there may be a larger one


def aligned(outputs: Floats, model: Model, labels: Sequence[Label]) -> Floats:
    """Probabilities with a column for each of `labels`, which has all the model's classes."""
    spread = np.zeros((len(outputs), len(labels)))
    spread[:, [labels.index(label) for label in model.classes]] = outputs
    return spread


def labels_of(old: Model, new: Model) -> list[Label]:
    return list(dict.fromkeys([*old.classes, *new.classes]))


def largest_gap(old: Restated, new: Restated, steps: int) -> Gap:
    """`steps` bounds the search of two trees, beyond a few for each node."""
    labels = labels_of(old.model, new.model)
    if old.flat:
        old, new = new, old
    ours, theirs = (aligned(s.model.node_outputs(), s.model, labels) for s in (old, new))
    if not new.flat:
        return _between_trees(old, new, ours, theirs, steps)
    best = Gap(0.0, {}, True)

    def size(leaf: int, other: int) -> float:
        return float(np.abs(ours[leaf] - theirs[other]).max())

    def is_larger(leaf: int, other: int) -> bool:
        return size(leaf, other) > best.size

    try:
        for leaf, other, region in meetings(old, new, is_larger):
            best = Gap(size(leaf, other), region, True)
    except TooHard:
        return best._replace(exact=False)
    return best


def _between_trees(old: Restated, new: Restated, ours: Floats, theirs: Floats, steps: int) -> Gap:
    """Descend both together, but not where no pair of leaves could beat the best so far."""
    (our_least, our_most), (their_least, their_most) = _bounds(old, ours), _bounds(new, theirs)
    best = Gap(0.0, {}, True)
    stack: list[tuple[int, int, Region]] = [(0, 0, {})]
    for _ in range(steps + 4 * (len(ours) + len(theirs))):
        if not stack:
            return best
        here, there, region = stack.pop()
        fall, rise = our_most[here] - their_least[there], their_most[there] - our_least[here]
        if (bound := float(np.maximum(fall, rise).max())) <= best.size:
            continue
        if old.is_leaf(here) and new.is_leaf(there):
            best = Gap(bound, region, True)
            continue
        for _, child, part in reversed(_onward(old, here, region)):
            for _, other, piece in reversed(_onward(new, there, part)):
                stack.append((child, other, piece))
    return best._replace(exact=False)


def _onward(side: Restated, node: int, region: Region) -> list[Way]:
    return [Way((), node, region)] if side.is_leaf(node) else side.ways(node, region)


def _bounds(side: Restated, outputs: Floats) -> tuple[Floats, Floats]:
    """For each node, the least and the greatest probabilities in the leaves under it."""
    tree = side.model.trees[0]
    least, most = np.ones_like(outputs), np.zeros_like(outputs)
    least[tree.leaves] = most[tree.leaves] = outputs[tree.leaves]
    for node, parent in reversed(list(enumerate(tree.parent.tolist()))[1:]):
        least[parent] = np.minimum(least[parent], least[node])
        most[parent] = np.maximum(most[parent], most[node])
    return least, most
