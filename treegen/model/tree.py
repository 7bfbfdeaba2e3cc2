"""The one tree form: flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegen.dataset import Flags, Floats, Ints
from treegen.jit.compiler import Array, kernel

LEAF = -1


@dataclass(slots=True)
class Node:
    """One node, for building a `Tree` by hand. Children are places in the list of nodes."""

    value: Sequence[float]
    weight: float = 0.0
    rows: int = 0
    variance: float = 0.0
    feature: int = LEAF
    keys: Sequence[float] = ()
    children: Sequence[int] = ()
    other: int = LEAF
    missing: int = LEAF


@dataclass(frozen=True, eq=False)
class Tree:
    """Node 0 is the root. In a model, nodes are in preorder, which numbers the rules.

    A node has sorted keys with a child each. An ordered feature takes the first key with
    `x <= key`, and a category the key equal to its code; failing that, `other`. NaN takes
    `missing`. Children may repeat within a node, so this covers thresholds, intervals, subsets
    and multiway splits. Cuts are finite, whole for a date, and BOOLEAN_CUT for a boolean.
    """

    feature: Ints  # LEAF at a leaf
    key_start: Ints  # node i owns keys[key_start[i]:key_start[i + 1]]
    keys: Floats
    children: Ints
    other: Ints
    missing: Ints
    # A row per node: the weight of each class, or one number (a mean, or a booster's score).
    # A fallback leaf for unseen values has no weight of its own and repeats its parent's row.
    value: Floats
    weight: Floats
    rows: Ints  # training rows really routed here; all 0 if an imported model does not say
    variance: Floats  # of the target, in a regression tree; otherwise 0
    # Each class's real weight among the training rows, where smoothing or a teacher has made
    # `value` something else. Class weights are in neither: they are the costs of the decision.
    counts: Floats | None = None
    labels: Ints | None = None  # classes that a person set; see `set_labels`

    @property
    def evidence(self) -> Floats:
        """A row per node of what training really saw there. A fallback repeats its parent's."""
        return self.value if self.counts is None else self.counts

    def __len__(self) -> int:
        return len(self.feature)

    @classmethod
    def from_nodes(cls, nodes: Sequence[Node]) -> "Tree":
        """The nodes as arrays, in the order given."""
        return cls(
            feature=np.array([node.feature for node in nodes], np.int32),
            key_start=starts(np.array([len(node.keys) for node in nodes])),
            keys=np.array([key for node in nodes for key in node.keys], np.float64),
            children=np.array([child for node in nodes for child in node.children], np.int32),
            other=np.array([node.other for node in nodes], np.int32),
            missing=np.array([node.missing for node in nodes], np.int32),
            value=np.array([node.value for node in nodes], np.float64),
            weight=np.array([node.weight for node in nodes], np.float64),
            rows=np.array([node.rows for node in nodes], np.int64),
            variance=np.array([node.variance for node in nodes], np.float64),
        )

    @cached_property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.feature == LEAF)

    @property
    def key_owner(self) -> Ints:
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.key_start))

    @property
    def edges(self) -> tuple[Ints, Ints]:
        """The two ends of every route from a node to a child, with repeats."""
        inner = np.flatnonzero(self.feature != LEAF)
        return (
            np.concatenate([self.key_owner, inner, inner]),
            np.concatenate([self.children, self.other[inner], self.missing[inner]]),
        )

    @cached_property
    def parent(self) -> Ints:
        """Each node's parent, and LEAF for the root."""
        parent = np.full(len(self), LEAF, np.int32)
        sources, targets = self.edges
        parent[targets] = sources
        return parent

    @cached_property
    def depths(self) -> Ints:
        """The number of tests above each node, found by doubling the stride towards the root."""
        above = np.maximum(self.parent, 0)
        depths = (self.parent != LEAF).astype(np.int32)
        while above.any():
            depths += depths[above]
            above = above[above]
        return depths

    def in_preorder(self) -> "Tree":
        """The same tree with its nodes in preorder, less any that the root does not lead to."""
        order = np.empty(len(self), np.int32)
        place = np.full(len(self) + 1, LEAF, np.int32)  # the spare slot maps LEAF to LEAF
        stack = np.empty(2 * len(self) + len(self.keys) + 1, np.int32)
        links = (self.feature, self.key_start, self.children, self.other, self.missing)
        order = order[: _list_preorder(*links, stack, order, place, steps=len(self))]
        counts = np.where(self.feature == LEAF, 0, np.diff(self.key_start))[order]
        key_start = starts(counts)
        kept = np.repeat(self.key_start[order] - key_start[:-1], counts) + np.arange(key_start[-1])
        is_leaf = self.feature[order] == LEAF
        return Tree(
            feature=self.feature[order],
            key_start=key_start,
            keys=self.keys[kept],
            children=place[self.children[kept]],
            other=place[np.where(is_leaf, LEAF, self.other[order])],
            missing=place[np.where(is_leaf, LEAF, self.missing[order])],
            value=self.value.take(order, axis=0),
            weight=self.weight[order],
            rows=self.rows[order],
            variance=self.variance[order],
            counts=None if self.counts is None else self.counts.take(order, axis=0),
            labels=None if self.labels is None else self.labels[order],
        )

    def cut_at(self, nodes: Flags) -> "Tree":
        """The tree with the flagged nodes turned into leaves."""
        return replace(self, feature=np.where(nodes, np.int32(LEAF), self.feature)).in_preorder()


def starts(counts: Ints) -> Ints:
    """Where each of several runs starts when laid end to end, and where the last one stops."""
    result = np.zeros(len(counts) + 1, np.int32)
    np.cumsum(counts, out=result[1:])
    return result


@kernel()
def _list_preorder(
    feature: Array,
    key_start: Array,
    children: Array,
    other: Array,
    missing: Array,
    stack: Array,
    order: Array,
    place: Array,
) -> int:
    stack[0] = 0
    height, count = 1, 0
    while height:
        height -= 1
        node = stack[height]
        if place[node] != LEAF:
            continue
        place[node] = count
        order[count] = node
        count += 1
        if feature[node] != LEAF:
            stack[height] = missing[node]
            stack[height + 1] = other[node]
            height += 2
            for key in range(key_start[node + 1] - 1, key_start[node] - 1, -1):
                stack[height] = children[key]
                height += 1
    return count
