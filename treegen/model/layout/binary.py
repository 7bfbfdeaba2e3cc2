"""Any trees as two-way tests on ranks.

A value's rank is 1 plus the number of its column's cuts that are below it, and a gap's is GAP. No
test can tell two values of one rank apart, so a scorer compares each double only once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Flags, Floats, Ints
from treegen.jit.compiler import Array
from treegen.model.tree import LEAF, Tree, starts
from treegen.schema import UNSEEN, Feature

GAP = 0
NO_SET = -1
MOST_SET_BITS = 2**25  # in all the sets together; past this, categories are cut as numbers are


class Columns(NamedTuple):
    """The features that are tested, and how to rank their values."""

    places: Array  # among the model's features
    first_cut: Array  # column i owns cuts[first_cut[i]:first_cut[i + 1]], of which it has some
    cuts: Array

    @property
    def n_ranks(self) -> Ints:
        return np.diff(self.first_cut) + 2


class _Nodes:
    """The nodes of all the trees, end to end."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        sizes = np.array([len(tree) for tree in trees])
        self.first = starts(sizes)
        shift = np.repeat(self.first[:-1], sizes)
        self.feature = np.concatenate([tree.feature for tree in trees])
        self.n_keys = np.concatenate([tree.key_start[1:] - tree.key_start[:-1] for tree in trees])
        self.key_start = starts(self.n_keys)
        self.owner = np.repeat(np.arange(len(shift)), self.n_keys)
        self.keys = np.concatenate([tree.keys for tree in trees])
        self.children = np.concatenate([tree.children for tree in trees]) + shift[self.owner]
        self.other = np.concatenate([tree.other for tree in trees]) + shift
        self.missing = np.concatenate([tree.missing for tree in trees]) + shift
        first_child = np.append(self.children, LEAF)[self.key_start[:-1]]
        self.first_child = np.where(self.n_keys > 0, first_child, self.missing)

    def two_way(self) -> Flags:
        """Whether every route leads to `first_child` or to `other`."""
        first, other = self.first_child, self.other
        two_way = (self.missing == first) | (self.missing == other)
        third = (self.children != first[self.owner]) & (self.children != other[self.owner])
        two_way[self.owner[third]] = False
        return two_way


class BinaryTrees:
    """Arrays with an entry for each test. Every test comes before those that it leads to.

    A row goes `right` if its rank in `column` is above `cut`, and a gap does if `gap_right`. A test
    that has a `subset` instead sends a row right if `sets[column][subset, rank]`.

    A link is the place of a test, or `~leaf`, where leaves are counted through all the trees.
    """

    def __init__(self, trees: Sequence[Tree], features: Sequence[Feature]) -> None:
        nodes = _Nodes(trees)
        is_leaf = nodes.feature == LEAF
        places = np.flatnonzero(np.bincount(nodes.feature - LEAF)[1:])
        ordered = np.array([feature.ordered for feature in features] + [False])[nodes.feature]
        self.columns, key_ranks = _ranked(nodes, features, places)
        column_of = np.searchsorted(places, nodes.feature)

        two_way = nodes.two_way() & ~is_leaf
        by_cut = two_way & ordered & (nodes.n_keys == 1)
        by_set = two_way & ~ordered
        by_set[by_set] = np.cumsum(self.columns.n_ranks[column_of[by_set]]) <= MOST_SET_BITS
        searches = {
            node: _runs(nodes, node, key_ranks, ordered[node])
            for node in np.flatnonzero(~(is_leaf | by_cut | by_set)).tolist()
        }
        n_tests = (~is_leaf).astype(np.int32)
        n_tests[list(searches)] = [len(runs) - 1 for runs in searches.values()]
        first_test, first_leaf = starts(n_tests), starts(is_leaf)
        link = np.where(is_leaf, ~first_leaf[:-1], first_test[:-1])

        self.roots = link[nodes.first[:-1]]
        self.first_test, self.first_leaf = first_test[nodes.first], first_leaf[nodes.first]
        self.leaf_nodes = np.flatnonzero(is_leaf)
        self.column = np.repeat(column_of, n_tests)
        self.cut, self.left, self.right = np.zeros((3, first_test[-1]), np.int32)
        self.gap_right = np.zeros(first_test[-1], bool)
        self.subset = np.full(first_test[-1], NO_SET, np.int32)

        tests = link[by_cut]
        self.cut[tests] = key_ranks[nodes.key_start[:-1][by_cut]]
        self.gap_right[tests] = (nodes.missing == nodes.other)[by_cut]
        self.left[tests] = link[nodes.first_child[by_cut]]
        self.right[tests] = link[nodes.other[by_cut]]

        self.left[link[by_set]] = link[nodes.other[by_set]]
        self.right[link[by_set]] = link[nodes.first_child[by_set]]
        self.sets: dict[int, Flags] = {}
        for column in np.unique(column_of[by_set]).tolist():
            own = by_set & (column_of == column)
            found = _sets(nodes, own, key_ranks, self.columns.n_ranks[column])
            self.sets[column], self.subset[link[own]] = found

        for node, runs in searches.items():
            self._search(link[node], [(last, link[child]) for last, child in runs])

    def _search(self, test: int, runs: Sequence[tuple[int, int]]) -> int:
        """Fill in tests, from `test` on, that halve the runs until one is left. Gives the link."""
        if len(runs) == 1:
            return runs[0][1]
        half = len(runs) // 2
        self.cut[test] = runs[half - 1][0]
        self.left[test] = self._search(test + 1, runs[:half])
        self.right[test] = self._search(test + half, runs[half:])
        return test


def _ranked(nodes: _Nodes, features: Sequence[Feature], places: Ints) -> tuple[Columns, Ints]:
    """The columns, and the rank of each key."""
    key_feature = nodes.feature[nodes.owner]
    by_feature = np.argsort(key_feature, kind="stable")
    ends = np.searchsorted(key_feature[by_feature], [places, places + 1])
    ranks = np.empty(len(nodes.keys), np.int32)
    cuts: list[Floats] = []
    for place, start, stop in zip(places, *ends, strict=True):
        own, feature = by_feature[start:stop], features[place]
        if feature.ordered:
            distinct, below = np.unique(nodes.keys[own], return_inverse=True)
        else:  # each code has a rank to itself, with unseen codes on either side
            distinct = np.arange(UNSEEN, len(feature.categories), dtype=np.float64)
            below = nodes.keys[own].astype(np.int64) - UNSEEN
        ranks[own] = below + 1
        cuts.append(distinct if len(distinct) else np.zeros(1))
    first_cut = starts(np.array([len(own) for own in cuts], np.int32))
    return Columns(places, first_cut, np.concatenate([np.empty(0), *cuts])), ranks


def _sets(nodes: _Nodes, chosen: Flags, key_ranks: Ints, n_ranks: int) -> tuple[Flags, Ints]:
    """The distinct sets of ranks that lead to a chosen node's first child, and each node's set."""
    members = np.zeros((np.count_nonzero(chosen), n_ranks), bool)
    members[:, GAP] = (nodes.missing == nodes.first_child)[chosen]
    keys = chosen[nodes.owner] & (nodes.children == nodes.first_child[nodes.owner])
    members[np.cumsum(chosen)[nodes.owner[keys]] - 1, key_ranks[keys]] = True
    packed = np.packbits(members, axis=1)
    as_one_value = packed.view(f"V{packed.shape[1]}").ravel()
    _, examples, subset = np.unique(as_one_value, return_index=True, return_inverse=True)
    return members[examples], subset


def _runs(nodes: _Nodes, node: int, key_ranks: Ints, ordered: bool) -> list[tuple[int, int]]:
    """The last rank and the child of each of two or more runs. The last run has no end."""
    own, other = slice(*nodes.key_start[node : node + 2]), int(nodes.other[node])
    runs = [(GAP, int(nodes.missing[node]))]
    for rank, child in zip(key_ranks[own].tolist(), nodes.children[own].tolist(), strict=True):
        if not ordered and runs[-1][0] < rank - 1:
            runs.append((rank - 1, other))
        if runs[-1][1] == child:
            runs.pop()
        runs.append((rank, child))
    return [*runs, (GAP, other)]
