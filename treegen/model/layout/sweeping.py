"""Adding up what the leaves of small trees say. Generated C has the same loops."""

from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.jit.compiler import Array, Rows, bare, flattened, inlined, kernel, vectorised
from treegen.jit.threads import in_slices
from treegen.model.layout.binary import GAP, Columns
from treegen.model.layout.sweep import Sweep

BLOCK = 256  # rows that are swept together
FEWEST_SWEPT = 20  # fewer rows than this are quicker to take down a tree one by one
ROWS_PER_THREAD = 2048


class Sums(NamedTuple):
    """Rows by `width` totals, to which trees are added in groups of `group`."""

    scores: Array  # nodes by `leaf_width`. If that is 1, the trees feed the totals in turn
    leaf_width: int
    width: int
    group: int
    totals: Array


class Scratch(NamedTuple):
    ranks: Array
    lanes: Array
    slots: Array
    partial: Array  # the sums of the current group of trees


def add_up(trees: Sweep, values: Floats, scores: Floats, width: int, group: int) -> Floats:
    """Rows by `width`: the `scores` of the leaves reached, added in groups of `group` trees."""
    totals = np.zeros((len(values), width))
    rows = flattened(values)
    sums = Sums(scores.ravel(), scores.shape[1], width, group, totals.ravel())

    def add_slice(start: int, stop: int) -> None:
        scratch = Scratch(
            ranks=np.empty(BLOCK, np.int32),
            lanes=np.empty(len(trees.lane_column) * BLOCK, np.uint8),
            slots=np.empty(trees.n_slots * BLOCK, np.uint8),
            partial=np.zeros(width * BLOCK),
        )
        sweep(trees, rows, start, stop, scratch, sums)

    in_slices(add_slice, len(values), ROWS_PER_THREAD)
    return totals


def _rank(columns: Columns, column: int, rows: Rows, first: int, size: int, ranks: Array) -> None:
    """A binary search, in which all rows take one step before any takes two."""
    cuts, cells, step = columns.cuts, rows.cells, rows.row_step
    start = first * step + columns.places[column] * rows.column_step
    lowest = columns.first_cut[column]
    count = columns.first_cut[column + 1] - lowest
    for row in range(size):
        ranks[row] = lowest
    while count > 1:
        half = count >> 1
        for row in range(size):
            ranks[row] += half * (cuts[ranks[row] + half - 1] < cells[start + row * step])
        count -= half
    for row in range(size):
        x = cells[start + row * step]
        ranks[row] = ranks[row] - lowest + 1 + (cuts[ranks[row]] < x) if x == x else GAP


@vectorised
def _select(trees: Sweep, tree: int, lanes: Array, slots: Array) -> None:
    """Make every test of a tree for a whole block. What lies past the last row is never used."""
    first = trees.first_test[tree]
    for test in range(trees.first_test[tree + 1] - 1, first - 1, -1):
        lane, mask, cut = trees.lane[test] * BLOCK, trees.mask[test], trees.cut[test]
        left, right = trees.left[test] * BLOCK, trees.right[test] * BLOCK
        own = (trees.leaf_slots + test - first) * BLOCK
        for row in range(BLOCK):
            if_left, if_right = slots[left + row], slots[right + row]
            slots[own + row] = if_right if lanes[lane + row] & mask > cut else if_left


@inlined
def _leaf_of(trees: Sweep, tree: int, row: int, lanes: Array) -> int:
    slot: int = trees.roots[tree]
    while slot >= trees.leaf_slots:
        test = trees.first_test[tree] + slot - trees.leaf_slots
        passed = lanes[trees.lane[test] * BLOCK + row] & trees.mask[test] > trees.cut[test]
        slot = trees.right[test] if passed else trees.left[test]
    return slot


@inlined
def _add(trees: Sweep, tree: int, size: int, scratch: Scratch, sums: Sums) -> None:
    """Add the leaves in a tree's root slot to the partial sums."""
    root, first_leaf = trees.roots[tree] * BLOCK, trees.first_leaf[tree]
    turn = tree % sums.width if sums.leaf_width < sums.width else 0
    for column in range(sums.leaf_width):
        offset = (turn + column) * BLOCK
        for row in range(size):
            node = trees.leaf_nodes[first_leaf + scratch.slots[root + row]]
            scratch.partial[offset + row] += sums.scores[node * sums.leaf_width + column]


@inlined
def _close_group(first: int, size: int, partial: Array, sums: Sums) -> None:
    for column in range(sums.width):
        for row in range(size):
            sums.totals[(first + row) * sums.width + column] += partial[column * BLOCK + row]
            partial[column * BLOCK + row] = 0.0


@kernel(compile_seconds=0.7)
def sweep(layout: Sweep, table: Rows, start: int, stop: int, space: Scratch, into: Sums) -> None:
    trees, rows, scratch, sums = bare(layout), bare(table), bare(space), bare(into)
    ranks, lanes, slots = scratch.ranks, scratch.lanes, scratch.slots
    n_trees = len(layout.roots)
    for leaf in range(trees.leaf_slots):
        for row in range(min(BLOCK, stop - start)):
            slots[leaf * BLOCK + row] = leaf
    for first in range(start, stop, BLOCK):
        size = min(BLOCK, stop - first)
        for lane in range(len(layout.lane_column)):
            if lane == 0 or trees.lane_column[lane] != trees.lane_column[lane - 1]:
                _rank(trees.columns, trees.lane_column[lane], rows, first, size, ranks)
            lookup = trees.lane_start[lane]
            for row in range(size):
                lanes[lane * BLOCK + row] = trees.lane_bytes[lookup + ranks[row]]
        for tree in range(n_trees):
            if size >= FEWEST_SWEPT:
                _select(trees, tree, lanes, slots)
            else:
                for row in range(size):
                    slots[trees.roots[tree] * BLOCK + row] = _leaf_of(trees, tree, row, lanes)
            _add(trees, tree, size, scratch, sums)
            if (tree + 1) % sums.group == 0 or tree + 1 == n_trees:
                _close_group(first, size, scratch.partial, sums)
