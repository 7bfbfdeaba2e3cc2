"""A tree's branches without what the tests above them have already settled."""

from collections.abc import Iterator
from typing import NamedTuple

from treegen.model.conditions import Among, Condition, Range
from treegen.model.outline import Branch, Outline


class Step(NamedTuple):
    node: int
    level: int  # the number of forks above
    conditions: tuple[Condition, ...]  # of the branch that leads here
    place: int  # of that branch among its siblings
    last: bool


class Forks:
    """An outline less its dead branches, and less each test that has one live branch.

    A condition lists no category, and no "missing", that cannot come that far. Every row still
    reaches the same leaf.
    """

    def __init__(self, outline: Outline) -> None:
        self.branches: dict[int, list[Branch]] = {}  # leaves have no entry
        # What each category branch takes of the values that can reach it.
        self.taken: dict[int, Among] = {}
        self.root = 0
        if not outline.flat:
            self._tidy(outline)
        elif not outline.is_leaf(0):
            self.branches[0] = outline.branches(0)

    def walk(self) -> Iterator[Step]:
        """Every node in preorder."""
        stack = [Step(self.root, 0, (), 0, True)]
        while stack:
            yield (step := stack.pop())
            branches = self.branches.get(step.node, ())
            last = len(branches) - 1
            for place in range(last, -1, -1):
                conditions, child = branches[place]
                stack.append(Step(child, step.level + 1, conditions, place, place == last))

    def _tidy(self, outline: Outline) -> None:
        stand_in: dict[int, int] = {}
        for node, region, ways in outline.walk():
            live = []
            for (test,), child, part in ways:
                merged = part.get(test.feature, test)
                shortest = _least(test, merged) if test.feature in region else test
                live.append(Branch((shortest,), child))
                if isinstance(merged, Among):
                    self.taken[child] = merged
            if len(live) == 1:
                stand_in[node] = live[0].node
            elif live:
                self.branches[node] = live
        if not stand_in:
            return
        for node in sorted(stand_in, reverse=True):  # children come later, so they settle first
            stand_in[node] = stand_in.get(stand_in[node], stand_in[node])
        self.root = stand_in.get(0, 0)
        for branches in self.branches.values():
            for place, (conditions, child) in enumerate(branches):
                if child in stand_in:
                    branches[place] = Branch(conditions, stand_in[child])
                    if child in self.taken:
                        self.taken[stand_in[child]] = self.taken[child]


def _least(test: Condition, merged: Condition) -> Condition:
    """The shortest test that picks out `merged` from the values that can reach it."""
    if isinstance(test, Range) and isinstance(merged, Range):
        spans = test.spans
        if len(spans) == 1 and merged.spans and merged.missing == test.missing:  # the usual case
            return test
        if len(spans) > 1 or not merged.spans:
            spans = tuple(s for s in spans if any(s[0] <= m[0] < s[1] for m in merged.spans))
        return Range(test.feature, spans, merged.missing)
    assert isinstance(test, Among) and isinstance(merged, Among)
    if len(merged.codes) <= len(test.codes):
        return merged
    return Among(test.feature, test.codes, test.negated, merged.missing)
