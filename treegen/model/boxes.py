"""Which leaves a row can pass between when just one of its values rises."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Flags, Floats, Ints
from treegen.model.conditions import Condition, Range, Span
from treegen.model.outline import Outline
from treegen.model.tree import LEAF, Tree
from treegen.schema import UNSEEN, Feature

# A box's marks are bits: one for a gap, one for unseen categories, then one for each category.
GAP, NOVEL, FIRST_CATEGORY = 1, 2, 4
NO_SPAN = (0.0, 0.0)
AT_ONCE = 1 << 14  # pairs, which bounds the memory in use


class TooLarge(Exception):
    """The work would pass the limit that was set for it."""


class Steps(NamedTuple):
    """Pairs of boxes: a row goes from `lower` to `upper` if its value in `column` passes a cut."""

    lower: Ints
    upper: Ints
    column: Ints

    def only(self, which: np.ndarray | slice) -> "Steps":
        return Steps(*(part[which] for part in self))


class Boxes:
    """A tree, or the chain of a rule list, unfolded so that each node's rows form a box.

    In each column that the tree tests, a box has the values with `low < x <= high`, and those of
    its `marks`. A category that has an order counts as its rank. A box's children lie together.
    """

    def __init__(self, tree: Tree, features: Sequence[Feature], most: float = math.inf) -> None:
        self.places: list[int] = np.unique(tree.feature[tree.feature != LEAF]).tolist()
        self.features = [features[place] for place in self.places]
        columns = {place: column for column, place in enumerate(self.places)}
        outline, tested = Outline(tree, features), tree.feature.tolist()
        wholes = [_whole(feature) for feature in self.features]
        nodes, sides, first, cuts = [0], [wholes], [], []
        for node, own in zip(nodes, sides, strict=True):  # both grow as the walk goes on
            first.append(len(nodes))
            if tested[node] == LEAF:
                continue
            if len(nodes) > most:
                raise TooLarge
            column, spans = columns[tested[node]], []
            low, high, marks = own[column]
            for (condition,), child in outline.branches(node):
                for (start, end), passed in _parts(condition, self.features[column]):
                    span = max(low, start), min(high, end)
                    if span[0] < span[1]:
                        spans.append((span, len(nodes)))
                    elif marks & passed:
                        span = NO_SPAN
                    else:
                        continue
                    nodes.append(child)
                    sides.append([*own[:column], (*span, marks & passed), *own[column + 1 :]])
            spans.sort()
            cuts += [(spans[at - 1][1], spans[at][1], column) for at in range(1, len(spans))]
        self.node, self._first = np.array(nodes), np.array([*first, len(nodes)])
        self._n_children = np.diff(self._first)
        self._column = np.searchsorted(self.places, tree.feature[self.node])
        table = np.array(sides, object).reshape(len(nodes), len(wholes), 3)
        self.low, self.high = table[..., 0].astype(float), table[..., 1].astype(float)
        is_narrow = all(marks < 2**63 for _, _, marks in wholes)
        self.marks = table[..., 2].astype(np.int64 if is_narrow else object)
        self._cuts = Steps(*np.array(cuts, np.intp).reshape(-1, 3).T)

    def steps(self, wanted: Flags, falling: Floats | None = None) -> Iterator[Steps]:
        """Batches of the steps between leaves, along the features that are `wanted`.

        Given a figure for each node, just those steps on which it falls. A batch may be empty.
        Between batches, the caller may clear the flags of features that it has done with.
        """
        least, greatest = (None, None) if falling is None else self._extremes(falling)
        waiting = [self._cuts]
        while waiting:
            pairs = waiting.pop()
            pairs = pairs.only(wanted[self.places][pairs.column])
            if len(pairs.lower) > AT_ONCE:
                waiting += [pairs.only(slice(half, None, 2)) for half in (0, 1)]
                continue
            if least is not None and greatest is not None:
                pairs = pairs.only(greatest[pairs.lower] > least[pairs.upper])
            is_open = self._n_children[pairs.lower] + self._n_children[pairs.upper] > 0
            yield pairs.only(~is_open)
            if is_open.any():
                waiting.append(self._opened(pairs.only(is_open)))

    def _opened(self, pairs: Steps) -> Steps:
        """Each pair with one box replaced by those of its children that still face the other."""
        opens_lower = self._n_children[pairs.lower] > 0
        opened = np.where(opens_lower, pairs.lower, pairs.upper)
        counts = self._n_children[opened]
        source = np.repeat(np.arange(len(opened)), counts)
        child = np.arange(len(source)) + (self._first[opened] - counts.cumsum() + counts)[source]
        lower = np.where(opens_lower[source], child, pairs.lower[source])
        upper = np.where(opens_lower[source], pairs.upper[source], child)
        column, tested = pairs.column[source], self._column[opened][source]
        low, high = (
            [ends[box, tested] for box in (lower, upper)] for ends in (self.low, self.high)
        )
        overlap = np.maximum(low[0], low[1]) < np.minimum(high[0], high[1])
        overlap |= (self.marks[lower, tested] & self.marks[upper, tested]) != 0
        touch = (high[0] == low[1]) & (low[0] < high[0]) & (low[1] < high[1])
        return Steps(lower, upper, column).only(np.where(tested == column, touch, overlap))

    def _extremes(self, figures: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest figure among the leaves of each box."""
        least, greatest = figures[self.node].tolist(), figures[self.node].tolist()
        first = self._first.tolist()
        for box in np.flatnonzero(self._n_children)[::-1].tolist():
            children = slice(first[box], first[box + 1])
            least[box], greatest[box] = min(least[children]), max(greatest[children])
        return np.array(least), np.array(greatest)

    def tested_in(self, *boxes: int) -> list[int]:
        """The places of the features that limit any of these boxes."""
        own = list(boxes)
        limited = [(part[own] != part[0]).any(axis=0) for part in (self.low, self.high, self.marks)]
        return [self.places[column] for column in np.flatnonzero(np.any(limited, axis=0))]

    def rows(self, lower: int, upper: int, stepped: int, usual: Floats) -> Floats:
        """A row in each box of a step, alike but in its column, and like `usual` where possible."""
        rows = np.array([usual, usual])
        for column, (place, feature) in enumerate(zip(self.places, self.features, strict=True)):
            low, high = self.low[[lower, upper], column], self.high[[lower, upper], column]
            if column == stepped:
                rows[:, place] = [_within(low[at], high[at], feature, high[0]) for at in (0, 1)]
            elif low.max() < high.min():
                near = usual[place] if feature.ordered else 0.0
                rows[:, place] = _within(low.max(), high.min(), feature, near)
            else:
                rows[:, place] = _marked(int(self.marks[lower, column] & self.marks[upper, column]))
        return rows


def _whole(feature: Feature) -> tuple[float, float, int]:
    if feature.ordered:
        return -math.inf, math.inf, GAP
    if feature.order:
        return -1.0, len(feature.order) - 1.0, GAP | NOVEL
    return *NO_SPAN, (FIRST_CATEGORY << len(feature.categories)) - 1


def _parts(condition: Condition, feature: Feature) -> list[tuple[Span, int]]:
    """A condition as spans and marks that do not overlap."""
    marks = GAP if condition.missing else 0
    if isinstance(condition, Range):
        spans = condition.spans
    elif feature.order:
        ranks = sorted(feature.ranks[code] for code in condition.codes)
        ranked = Range(condition.feature, tuple((rank - 1.0, rank + 0.0) for rank in ranks), False)
        spans = (~ranked if condition.negated else ~~ranked).spans  # which joins those that touch
        marks |= NOVEL if condition.negated else 0
    else:
        spans, listed = (), sum(FIRST_CATEGORY << code for code in condition.codes)
        marks |= ~(listed | GAP) if condition.negated else listed
    first, *rest = spans or (NO_SPAN,)
    return [(first, marks), *((span, 0) for span in rest)]


def _within(low: float, high: float, feature: Feature, near: float) -> float:
    """A value of the feature in a span: `near`, or else a short one by the end nearest to it."""
    if feature.order:
        return float(feature.ranks.index(int(min(max(near, low + 1), high))))
    if feature.kind == "boolean":
        return float(near > 0.5) if low < 0 and high > 1 else float(high > 1)
    if low < near <= high:
        return near
    if near > high:
        return high
    above = (float(np.floor(float(low) * 10**digits + 1)) / 10**digits for digits in range(7))
    return next((x for x in above if low < x <= high), math.nextafter(low, math.inf))


def _marked(marks: int) -> float:
    """A known category if there is one, and else a gap, or else an unseen category."""
    if codes := marks // FIRST_CATEGORY:
        return float((codes & -codes).bit_length() - 1)
    return math.nan if marks & GAP else UNSEEN
