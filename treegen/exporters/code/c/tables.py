"""A large model's layout as the arrays that templates/c/sweep.j2 and walk.j2 read."""

import numpy as np

from treegen.exporters.code.c.arrays import CArray, c_type, narrowed, records
from treegen.exporters.plan import Plan
from treegen.model.layout.binary import BinaryTrees
from treegen.model.layout.sweep import Sweep, fits_sweep, pack_sweep
from treegen.model.layout.walk import Walk, pack_walk

SWEPT_BLOCK = 512  # rows; with 128, starting each test takes as long as making it
TOGETHER = 16  # rows that take each step of a walk together
# A walked tree is fetched from memory once for each block, so a block is as long as will fit here.
WALKED_BLOCK_BYTES = 2**20


class Tables:
    def __init__(self, plan: Plan) -> None:
        trees = BinaryTrees(plan.model.trees, plan.model.features)
        sweeps = fits_sweep(trees)
        self.layout: Sweep | Walk = pack_sweep(trees) if sweeps else pack_walk(trees)
        self.way = "sweep" if sweeps else "walk"
        places, first_cut, cuts = trees.columns
        columns = {"place": places, "first_cut": first_cut[:-1], "n_cuts": np.diff(first_cut)}
        self.arrays = [
            CArray("COLUMNS", "The columns that are tested.", records(columns), "column"),
            CArray("CUTS", "Each column's cuts, in rising order.", cuts),
        ]
        if isinstance(self.layout, Sweep):
            self._add_sweep(self.layout)
        else:
            self._add_walk(self.layout, len(plan.totals))
        if plan.totals:
            self._add_leaves(plan)

    def _add_sweep(self, sweep: Sweep) -> None:
        self.lane_type, self.block = "uint8_t", SWEPT_BLOCK
        lanes = {"column": sweep.lane_column, "first_byte": sweep.lane_start[:-1]}
        trees = {
            "first_test": sweep.first_test[:-1],
            "n_tests": np.diff(sweep.first_test),
            "root": sweep.roots,
            "first_leaf": sweep.first_leaf[:-1],
        }
        tests = {name: getattr(sweep, name) for name in ("lane", "mask", "cut", "left", "right")}
        self.arrays += [
            CArray("LANES", "What is looked up for each row.", records(lanes), "lane"),
            CArray("LANE_BYTES", "Each lane's byte for each rank.", sweep.lane_bytes),
            CArray("TREES", "", records(trees), "tree"),
            CArray("TESTS", "Each comes before those that it leads to.", records(tests), "test"),
        ]

    def _add_walk(self, walk: Walk, n_totals: int) -> None:
        rank = np.min_scalar_type(int(walk.columns.n_ranks.max()))
        row_bytes = rank.itemsize * len(walk.lane_column) + 16 * n_totals + 8
        # An odd number of groups, or a row's lanes would compete for one set of the cache.
        self.block = TOGETHER * (min(WALKED_BLOCK_BYTES // row_bytes // TOGETHER, 509) | 1)
        self.lane_type, self.together = c_type(rank), TOGETHER
        lanes = {"column": walk.lane_column, "gap": walk.lane_gap}
        trees = {"first_node": walk.first_node[:-1], "first_leaf": walk.first_leaf[:-1]}
        nodes = dict(zip(("lane", "cut", "child"), walk.nodes.T, strict=True))
        self.arrays += [
            CArray("LANES", "From lane 1 on, with the rank of a gap.", records(lanes), "lane"),
            CArray("TREES", "", records(trees), "tree"),
            CArray("NODES", "Children are counted within their tree.", records(nodes), "node"),
        ]
        if walk.has_sets:
            self.arrays.append(CArray("SET_BITS", "Sets of categories.", walk.set_bits))

    def _add_leaves(self, plan: Plan) -> None:
        leaves = [plan.leaves(tree) for tree in range(plan.n_trees)]
        if plan.votes:
            votes = narrowed(np.concatenate([np.asarray(own.labels) for own in leaves]))
            self.arrays.append(CArray("LEAF_VOTES", "Each leaf's class.", votes))
        else:
            scores = np.concatenate([own.scores for own in leaves]).ravel()
            self.arrays.append(CArray("LEAF_SCORES", "What each leaf adds.", scores))
