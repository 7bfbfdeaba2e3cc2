"""A file's branches as one run of rules, of which the first that holds decides."""

from dataclasses import replace
from typing import NamedTuple

from treegen.logic.cubes import Grid
from treegen.model.conditions import Region, is_possible, narrowed
from treegen.rulebook.binding import Binder
from treegen.rulebook.grammar import Garbled
from treegen.rulebook.routes import Routes
from treegen.rulebook.sheet import Branch

STEPS = 20_000_000


class Written(NamedTuple):
    """One rule, as the file has it."""

    line: int
    region: Region
    outcome: float | None  # a place among the classes, or an amount; None if it is left open
    branch: Branch | None = None  # None for a hole: where rows end up if a block has no else
    noted_gaps: frozenset[int] = frozenset()  # features whose gaps pass only because of a note

    @property
    def is_hole(self) -> bool:
        return self.branch is None

    @property
    def has_figures(self) -> bool:
        """Whether treegen wrote it, or a rule that it was copied from."""
        return self.branch is not None and bool(self.branch.evidence)


def flattened(binder: Binder, routes: Routes) -> list[Written]:
    sheet, rules = binder.sheet, []
    stack: list[Written | tuple[Branch, Region]] = [(sheet.top, {})]
    while stack:
        if isinstance(step := stack.pop(), Written):
            rules.append(step)
        else:
            stack += reversed(_inside(*step, binder, routes))
    return _with_words_over_notes(rules) if sheet.is_exclusive else rules


def _inside(
    block: Branch, scope: Region, binder: Binder, routes: Routes
) -> list[Written | tuple[Branch, Region]]:
    steps: list[Written | tuple[Branch, Region]] = []
    rest = scope  # less what the branches so far have taken, where one condition can say that
    for branch in block.branches:
        regions = binder.regions(branch)
        noted = _noted(branch, block, binder, routes, regions)
        for region in regions:
            part = narrowed(rest, region.values())
            if not is_possible(part):  # left whole, so that the review can show what hides it
                part = narrowed(scope, region.values())
            if branch.conclusion:
                outcome = binder.outcome(branch.conclusion)
                steps.append(Written(branch.line, part, outcome, branch, noted))
            else:
                steps.append((branch, part))
            if branch.is_nested and len(region) == 1 and not binder.sheet.is_list:
                rest = narrowed(rest, [~condition for condition in region.values()])
    if all(branch.premises for branch in block.branches) and is_possible(rest):
        steps.append(Written(block.line or block.branches[-1].line, rest, None))
    return steps


def _noted(
    branch: Branch, block: Branch, binder: Binder, routes: Routes, regions: list[Region]
) -> frozenset[int]:
    """Widen the regions as the notes say, and give the features whose gaps now pass."""
    gaps: set[int] = set()
    for note in routes.get(branch, ()):
        place = binder.find(note.column)
        for region in regions:
            if place is None or place not in region:
                continue
            if note.odd == "unseen":
                try:
                    region[place] |= binder.unseen(place)
                except Garbled as fault:
                    raise binder.sheet.mistake(note.line, str(fault)) from None
            elif not region[place].missing and not _is_overruled(
                branch, block, note.column, binder
            ):
                region[place] = replace(region[place], missing=True)
                gaps.add(place)
    return frozenset(gaps)


def _is_overruled(branch: Branch, block: Branch, column: str, binder: Binder) -> bool:
    """Whether a person gave `or missing` to another branch of a nested tree's fork."""
    if not branch.is_nested or binder.sheet.is_list:
        return False
    others = (other for other in block.branches if len(list(other.tests())) == 1)
    return any(test.missing and test.column == column for o in others for _, test in o.tests())


def _with_words_over_notes(rules: list[Written]) -> list[Written]:
    """Where a person wrote `or missing` in some flat rules, a stale note yields those gaps."""
    noted = frozenset().union(*(rule.noted_gaps for rule in rules))
    for place in sorted(noted):
        stating = [
            rule.region
            for rule in rules
            if rule.has_figures
            and place in rule.region.keys() - rule.noted_gaps
            and rule.region[place].missing
        ]
        if not stating:
            continue
        grid = Grid((rule.region for rule in rules), STEPS)
        takers = list(map(grid.cube, stating))
        for at, rule in enumerate(rules):
            if place in rule.noted_gaps and place in rule.region:
                present = replace(rule.region[place], missing=False)
                gaps = rule.region | {place: rule.region[place] & ~present}
                if grid.uncovered(grid.cube(gaps), takers) is None:
                    rules[at] = rule._replace(region=rule.region | {place: present})
    return rules
