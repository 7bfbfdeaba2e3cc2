"""Regions that share out all rows between them, as the tree whose leaves they are."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, pairwise
from operator import or_

from treegen.logic.cubes import Cube, Grid
from treegen.model.conditions import Among, Condition, Region
from treegen.model.tree import Node, Tree

Group = list[int]  # places among the regions


def tree_of(regions: Sequence[Region]) -> tuple[Tree, list[int]] | None:
    """A tree with no figures, and which region each of its leaves is, in order.

    None if the regions overlap, leave a gap, or cannot be parted one test at a time. The leaves
    keep the regions' order wherever a tree can.
    """
    grid = Grid(regions, steps=0)
    cubes = list(map(grid.cube, regions))
    if not cubes or not all(map(grid.is_possible, cubes)):
        return None
    nodes, leaves = [Node([0.0])], []
    order: list[int] = []
    stack = [(0, list(range(len(cubes))), grid.everything)]
    while stack:
        node, members, scope = stack.pop()
        order.append(node)
        if len(members) == 1:
            if cubes[members[0]] != scope:
                return None
            leaves.append(members[0])
            continue
        split = next(_splits(members, regions[members[0]], cubes, grid), None)
        if split is None:
            return None
        feature, groups = split
        field = grid.fields[feature]
        shares = [reduce(or_, (cubes[member] for member in group)) & field for group in groups]
        if sum(shares) != scope & field:
            return None
        children = range(len(nodes), len(nodes) + len(groups))
        tests = [reduce(or_, {regions[member][feature] for member in group}) for group in groups]
        nodes[node] = _fork(tests, children)
        nodes += [Node([0.0]) for _ in groups]
        scopes = [scope & ~field | share for share in shares]
        stack += reversed(list(zip(children, groups, scopes, strict=True)))
    return _renumbered(nodes, order), leaves


def _splits(
    members: Group, first: Region, cubes: list[Cube], grid: Grid
) -> Iterator[tuple[int, list[Group]]]:
    """Features that part the members into groups: first those that keep them in their order."""
    own = [cubes[member] for member in members]
    before, after = accumulate(own, or_), list(accumulate(reversed(own), or_))[::-1]
    shared = [ours & theirs for ours, theirs in zip(before, after[1:], strict=False)]
    for feature in first:
        field = grid.fields[feature]
        if starts := [place for place, bits in enumerate(shared, 1) if not bits & field]:
            yield feature, [members[a:b] for a, b in pairwise([0, *starts, len(members)])]
    for feature in first:
        groups: dict[Cube, Group] = {}
        for member, cube in zip(members, own, strict=True):
            bits, group = cube & grid.fields[feature], [member]
            for met in [other for other in groups if other & bits]:
                bits, group = bits | met, groups.pop(met) + group
            groups[bits] = group
        if len(groups) > 1:
            yield feature, sorted(map(sorted, groups.values()))


def _fork(tests: list[Condition], children: Sequence[int]) -> Node:
    """Values that pass none of the tests cannot come this far, so they join a neighbour."""
    pairs = list(zip(tests, children, strict=True))
    missing = next((child for test, child in pairs if test.missing), children[-1])
    routes: dict[float, int] = {}
    for test, child in pairs:
        if not isinstance(test, Among):
            routes |= {high: child for _, high in test.spans}
        elif test.negated:
            routes[math.inf] = child
        else:
            routes |= dict.fromkeys(test.codes, child)
    other = routes.pop(max(routes))
    if isinstance(tests[0], Among):
        routes = {code: child for code, child in routes.items() if child != other}
    keys = sorted(routes)
    return Node([0.0], 0, 0, 0, tests[0].feature, keys, [routes[k] for k in keys], other, missing)


def _renumbered(nodes: list[Node], order: list[int]) -> Tree:
    places = {node: place for place, node in enumerate(order)}
    for node in nodes:
        if node.other in places:
            node.children = [places[child] for child in node.children]
            node.other, node.missing = places[node.other], places[node.missing]
    return Tree.from_nodes([nodes[node] for node in order])
