"""Which rules came, went or changed between two trees or rule lists."""

import math
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Hashable
from typing import NamedTuple

from treegen.logic.common_ground import Restated
from treegen.logic.cubes import Grid, TooHard
from treegen.model.conditions import Among, Condition, Region
from treegen.schema import Label

LOOK_AHEAD = 8  # alike rules tried as the successor of one, so that matching stays linear
COVERING_STEPS = 2_000_000


class Rule(NamedTuple):
    number: int
    region: Region
    outcome: Label


class RuleChanges(NamedTuple):
    kept: int
    changed: list[tuple[Rule, Rule]]  # another outcome, or the same tests with other values
    moved: list[tuple[Rule, Rule]]  # in a rule list, now tried in another order
    went: list[Rule]
    came: list[Rule]


def rule_changes(old: Restated, new: Restated) -> RuleChanges:
    """Rules are matched by what they say, because one new rule renumbers all those after it."""
    went, came = _rules(old), _rules(new)
    same = _pair_off(went, came, lambda rule: frozenset(rule.region.values()))
    alike = _pair_off(went, came, lambda rule: frozenset(map(_shape, rule.region.values())))
    kept = [(before, after) for before, after in same if before.outcome == after.outcome]
    changed = alike + [(before, after) for before, after in same if before.outcome != after.outcome]
    moved = _out_of_order(kept) if old.flat and new.flat else []
    changed.sort(key=lambda pair: pair[0].number)
    return RuleChanges(len(kept) - len(moved), changed, moved, [*went.values()], [*came.values()])


def _rules(side: Restated) -> dict[int, Rule]:
    numbers = side.rule_numbers
    rules = {leaf: Rule(numbers[leaf], region, side.answers[leaf]) for leaf, region in side.rules()}
    if side.flat and not side.tree.rows[max(rules)] and _leave_nothing([*rules.values()][:-1]):
        del rules[max(rules)]  # a list must end in a default, even one that no row can reach
    return rules


def _leave_nothing(rules: list[Rule]) -> bool:
    grid = Grid((rule.region for rule in rules), COVERING_STEPS)
    try:
        return grid.uncovered(grid.everything, [grid.cube(rule.region) for rule in rules]) is None
    except TooHard:
        return False


def _shape(condition: Condition) -> Hashable:
    """A condition without its values: the column, and which way it faces."""
    if isinstance(condition, Among):
        return condition.feature
    return condition.feature, *(math.isfinite(end) for span in condition.spans for end in span)


def _pair_off(
    went: dict[int, Rule], came: dict[int, Rule], key: Callable[[Rule], Hashable]
) -> list[tuple[Rule, Rule]]:
    """Take out the pairs that have some rows in common and one key, which implies like columns."""
    waiting: dict[Hashable, deque[int]] = {}
    for leaf, rule in came.items():
        waiting.setdefault(key(rule), deque()).append(leaf)
    pairs = []
    for leaf, rule in list(went.items()):
        queue = waiting.get(key(rule), deque())
        for place in range(min(len(queue), LOOK_AHEAD)):
            other = came[queue[place]].region
            if not any((test & other[f]).is_empty for f, test in rule.region.items()):
                pairs.append((went.pop(leaf), came.pop(queue[place])))
                del queue[place]
                break
    return pairs


def _out_of_order(pairs: list[tuple[Rule, Rule]]) -> list[tuple[Rule, Rule]]:
    """The fewest rules whose moves explain the new order: all but a longest rising run."""
    ends: list[int] = []
    lengths = []
    for _, after in pairs:
        length = bisect_left(ends, after.number)
        ends[length : length + 1] = [after.number]
        lengths.append(length)
    moved, wanted = [], len(ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            wanted -= 1
        else:
            moved.append(pair)
    return moved[::-1]
