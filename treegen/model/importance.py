"""How much each feature matters to a model, over all rows."""

import numpy as np

from treegen.model.parts import Parts
from treegen.model.tree import LEAF


def importances(model: Parts) -> dict[str, float]:
    """Weighted squared movement by feature: in a tree, the fall in Gini or squared error."""
    moved = np.zeros(len(model.features))
    for rule in model.rules or ():
        for condition, shift in zip(rule.conditions, rule.shifts, strict=True):
            moved[condition.feature] += sum(rule.counts) * shift**2
    for index, tree in enumerate(model.trees if model.rules is None else ()):
        outputs, below = model.node_outputs(index), np.flatnonzero(tree.parent != LEAF)
        parents = tree.parent[below]
        gains = tree.weight[below] * np.square(outputs[below] - outputs[parents]).sum(axis=1)
        moved += np.bincount(tree.feature[parents], gains, len(moved))
    shares = moved / (moved.sum() or 1)
    return {model.features[i].name: float(shares[i]) for i in np.argsort(-shares, kind="stable")}
