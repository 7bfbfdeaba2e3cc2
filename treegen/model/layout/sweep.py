"""Tables for sweeping small trees: every test is made for a whole block of rows, children first.

That is many more tests than a walk makes, but each is a few operations on bytes with no branch and
no scattered load, so a processor does 16 to 64 rows at once.

A lane is a byte for each row, looked up from its rank in one column. It holds either the rank
itself, within a window of SPAN cuts and with gaps at one end, or a bit for each of eight sets.
"""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Ints
from treegen.jit.compiler import Array
from treegen.model.layout.binary import GAP, NO_SET, BinaryTrees, Columns
from treegen.model.tree import starts

SPAN = 255
MOST_LEAVES = 256  # of a tree, so that a leaf's number is a byte
MOST_TESTS = 512  # of a tree
MOST_LANE_BYTES = 2**23
_GAPS_LOW, _GAPS_HIGH, _SETS = range(3)


class Sweep(NamedTuple):
    """A test gives the slot `right` if `lane & mask` is above `cut`, and else the slot `left`.

    Each of the first `leaf_slots` slots holds its own number, which is that of a leaf of the tree
    in hand. Those after them hold what its tests give, in order.
    """

    columns: Columns
    lane_column: Array
    lane_start: Array  # a lane's byte is lane_bytes[lane_start + rank]
    lane_bytes: Array
    leaf_slots: int
    n_slots: int
    roots: Array  # each tree's slot
    first_test: Array
    first_leaf: Array
    leaf_nodes: Array  # the place of each leaf among the nodes of all the trees
    lane: Array
    mask: Array
    cut: Array
    left: Array
    right: Array


def fits_sweep(trees: BinaryTrees) -> bool:
    n_leaves, n_tests = np.diff(trees.first_leaf), np.diff(trees.first_test)
    if n_leaves.max() > MOST_LEAVES or n_tests.max() > MOST_TESTS:
        return False
    (lane_column, _, _), _ = _lanes(trees)
    return bool(trees.columns.n_ranks[lane_column].sum() <= MOST_LANE_BYTES)


def pack_sweep(trees: BinaryTrees) -> Sweep:
    lanes, lane = _lanes(trees)
    lookups = [_lookup(trees, *own) for own in zip(*lanes, strict=True)]
    leaf_slots = int(np.diff(trees.first_leaf).max())
    every_tree = np.arange(len(trees.roots))
    owner = np.repeat(every_tree, np.diff(trees.first_test))

    def slots(links: Ints, tree: Ints) -> Ints:
        as_test = leaf_slots + links - trees.first_test[tree]
        return np.where(links < 0, ~links - trees.first_leaf[tree], as_test).astype(np.int32)

    return Sweep(
        columns=trees.columns,
        lane_column=lanes[0].astype(np.int32),
        lane_start=starts(trees.columns.n_ranks[lanes[0]]),
        lane_bytes=np.concatenate([np.empty(0), *lookups]).astype(np.uint8),
        leaf_slots=leaf_slots,
        n_slots=leaf_slots + int(np.diff(trees.first_test).max()),
        roots=slots(trees.roots, every_tree),
        first_test=trees.first_test,
        first_leaf=trees.first_leaf,
        leaf_nodes=trees.leaf_nodes,
        lane=lane.astype(np.int32),
        mask=np.where(trees.subset == NO_SET, 0xFF, 1 << trees.subset % 8).astype(np.uint8),
        cut=(trees.cut % SPAN).astype(np.uint8),
        left=slots(trees.left, owner),
        right=slots(trees.right, owner),
    )


def _lanes(trees: BinaryTrees) -> tuple[tuple[Ints, ...], Ints]:
    """The column, kind and part of each lane, and the lane of each test."""
    by_cut = trees.subset == NO_SET
    kind = np.where(by_cut, np.where(trees.gap_right, _GAPS_HIGH, _GAPS_LOW), _SETS)
    part = np.where(by_cut, trees.cut // SPAN, trees.subset // 8)
    shape = (len(trees.columns.places) + 1, _SETS + 1, part.max(initial=0) + 1)
    keys = np.ravel_multi_index((trees.column, kind, part), shape)
    distinct, lane = np.unique(keys, return_inverse=True)
    return np.unravel_index(distinct, shape), lane


def _lookup(trees: BinaryTrees, column: int, kind: int, part: int) -> Ints:
    """A lane's byte for each rank."""
    if kind == _SETS:
        eight = trees.sets[column][8 * part : 8 * part + 8]
        return np.packbits(eight, axis=0, bitorder="little")[0]
    n_cuts = trees.columns.first_cut[column + 1] - trees.columns.first_cut[column]
    lookup: Ints = np.clip(np.arange(n_cuts + 2) - SPAN * part, 0, SPAN)
    lookup[GAP] = SPAN if kind == _GAPS_HIGH else 0
    return lookup
