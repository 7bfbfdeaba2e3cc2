"""How the leaves of several trees become one answer."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from treegen.dataset import Floats, Ints

# Databases cannot parse a long chain of additions, and the order of additions decides ties. So
# everything adds a score's terms left to right in groups of this many, and then the groups.
GROUP = 25


@dataclass(frozen=True)
class Ensemble:
    """Each score is a total over trees, added in groups of GROUP.

    vote: a leaf gives 1 to its class. mean: it gives its class proportions, or its number.
    For both, the label is the first class with the highest total, and outputs are total / trees.

    sum: a leaf gives one number, tree i feeds score `i % len(base)`, and raw = base + total.
    logistic has one score: the label is the second class if raw > 0, and the probabilities are
    1 / (1 + exp(raw)) and 1 / (1 + exp(-raw)). softmax has a score per class, and the label is
    the first class with the highest. Regression gives raw (identity) or exp(raw).
    """

    combine: Literal["vote", "mean", "sum"]
    link: Literal["identity", "logistic", "softmax", "exp"] = "identity"
    base: tuple[float, ...] = ()

    def finish(self, totals: Floats, n_trees: int) -> tuple[Floats, Ints]:
        """Each row's outputs (its probabilities, or its one number) and its highest class."""
        if self.combine != "sum":
            return totals / n_trees, totals.argmax(axis=1)
        raw = np.asarray(self.base) + totals
        with np.errstate(over="ignore"):
            if self.link == "logistic":
                return 1 / (1 + np.exp(raw * [1, -1])), (raw[:, 0] > 0).astype(np.intp)
            if self.link == "softmax":
                powers = np.exp(raw - raw.max(axis=1, keepdims=True))
                return powers / powers.sum(axis=1, keepdims=True), raw.argmax(axis=1)
            return np.exp(raw) if self.link == "exp" else raw, raw.argmax(axis=1)
