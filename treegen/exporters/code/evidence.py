"""What training saw at each leaf, for the remark beside its outcome."""

import numpy as np

from treegen.base.wording import counted
from treegen.exporters.plan import Plan
from treegen.words.phrasing import rounded


def evidence(plan: Plan) -> list[str]:
    """For each rule of a lone tree or rule list, such as `138 of 139 rows`; empty if unknown."""
    tree, (nodes, _, labels) = plan.model.trees[0], plan.leaves()
    weights = tree.weight[nodes].tolist()
    by_weight = bool((tree.weight[nodes] != tree.rows[nodes]).any())
    if labels is None:
        words = [f"weight {rounded(w)}" if by_weight else counted(int(w), "row") for w in weights]
    else:
        counts = tree.evidence[nodes]
        right = counts[np.arange(len(nodes)), labels]
        pairs = zip(right.tolist(), counts.sum(axis=1).tolist(), strict=True)
        if by_weight or (counts % 1).any():
            words = [f"{rounded(part)} of {rounded(whole)} by weight" for part, whole in pairs]
        else:
            words = [f"{int(part):,} of {counted(int(whole), 'row')}" for part, whole in pairs]
    empty = "no training rows" if any(weights) else ""
    return [text if weight else empty for text, weight in zip(words, weights, strict=True)]
