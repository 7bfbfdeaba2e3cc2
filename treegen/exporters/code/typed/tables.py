"""Trees as tables of two-way cuts, for a model that is too large to read as `if` statements."""

import math
from collections.abc import Sequence

import numpy as np

from treegen.dataset import Floats
from treegen.exporters.code.typed.literals import date_digits
from treegen.exporters.plan import Input, Plan
from treegen.model.tree import LEAF, Tree

Routes = list[tuple[float, int]]  # rising cuts, each with the node for the values up to it


class Tables:
    """Node i compares the value at `column[i]` with `cut[i]`, and leads to `low`, `high` or `gap`.

    A node below zero is the leaf `-1 - node`. That is a place in rule order for a lone tree, a
    class for a vote, and otherwise a row of `scores`. Text is compared by its place among the
    categories, or -1 if unseen, so that a set of categories is some cuts too.
    """

    def __init__(self, plan: Plan) -> None:
        self._inputs = {column.place: (slot, column) for slot, column in enumerate(plan.inputs)}
        self._nodes: list[tuple[int, float, int, int, int]] = []
        leaves = [plan.leaves(tree) for tree in range(plan.n_trees)]
        self.scores: Floats = np.concatenate([own.scores for own in leaves])
        if plan.votes:
            ends = np.concatenate([np.asarray(own.labels) for own in leaves])
        elif plan.totals:  # many leaves give the same scores
            self.scores, ends = np.unique(self.scores, axis=0, return_inverse=True)
        else:
            ends = np.arange(len(self.scores))
        by_tree = np.split(ends.ravel(), np.cumsum([len(own.nodes) for own in leaves])[:-1])
        trees = zip(plan.model.trees, by_tree, strict=True)
        self.roots = [self._add_tree(tree, own.tolist()) for tree, own in trees]
        parts = zip(*self._nodes, strict=True) if self._nodes else [()] * 5
        self.column, self.cut, self.low, self.high, self.gap = parts

    def _add_tree(self, tree: Tree, ends: Sequence[int]) -> int:
        """From the leaves up, as children come after their parents. Returns the root."""
        made = {node: -1 - end for node, end in zip(tree.leaves.tolist(), ends, strict=True)}
        keys, children, starts = tree.keys.tolist(), tree.children.tolist(), tree.key_start.tolist()
        places, others, gaps = tree.feature.tolist(), tree.other.tolist(), tree.missing.tolist()
        for node in reversed(range(len(tree))):
            if places[node] == LEAF:
                continue
            slot, column = self._inputs[places[node]]
            own = [(keys[at], made[children[at]]) for at in range(starts[node], starts[node + 1])]
            routes = _as_cuts(column, own, made[others[node]])
            made[node] = self._add_search(slot, routes, made[gaps[node]])
        return made[0]

    def _add_search(self, slot: int, routes: Routes, gap: int) -> int:
        """Nodes that find a value's route by halving."""
        middle = len(routes) // 2
        low, high = (
            half[0][1] if len(half) == 1 else self._add_search(slot, half, gap)
            for half in (routes[:middle], routes[middle:])
        )
        self._nodes.append((slot, routes[middle - 1][0], low, high, gap))
        return len(self._nodes) - 1


def _as_cuts(column: Input, keyed: Routes, other: int) -> Routes:
    """A node's keys as two routes or more. The last has no limit."""
    if column.kind == "date":
        days = ((column.feature.decode(key), child) for key, child in keyed)
        keyed = [(float(date_digits(day)), child) for day, child in days]  # type: ignore[arg-type]
    elif not column.feature.ordered:
        keyed = _around_categories(column, keyed, other)
    return [*(keyed or [(0.0, other)]), (math.inf, other)]


def _around_categories(column: Input, keyed: Routes, other: int) -> Routes:
    """A cut at each category and one just below it, less those that part nothing."""
    children: dict[float, int] = {}
    for key, child in keyed:
        value = key if column.kind == "text" else float(column.feature.categories[int(key)])
        below = value - 1 if column.kind == "text" else math.nextafter(value, -math.inf)
        children.setdefault(below, other)
        children.setdefault(value, child)
    following = [*children.values(), other][1:]
    pairs = zip(children.items(), following, strict=True)
    return [(cut, child) for (cut, child), after in pairs if child != after]
