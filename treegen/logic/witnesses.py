"""Single values that stand for a whole condition."""

import math
from fractions import Fraction
from itertools import count

from treegen.model.conditions import Among, Condition
from treegen.model.model import Model
from treegen.model.strict_cuts import SHORT, is_short
from treegen.schema import UNSEEN, Feature
from treegen.words import phrasing


def witness(condition: Condition, feature: Feature) -> float:
    """An encoded value that meets a condition: as ordinary a one as it allows."""
    if isinstance(condition, Among):
        if not condition.negated:
            return min(condition.codes, default=math.nan)
        code = next(code for code in count() if code not in condition.codes)
        return code if code < len(feature.categories) else UNSEEN
    if not condition.spans:
        return math.nan
    low, high = condition.spans[0]
    if high < math.inf:
        return _plain_within(low, high) if feature.kind == "number" else math.floor(high)
    return 0.0 if low == -math.inf else max(math.floor(low) + 1.0, math.nextafter(low, high))


def _plain_within(low: float, high: float) -> float:
    """The upper end of a span or, if that is as long as 29.999999999999996, a rounder value."""
    if is_short(high):
        return high
    for places in range(SHORT):
        rounded = math.floor(Fraction(high) * 10**places) / 10**places
        if rounded > low:
            return rounded
    return high


def stand_ins(model: Model) -> dict[int, float]:
    """For each feature that has one, a value that every test routes as it routes a missing one.

    Saying this once spares a formula an "or missing" at every test of that feature.
    """
    alike: dict[int, Condition] = {}
    for tree in range(len(model.trees)):
        outline = model.outline(tree)
        for node in [0] if outline.flat else range(len(outline.tree)):
            for test in (test for branch in outline.branches(node) for test in branch.conditions):
                if test.missing or outline.flat:
                    taken = test if test.missing else ~test
                    alike[test.feature] = alike.get(test.feature, taken) & taken
    found = {place: witness(alike[place], model.features[place]) for place in sorted(alike)}
    return {place: held for place, held in found.items() if not math.isnan(held)}


def held_in_words(held: float, feature: Feature) -> str:
    if not feature.ordered and held == UNSEEN:
        return "unseen"
    return phrasing.value(feature.decode(held))
