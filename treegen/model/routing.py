"""Sending encoded rows down trees, and adding up what their leaves say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats, Ints
from treegen.jit import Array, flattened, inlined, kernel
from treegen.model.tree import LEAF, Tree, starts
from treegen.schema import Feature
from treegen.threads import in_slices

BLOCK = 1024  # rows that descend together, so that the processor can overlap their loads
ROWS_PER_THREAD = 8192


class Routes(NamedTuple):
    """All trees end to end. A link to a leaf is stored inverted, so its sign ends the descent."""

    roots: Array
    # Four per node: the feature (inverted unless the test is a single cut), then the links for
    # "at most the cut", "anything else" and "missing".
    steps: Array
    cuts: Array
    key_start: Array
    keys: Array
    children: Array
    ordered: Array


class Router:
    def __init__(self, trees: Sequence[Tree], features: Sequence[Feature]) -> None:
        self.first_node = starts(np.array([len(tree) for tree in trees]))
        ordered = np.array([feature.ordered for feature in features] + [False])
        roots, steps, cuts, children = [], [], [], []
        for tree, first in zip(trees, self.first_node, strict=False):
            link = np.arange(first, first + len(tree), dtype=np.int32)
            link[tree.leaves] = ~link[tree.leaves]
            single = ordered[tree.feature] & (np.diff(tree.key_start) == 1)
            own_children = link[tree.children]
            step = np.empty((len(tree), 4), np.int32)
            step[:, 0] = np.where(single, tree.feature, ~tree.feature)
            step[:, 1] = np.append(own_children, LEAF)[tree.key_start[:-1]]
            step[:, 2] = link[tree.other]
            step[:, 3] = link[tree.missing]
            roots.append(link[0])
            steps.append(step.ravel())
            cuts.append(np.append(tree.keys, 0.0)[tree.key_start[:-1]])
            children.append(own_children)
        self.routes = Routes(
            roots=np.array(roots, np.int32),
            steps=np.concatenate(steps),
            cuts=np.concatenate(cuts),
            key_start=starts(np.concatenate([np.diff(tree.key_start) for tree in trees])),
            keys=np.concatenate([tree.keys for tree in trees]),
            children=np.concatenate(children),
            ordered=ordered,
        )
        self._steps_per_row = sum(len(tree).bit_length() for tree in trees)

    def leaves(self, values: Floats, threaded: bool = True) -> Ints:
        """Trees by rows: the leaf that each row reaches, as a node of that tree."""
        reached = np.empty((len(self.routes.roots), len(values)), np.int32)
        self._run(values, reached, np.empty((0, 0)), np.empty((0, 0)), 1, threaded)
        reached[1:] -= self.first_node[1:-1, None]
        return reached

    def totals(self, values: Floats, scores: Floats, width: int, group: int) -> Floats:
        """Rows by `width`: the `scores` of the leaves reached, added in groups of `group` trees."""
        totals = np.zeros((len(values), width))
        self._run(values, np.empty((0, 0), np.int32), scores, totals, group, True)
        return totals

    def _run(
        self, values: Floats, reached: Ints, scores: Floats, totals: Floats, group: int, split: bool
    ) -> None:
        table = flattened(values)

        def route(start: int, stop: int) -> None:
            size = min(BLOCK, stop - start)
            scratch = np.empty(size, np.int32), np.empty(size, np.uint32)
            partial = np.zeros((size, totals.shape[1]))
            _route(
                self.routes, *table, start, stop, *scratch, reached, scores, partial, totals, group
            )

        threaded = _route.expect(len(values) * self._steps_per_row) and split
        least = max(BLOCK, ROWS_PER_THREAD // len(self.routes.roots))
        in_slices(route, len(values), least if threaded else len(values) + 1)


@inlined
def follow(routes: Routes, node: int, feature: int, x: float) -> int:
    """The link that any node gives to `x`."""
    if x != x:
        return routes.steps[4 * node + 3]
    low, stop = routes.key_start[node], routes.key_start[node + 1]
    count = stop - low
    while count > 1:
        half = count >> 1
        low += half * (routes.keys[low + half - 1] < x)
        count -= half
    if count and (x == routes.keys[low] or (routes.ordered[feature] and x < routes.keys[low])):
        return routes.children[low]
    return routes.steps[4 * node + 2]


@kernel()
def _route(
    routes: Routes,
    cells: Array,
    row_step: int,
    column_step: int,
    start: int,
    stop: int,
    at: Array,
    active: Array,
    reached: Array,
    scores: Array,
    partial: Array,
    totals: Array,
    group: int,
) -> None:
    steps, cuts = routes.steps, routes.cuts
    n_trees, width, leaf_width = len(routes.roots), totals.shape[1], scores.shape[1]
    for first in range(start, stop, BLOCK):
        size = min(BLOCK, stop - first)
        for tree in range(n_trees):
            for row in range(size):
                at[row] = routes.roots[tree]
                active[row] = row
            n_active = size if routes.roots[tree] >= 0 else 0
            while n_active:
                kept = 0
                for place in range(n_active):
                    row = active[place]
                    node = at[row] & 0x7FFFFFFF  # the mask spares a check for negative indices
                    feature = steps[4 * node]
                    if feature >= 0:
                        x = cells[(first + row) * row_step + feature * column_step]
                        link = steps[4 * node + 1 + (x > cuts[node]) + 2 * (x != x)]
                    else:
                        x = cells[(first + row) * row_step + ~feature * column_step]
                        link = follow(routes, node, ~feature, x)
                    at[row] = link
                    active[kept] = row
                    kept += link >= 0
                n_active = kept
            if width == 0:
                for row in range(size):
                    reached[tree, first + row] = ~at[row]
                continue
            offset = tree % width if leaf_width < width else 0
            for column in range(leaf_width):
                for row in range(size):
                    partial[row, offset + column] += scores[~at[row], column]
            if (tree + 1) % group == 0 or tree + 1 == n_trees:
                for row in range(size):
                    for column in range(width):
                        totals[first + row, column] += partial[row, column]
                        partial[row, column] = 0.0
