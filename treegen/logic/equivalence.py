"""Deciding, without data, whether two trees or rule lists agree on every possible row."""

from collections.abc import Callable, Hashable, Iterator, Sequence

from treegen.logic.common_ground import Restated
from treegen.logic.cubes import Grid, TooHard
from treegen.logic.formulas import MIXED, uniform_outcomes
from treegen.model.conditions import Region
from treegen.model.outline import Way

# Comparing rule lists is as hard as satisfiability, so the search has an end.
LIST_STEPS = 60_000_000
TREE_STEPS = 2_000_000


def disagreement(
    old: Restated, new: Restated, said_by_old: Sequence[Hashable], said_by_new: Sequence[Hashable]
) -> Region | None:
    """A region throughout which the two differ in what their nodes say; None if there is none.

    Raises TooHard if that cannot be settled in a few seconds.
    """
    codes: dict[Hashable, int] = {}
    ours, theirs = (
        [codes.setdefault(outcome, len(codes)) for outcome in said]
        for said in (said_by_old, said_by_new)
    )
    if not (old.flat or new.flat):
        return _between_trees(old, new, ours, theirs)
    if not new.flat:
        old, new, ours, theirs = new, old, theirs, ours
    found = meetings(old, new, lambda leaf, other: ours[leaf] != theirs[other])
    return next((region for _, _, region in found), None)


def _between_trees(
    old: Restated, new: Restated, ours: list[int], theirs: list[int]
) -> Region | None:
    """Descend both trees together, so that parts they have in common are walked only once."""
    ours, theirs = uniform_outcomes(old.model, ours), uniform_outcomes(new.model, theirs)
    stack: list[tuple[int, int, Region]] = [(0, 0, {})]
    for _ in range(TREE_STEPS + 4 * (len(ours) + len(theirs))):
        if not stack:
            return None
        here, there, region = stack.pop()
        if MIXED not in (ours[here], theirs[there]):
            if ours[here] != theirs[there]:
                return region
            continue
        for _, child, part in reversed(_onward(old, ours, here, region)):
            for _, other, piece in reversed(_onward(new, theirs, there, part)):
                stack.append((child, other, piece))
    raise TooHard


def _onward(side: Restated, outcomes: list[int], node: int, region: Region) -> list[Way]:
    """The ways out of a node, or the node itself if all below it say the same."""
    return side.ways(node, region) if outcomes[node] == MIXED else [Way((), node, region)]


def meetings(
    either: Restated, listed: Restated, wanted: Callable[[int, int], bool]
) -> Iterator[tuple[int, int, Region]]:
    """The `wanted` pairs of leaves that share rows which no earlier rule takes, with a region."""
    own_rules, other_rules = list(either.rules()), list(listed.rules())
    grid = Grid((region for _, region in own_rules + other_rules), LIST_STEPS)
    leaves: dict[int, int] = {}
    for leaf, region in other_rules:
        leaves.setdefault(grid.cube(region), leaf)  # a repeated rule never fires
    others = list(leaves)
    earlier: dict[int, None] = {}
    for leaf, region in own_rules:
        cube = grid.cube(region)
        taken = grid.meeting(cube, list(earlier))
        for other in grid.meeting(cube, others):
            if other in earlier:
                continue
            if (
                wanted(leaf, leaves[other])
                and (gap := grid.uncovered(cube & other, taken)) is not None
            ):
                yield leaf, leaves[other], grid.region(gap)
            if cube & other == cube:
                break
            taken.append(other)
        if either.flat:
            earlier[cube] = None
