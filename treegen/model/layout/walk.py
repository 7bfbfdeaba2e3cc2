"""Tables for walking trees of any size. Several rows step together, and no step has a branch.

A lane is each row's rank in one column. A column has a second lane, where a gap ranks above every
value, if a test sends gaps that way.
"""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Ints
from treegen.jit.compiler import Array
from treegen.model.layout.binary import GAP, NO_SET, BinaryTrees, Columns
from treegen.model.tree import starts

CUT, CHILD = 1, 2


class Walk(NamedTuple):
    """A row steps to a node's child, or to the node after that if its lane is above the cut.

    Children and leaves are counted within their tree. A leaf is its own child, its lane is lane 0,
    which holds only zeros, and in place of a cut it has its number.

    From `first_set_lane` on, a cut is above every rank, and a row takes the later node if bit
    `cut + rank` of `set_bits` is set.
    """

    columns: Columns
    lane_column: Array  # from lane 1 on
    lane_gap: Array  # what stands for a gap there
    first_set_lane: int
    set_bits: Array  # eight to a byte, the lowest first
    first_node: Array
    first_leaf: Array
    nodes: Array  # a row for each: its lane, its cut and its child

    @property
    def has_sets(self) -> bool:
        return self.first_set_lane <= len(self.lane_column)


def pack_walk(trees: BinaryTrees) -> Walk:
    by_set, n_ranks = trees.subset != NO_SET, trees.columns.n_ranks
    shape = (2, len(n_ranks) + 1, 2)
    keys = np.ravel_multi_index((by_set, trees.column, trees.gap_right), shape)
    distinct, lane = np.unique(keys, return_inverse=True)
    is_set_lane, lane_column, gaps_high = np.unravel_index(distinct, shape)
    set_bits, first_bit = _set_bits(trees)
    set_start = first_bit[trees.column] + trees.subset * n_ranks[trees.column]

    # Each test has a pair of nodes for its two links, and a tree has one more for its root.
    n_tests = np.diff(trees.first_test)
    first_node = starts(2 * n_tests + 1)
    pair = 2 * (np.arange(len(lane)) - np.repeat(trees.first_test[:-1], n_tests)) + 1
    pairs = np.column_stack([trees.left, trees.right]).ravel()
    links = np.insert(pairs, 2 * trees.first_test[:-1], trees.roots)
    tree = np.repeat(np.arange(len(n_tests)), np.diff(first_node))

    nodes = np.zeros((len(links), 3), np.int32)
    nodes[:, CUT] = ~links - trees.first_leaf[tree]
    nodes[:, CHILD] = np.arange(len(links)) - first_node[tree]
    tests = np.column_stack([lane + 1, np.where(by_set, set_start, trees.cut), pair])
    nodes[links >= 0] = tests[links[links >= 0]]
    return Walk(
        columns=trees.columns,
        lane_column=lane_column.astype(np.int32),
        lane_gap=np.where(gaps_high, n_ranks[lane_column], GAP).astype(np.int32),
        first_set_lane=1 + int(np.count_nonzero(is_set_lane == 0)),
        set_bits=set_bits,
        first_node=first_node,
        first_leaf=trees.first_leaf,
        nodes=nodes,
    )


def _set_bits(trees: BinaryTrees) -> tuple[Array, Ints]:
    """All the sets end to end, and where each column's begin. Zeros put them above every rank."""
    first_bit = np.zeros(len(trees.columns.places), np.int64)
    lead = max((sets.shape[1] for sets in trees.sets.values()), default=1)
    parts = [np.zeros(lead, bool)]
    for column, sets in trees.sets.items():
        first_bit[column] = sum(map(len, parts))
        parts.append(sets.ravel())
    return np.packbits(np.concatenate(parts), bitorder="little"), first_bit
