"""Regions as bits of one integer, so that searches over many overlapping rules are quick."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from treegen.model.conditions import Among, Condition, Range, Region

Cube = int


class TooHard(Exception):
    """A search used up the steps that it was allowed."""


class Grid:
    """The cells into which some conditions cut each feature.

    A cube has a field per feature, with a bit for each cell that it allows: first the intervals
    between cuts, or the categories named and then all others; last, missing. `&` intersects cubes.
    A spare bit above each field lets one addition test all the fields for emptiness.
    """

    def __init__(self, regions: Iterable[Region], steps: int) -> None:
        marks: dict[int, set[float]] = {}
        self._categorical = set()
        for region in regions:
            for feature, condition in region.items():
                own = marks.setdefault(feature, set())
                if isinstance(condition, Among):
                    self._categorical.add(feature)
                    own |= condition.codes
                else:
                    own.update(e for span in condition.spans for e in span if math.isfinite(e))
        self._marks = {feature: sorted(own) for feature, own in marks.items()}
        self._places = {f: {m: i for i, m in enumerate(own)} for f, own in self._marks.items()}
        self._start: dict[int, int] = {}
        self.fields: dict[int, Cube] = {}
        width = self._spares = 0
        for feature, own in marks.items():
            self._start[feature] = width
            self.fields[feature] = ((4 << len(own)) - 1) << width
            width += len(own) + 3
            self._spares |= 1 << (width - 1)
        self.everything = sum(self.fields.values())
        self._steps_left = steps
        self._step_cost = 1 + width // 2048  # arithmetic slows down as the integers lengthen

    def spend(self, steps: int) -> None:
        self._steps_left -= steps * self._step_cost
        if self._steps_left < 0:
            raise TooHard

    def allow(self, steps: int) -> None:
        self._steps_left = steps

    def cube(self, region: Region) -> Cube:
        cube = self.everything
        for feature, condition in region.items():
            cube &= ~self.fields[feature] | self._bits(condition) << self._start[feature]
        return cube

    def cell(self, row: Mapping[int, float]) -> Cube:
        """The cell that holds a row, which has a value for each feature of the grid."""
        cube = 0
        for feature, marks in self._marks.items():
            if math.isnan(held := row[feature]):
                place = len(marks) + 1
            elif feature in self._categorical:
                place = self._places[feature].get(held, len(marks))
            else:
                place = bisect_left(marks, held)
            cube |= 1 << self._start[feature] + place
        return cube

    def region(self, cube: Cube) -> Region:
        return {f: self._condition(f, cube) for f, field in self.fields.items() if field & ~cube}

    def is_possible(self, cube: Cube) -> bool:
        return (cube + self.everything) & self._spares == self._spares

    def meeting(self, cube: Cube, others: Sequence[Cube]) -> list[Cube]:
        """Those of `others` that share a point with `cube`."""
        self.spend(1 + len(others))
        everything, spares = self.everything, self._spares
        return [other for other in others if ((cube & other) + everything) & spares == spares]

    def escapes(self, cube: Cube, other: Cube) -> list[Cube]:
        """The largest parts of `cube` outside `other`: one for each feature that lets it out."""
        self.spend(len(self.fields))
        outside = cube & ~other
        return [cube & ~(other & field) for field in self.fields.values() if outside & field]

    def without(self, cube: Cube, other: Cube) -> list[Cube]:
        """The rest of `cube`, which meets `other`, in parts that do not overlap."""
        self.spend(len(self.fields))
        parts, outside = [], cube & ~other
        for field in self.fields.values():
            if outside & field:
                parts.append(cube & ~(other & field))
                cube &= other | ~field
        return parts

    def uncovered(self, cube: Cube, others: Sequence[Cube]) -> Cube | None:
        """Some part of `cube` that is in none of `others`, if there is one."""
        stack = [(cube, others)]
        while stack:
            part, near = stack.pop()
            near = self.meeting(part, near)
            if not near:
                return part
            # The one that leaves least outside it has the fewest ways out, often none or one.
            closest = min(near, key=lambda other: self._count_fields(part & ~other))
            self.spend(2 * len(near))
            stack += [(rest, near) for rest in self.without(part, closest)]
        return None

    def point(self, cube: Cube) -> Cube:
        """One cell of a cube."""
        return sum(cube & field & -(cube & field) for field in self.fields.values())

    def _count_fields(self, bits: int) -> int:
        return ((bits + self.everything) & self._spares).bit_count()

    def _bits(self, condition: Condition) -> int:
        places = self._places[condition.feature]
        present = (2 << len(places)) - 1
        if isinstance(condition, Among):
            bits = sum(1 << places[code] for code in condition.codes)
            bits ^= present * condition.negated
        else:
            ends = (
                (places.get(low, -1), places.get(high, len(places)))
                for low, high in condition.spans
            )
            bits = sum((2 << last) - (1 << before + 1) for before, last in ends)
        return bits | (present + 1) * condition.missing

    def _condition(self, feature: int, cube: Cube) -> Condition:
        marks = self._marks[feature]
        bits = (cube & self.fields[feature]) >> self._start[feature]
        *cells, missing = (digit == "1" for digit in reversed(f"{bits:0{len(marks) + 2}b}"))
        if feature in self._categorical:
            codes = (int(m) for m, cell in zip(marks, cells, strict=False) if cell != cells[-1])
            return Among(feature, frozenset(codes), cells[-1], missing)
        ends = [-math.inf, *marks, math.inf]
        runs = (list(run) for on, run in groupby(range(len(cells)), cells.__getitem__) if on)
        return Range(feature, tuple((ends[run[0]], ends[run[-1] + 1]) for run in runs), missing)
