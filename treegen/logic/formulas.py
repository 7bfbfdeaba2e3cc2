"""For each class, a short formula that holds on exactly the rows that get that class.

A formula is some regions joined by "or". Working on cells rather than on true-or-false tests is
what lets `x <= 1 or 1 < x <= 2` become `x <= 2`.
"""

from contextlib import suppress
from dataclasses import replace
from functools import reduce
from operator import or_
from typing import NamedTuple

from treegen.base.errors import LimitError, UnsupportedError
from treegen.logic.cubes import Cube, Grid, TooHard
from treegen.model.conditions import Range, Region
from treegen.model.model import Model

# Steps are counted rather than seconds, so that an export is the same on every machine.
MERGING_STEPS = 20_000_000
PROVING_STEPS = 3_000_000
MOST_REGIONS = 3_000
MIXED = -1


class Formula(NamedTuple):
    terms: list[Region]  # none if the class is never predicted
    minimal: bool  # whether it is proved that no formula has fewer terms


def class_formulas(model: Model) -> list[Formula]:
    """A formula for each of `model.classes`."""
    if not model.classes or model.ensemble:
        kind = "A forest or booster" if model.classes else "A regression model"
        raise UnsupportedError(f"{kind} has no rules per class. Export it as rules instead.")
    labels = model.node_labels().tolist()
    rules = list(model.outline().rules()) if model.rules else _pure_subtrees(model, labels)
    places = range(len(model.classes))
    if len(rules) > MOST_REGIONS and not model.rules:
        return [Formula([r for node, r in rules if labels[node] == c], False) for c in places]
    grid = Grid((region for _, region in rules), MERGING_STEPS)
    cubes = [(labels[node], grid.cube(region)) for node, region in rules]
    if model.rules:
        cubes = _unordered(grid, cubes)
    formulas = []
    for label in places:
        inside = [cube for own, cube in cubes if own == label]
        outside = [cube for own, cube in cubes if own != label]
        formulas.append(_shortest(grid, inside, outside, len(inside) / len(cubes)))
    return formulas


def uniform_outcomes(model: Model, outcomes: list[int]) -> list[int]:
    """For each node of a tree, the outcome that all the leaves under it share, or MIXED."""
    shared: dict[int, int] = {}
    parents = model.trees[0].parent.tolist()
    for node in reversed(range(len(parents))):
        own = shared.setdefault(node, outcomes[node])
        if shared.setdefault(parents[node], own) != own:
            shared[parents[node]] = MIXED
    return [shared[node] for node in range(len(parents))]


def _pure_subtrees(model: Model, labels: list[int]) -> list[tuple[int, Region]]:
    """The highest nodes with one label throughout, which is written into `labels`."""
    labels[:] = uniform_outcomes(model, labels)
    nodes = model.outline().walk(opens=lambda node: labels[node] == MIXED)
    return [(node, region) for node, region, _ in nodes if labels[node] != MIXED]


def _unordered(grid: Grid, rules: list[tuple[int, Cube]]) -> list[tuple[int, Cube]]:
    """A rule list's cubes, each less what earlier rules give to other classes."""
    try:
        return [
            (label, part)
            for place, (label, cube) in enumerate(rules)
            for part in _clear_of(grid, cube, [c for own, c in rules[:place] if own != label])
        ]
    except TooHard:
        raise LimitError(
            "These rules overlap too much to be stated without their order. "
            "Export them as rules instead."
        ) from None


def _clear_of(grid: Grid, cube: Cube, obstacles: list[Cube]) -> list[Cube]:
    """All the largest cubes within `cube` that meet no obstacle."""
    clear = [cube]
    for obstacle in obstacles:
        hit = dict.fromkeys(grid.meeting(obstacle, clear))
        clear = [part for part in clear if part not in hit]
        pieces = {piece for part in hit for piece in grid.escapes(part, obstacle)}
        for piece in sorted(pieces, reverse=True):  # a cube sorts before any cube inside it
            grid.spend(len(clear))
            if not any(piece & part == piece for part in clear):
                clear.append(piece)
    return clear


def _shortest(grid: Grid, inside: list[Cube], outside: list[Cube], effort: float) -> Formula:
    """Improve the cover of `inside` in stages, keeping what is reached when steps run out."""
    cover, minimal = list(inside), not inside
    grid.allow(int(MERGING_STEPS * effort))
    with suppress(TooHard):
        _widen(grid, cover, outside)
        _drop_redundant(grid, cover)
        grid.allow(int(PROVING_STEPS * effort))
        cover = _fewest(grid, inside, _clear_of(grid, grid.everything, outside), cover)
        minimal = True
    grid.allow(int(PROVING_STEPS * effort))
    with suppress(TooHard):
        _trim(grid, cover)
    return Formula([grid.region(cube) for cube in cover], minimal)


def _widen(grid: Grid, cover: list[Cube], outside: list[Cube]) -> None:
    """Grow each cube as far as it can go, and drop those that it swallows."""
    place = 0
    while place < len(cover):
        cube = cover[place]
        for whole_only in (True, False):  # to be rid of a condition is better than to loosen one
            for field in [field for field in grid.fields.values() if field & ~cube]:
                barred = reduce(or_, grid.meeting(cube | field, outside), 0) & field
                if not (barred and whole_only):
                    cube |= field & ~barred
        cover[place:] = [cube, *(later for later in cover[place + 1 :] if later & ~cube)]
        place += 1


def _drop_redundant(grid: Grid, cover: list[Cube]) -> None:
    for place in reversed(range(len(cover))):
        if grid.uncovered(cover[place], cover[:place] + cover[place + 1 :]) is None:
            del cover[place]


def _fewest(grid: Grid, inside: list[Cube], primes: list[Cube], best: list[Cube]) -> list[Cube]:
    """The cover by `primes` with the fewest cubes and then conditions, by branch and bound."""
    sizes = {cube: sum(c.size for c in grid.region(cube).values()) for cube in primes + best}
    primes = sorted(primes, key=sizes.__getitem__, reverse=True)

    def cost(cover: list[Cube]) -> tuple[int, int]:
        return len(cover), sum(sizes[cube] for cube in cover)

    stack: list[list[Cube]] = [[]]
    while stack:
        chosen = stack.pop()
        if cost(chosen) >= cost(best):
            continue
        gaps = [gap for cube in inside if (gap := grid.uncovered(cube, chosen)) is not None]
        # Each gap needs one of the primes that hold it. Gaps that share none need one each.
        choices = sorted((grid.meeting(grid.point(gap), primes) for gap in gaps), key=len)
        taken: set[Cube] = set()
        needed = 0
        for choice in choices:
            if taken.isdisjoint(choice):
                taken.update(choice)
                needed += 1
        if not gaps:
            best = chosen
        elif len(chosen) + needed <= len(best):
            stack += [[*chosen, prime] for prime in choices[0]]
    return best


def _trim(grid: Grid, cover: list[Cube]) -> None:
    """Drop an interval or an "or missing" from a condition where other cubes cover it anyway."""
    for place in range(len(cover)):
        others = cover[:place] + cover[place + 1 :]
        for feature, condition in grid.region(cover[place]).items():
            spares = [condition & replace(~condition, missing=True)] if condition.missing else []
            if isinstance(condition, Range) and len(condition.spans) > 1:
                spares += [Range(feature, (span,), False) for span in condition.spans]
            for spare in spares:
                rest = cover[place] & grid.cube({feature: ~spare})
                covered = grid.uncovered(cover[place] & grid.cube({feature: spare}), others) is None
                if covered and grid.is_possible(rest):
                    cover[place] = rest
