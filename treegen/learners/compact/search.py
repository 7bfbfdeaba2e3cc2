"""The search: look ahead from the top down, then refit tests and move leaves while that helps."""

import heapq
from collections.abc import Iterator
from itertools import count

import numpy as np

from treegen.learners.compact.cells import Branch, Cell
from treegen.learners.compact.grid import Test

ROUNDS = 4  # of moving a leaf
DEEPEST = 100
# The whole search is for trees of up to this many leaves. Over that it costs much and gains little,
# so the larger the tree, the smaller the subtrees in which it looks ahead, and no leaf moves.
SMALL = 64
NEGLIGIBLE = 1e-7  # the tallies are on the scale of rows


def best_tree(root: Cell, max_leaves: int | None, max_depth: int | None) -> Branch:
    leaves = max_leaves or len(root.rows)
    depth = DEEPEST if max_depth is None else min(max_depth, DEEPEST)
    reach = SMALL * SMALL // grown(Branch(root), leaves, depth).size
    tree = _refitted(_looking_ahead(root, leaves, depth, reach))
    if tree.size > SMALL:
        return tree
    for _ in range(ROUNDS):
        tried = _refitted(grown(_less_one_leaf(tree), leaves, depth))
        if tried.worth <= tree.worth + NEGLIGIBLE:
            break
        tree = tried
    return tree


def _looking_ahead(cell: Cell, leaves: int, depth: int, reach: int) -> Branch:
    """Judge each of a node's best tests by the whole subtree that greedy growth gives it."""
    if leaves < 2 or depth < 1:
        return Branch(cell)
    best = Branch(cell)
    for test in cell.tests:
        tried = grown(_forked(cell, test), leaves, depth)
        if tried.worth > best.worth:
            best = tried
        if tried.size > reach:
            break
    if best.test is None:
        return best
    cell.forget_parts(but=best.test)
    left, right = best.children
    left = _looking_ahead(left.cell, leaves - right.size, depth - 1, reach)
    right = _looking_ahead(right.cell, leaves - left.size, depth - 1, reach)
    return Branch(cell, best.test, (left, right))


def _forked(cell: Cell, test: Test) -> Branch:
    return Branch(cell, test, tuple(map(Branch, cell.parts(test))))


def grown(tree: Branch, leaves: int, depth: int) -> Branch:
    """The tree with its best leaves split in turn, as long as that pays and there is room."""
    queue: list[tuple[float, int, Cell, int]] = []
    arrivals, split, room = count(), set(), leaves - tree.size

    def offer(branch: Branch, levels: int) -> None:
        if levels < 1 or room < 1:
            return
        if branch.test is None:
            heapq.heappush(queue, (-branch.cell.gain, next(arrivals), branch.cell, levels))
        elif levels > 1:
            branch.cell.prepare_parts(branch.test)
            for child in branch.children:
                offer(child, levels - 1)

    def built(branch: Branch) -> Branch:
        if branch.cell in split:
            branch = _forked(branch.cell, branch.cell.tests[0])
        return branch._replace(children=tuple(map(built, branch.children)))

    offer(tree, depth)
    while room > 0 and queue and queue[0][0] < 0:
        *_, cell, levels = heapq.heappop(queue)
        split.add(cell)
        room -= 1
        offer(_forked(cell, cell.tests[0]), levels)
    return built(tree)


def _refitted(tree: Branch) -> Branch:
    """From the top down, give each node the test that best suits the two subtrees under it."""
    if tree.test is None:
        return tree
    cell = tree.cell
    tests = cell.problem.grid.best_tests(
        cell.problem.grid.histogram(cell.rows, tree.leanings()[np.newaxis]),
        lambda sums: -sums,
        lambda left, right: left[0],
        cell.problem.least_real,
        count=1,
    )
    for test in tests:
        tried = tree._replace(test=test).on(cell)
        if tried.worth > tree.worth + NEGLIGIBLE:
            tree = tried
    return tree._replace(children=tuple(map(_refitted, tree.children)))


def _less_one_leaf(tree: Branch) -> Branch:
    return max(_removals(tree), key=lambda removal: removal[0], default=(0, tree))[1]


def _removals(tree: Branch) -> Iterator[tuple[float, Branch]]:
    """The tree without each leaf, whose rows go to its sibling, and the change in its worth."""
    for side, child in enumerate(tree.children):
        if child.test is None:
            rest = tree.children[1 - side].on(tree.cell)
            yield rest.worth - tree.worth, rest
        for change, smaller in _removals(child):
            children = list(tree.children)
            children[side] = smaller
            yield change, tree._replace(children=tuple(children))
