"""A fitted model as its library holds it: what each reader hands on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treegen.dataset import Flags, Floats, Ints
from treegen.importers.columns import Column
from treegen.model.ensemble import Ensemble


@dataclass
class BinaryTree:
    """Node 0 is the root. A value goes left if at most the threshold, or if in the node's set."""

    left: Ints  # negative at a leaf
    right: Ints
    column: Ints
    threshold: Floats
    missing_left: Flags
    value: Floats  # a row per node: class shares, or one number. A booster needs only its leaves'.
    weight: Floats
    rows: Ints | None = None
    variance: Floats | None = None
    sets: dict[int, Ints] = field(default_factory=dict)  # the category codes that go left, by node

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless this is a tree, as one from a damaged file may not be."""
        inner = self.left >= 0
        parts = (
            self.right,
            self.column,
            self.threshold,
            self.missing_left,
            self.value,
            self.weight,
        )
        if any(part is not None and len(part) != len(inner) for part in (*parts, self.rows)):
            raise ValueError("a tree's lists differ in length")
        linked = np.sort(np.concatenate([[0], self.left[inner], self.right[inner]]))
        if linked[0] < 0 or linked[-1] >= len(inner) or (linked[1:] == linked[:-1]).any():
            raise ValueError("a tree's nodes are wrongly linked")
        if not ((self.column[inner] >= 0) & (self.column[inner] < n_columns)).all():
            raise ValueError("a node tests an unknown column")
        if not (np.isfinite(self.value[~inner]).all() and np.isfinite(self.weight).all()):
            raise ValueError("a leaf's value is not a finite number")


@dataclass
class Source:
    name: str  # such as "scikit-learn RandomForestClassifier"
    trees: list[BinaryTree]  # in a booster, tree i feeds score i % len(base)
    ensemble: Ensemble | None
    classes: Sequence[Any]  # in the source's order; empty for regression
    n_inputs: int
    names: Sequence[str] | None
    prepare: Callable[[list[Column]], list[Column]]  # from raw columns to those that trees test
    # The library's own answer, to check against: an estimator, or a function that gives a number
    # or probabilities for each row. None if the library is not installed.
    judge: Any
    takes_frames: bool = False
    tolerance: float = 1e-9
    tie_goes_to_second: bool = False  # in a two-class booster whose score is exactly zero


def listed_codes(trees: Sequence[BinaryTree]) -> dict[int, list[int]]:
    """For each column that is split by sets, every code in them."""
    codes: dict[int, set[int]] = {}
    for tree in trees:
        for node, members in tree.sets.items():
            codes.setdefault(int(tree.column[node]), set()).update(members.tolist())
    return {column: sorted(found) for column, found in codes.items()}


def set_bits(words: Any) -> Ints:
    """The members of a set held as bits of 32-bit words."""
    return np.flatnonzero(np.unpackbits(np.array(words, "<u4").view(np.uint8), bitorder="little"))
