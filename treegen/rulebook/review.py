"""Gaps, overlaps and rules that can never fire, found by reasoning and shown by a row.

An overlap has one safe meaning, as the first rule decides. A gap has none, and is an error,
unless it holds only values that the table never has: a missing value, or an unseen category.
"""

from contextlib import suppress

import numpy as np

from treegen.base import limits
from treegen.base.errors import LimitError
from treegen.base.progress import note, warn
from treegen.dataset import Dataset
from treegen.logic.cubes import Cube, Grid, TooHard
from treegen.logic.partitions import tree_of
from treegen.model.conditions import EVERYWHERE, Among, Range, Region, is_possible, narrowed
from treegen.rulebook.binding import Binder
from treegen.rulebook.examples import example, lines, rows_in, slipped_cut
from treegen.rulebook.flattening import Written
from treegen.words import phrasing

STEPS = 30_000_000  # for the search that settles whether there is a gap
STEPS_FOR_A_RULE = 200_000
MOST_SHOWN = 10  # remarks of one kind


class Review:
    def __init__(self, rules: list[Written], binder: Binder, dataset: Dataset) -> None:
        self.sheet, self.binder, self.dataset = binder.sheet, binder, dataset
        if len(rules) > limits.MAX_ORDERED_RULES:
            raise LimitError(
                f"The rules of {self.sheet.name} overlap or leave a gap, and there are over "
                f"{limits.MAX_ORDERED_RULES:,}, the limit for such rules. Use a smaller model."
            )
        self.rules = rules
        usual = _usual_values({place for rule in rules for place in rule.region}, dataset)
        self.grid = Grid([usual, *(rule.region for rule in rules)], STEPS)
        self.usual = self.grid.cube(usual)
        self.cubes = [self.grid.cube(rule.region) for rule in rules]
        self.decider = np.zeros(len(dataset), np.intp)  # the first rule that each row meets
        for at in reversed(range(len(rules))):
            self.decider[rows_in(rules[at].region, dataset)] = at
        self.n_rows = np.bincount(self.decider, minlength=len(rules))
        # A tree that is still whole leaves no gap, which a search would be slow to prove.
        self.is_covered = tree_of([rule.region for rule in rules if rule.has_figures]) is not None
        self.notes: list[str] = []
        self.warnings: list[str] = []

    def settled(self, open_gaps: bool) -> list[Written]:
        """The rules that can fire, with an outcome for each hole that a row can fall into."""
        live: list[int] = []
        for at, rule in enumerate(self.rules):
            if self._is_open(at, live) if rule.is_hole else self._can_fire(at, live):
                live.append(at)
        stated = [at for at in live if self.rules[at].region and not self.rules[at].is_hole]
        if self.sheet.is_exclusive:
            self._check_tree(stated, live)
        elif not (self.sheet.is_list or self.sheet.has_else_if or self._is_nested):
            self._note_overlaps(stated, stated)
        rules = [self.rules[at] if open_gaps else self._filled(at, live) for at in live]
        for say, remarks in (note, self.notes), (warn, self.warnings):
            for remark in remarks[:MOST_SHOWN]:
                say(remark)
            if len(remarks) > MOST_SHOWN:
                say(
                    f"There are {len(remarks) - MOST_SHOWN:,} more such lines in {self.sheet.name}."
                )
        return rules

    @property
    def _is_nested(self) -> bool:
        return any(branch.branches for branch in self.sheet.top.branches)

    @property
    def commonest(self) -> float | None:
        """The outcome that the rules give to the most rows."""
        rows: dict[float | None, int] = {}
        for rule, count in zip(self.rules, self.n_rows.tolist(), strict=True):
            if not rule.is_hole:
                rows[rule.outcome] = rows.get(rule.outcome, 0) + count
        return max(rows, key=rows.__getitem__)

    def _left(self, cube: Cube, others: list[int], steps: int = STEPS_FOR_A_RULE) -> Cube | None:
        """Some part of a cube that none of these rules takes."""
        self.grid.allow(steps)
        if not self.grid.is_possible(cube):
            return None
        return self.grid.uncovered(cube, [self.cubes[at] for at in others])

    def _example(self, cube: Cube) -> str:
        return example(self.grid.region(cube), self.dataset)

    def _meeting(self, at: int, others: list[int]) -> list[int]:
        cube, is_possible = self.cubes[at], self.grid.is_possible
        return [other for other in others if other != at and is_possible(cube & self.cubes[other])]

    def _is_open(self, at: int, live: list[int]) -> bool:
        if self.is_covered and at == len(self.rules) - 1:
            return False
        try:
            return bool(self.n_rows[at]) or self._left(self.cubes[at], live, STEPS) is not None
        except TooHard:
            raise self._too_hard(at) from None

    def _too_hard(self, at: int) -> Exception:
        cause = "the rules overlap in too many ways to tell whether they cover every row"
        return self.sheet.mistake(self.rules[at].line, f"{cause}. End them with OTHERWISE")

    def _can_fire(self, at: int, live: list[int]) -> bool:
        rule = self.rules[at]
        try:
            if self.n_rows[at] or self._left(self.cubes[at], live) is not None:
                return True
        except TooHard:
            return True
        siblings = (other for other in live if self.rules[other].branch is rule.branch)
        is_spare_default = not rule.region and all(self.rules[other].region for other in live)
        if is_spare_default or any(True for _ in siblings):
            return False
        if is_possible(rule.region):
            hiding = self._meeting(at, live)
            row = self._example(self.cubes[at] & self.cubes[hiding[0]])
            cause = (
                f"every row that meets it is decided first on "
                f"{lines(self.rules[other].line for other in hiding)}, such as {row}. "
                "Move it up, or remove it."
            )
        else:
            place = next(place for place, test in rule.region.items() if test.is_empty)
            name = self.dataset.features[place].name
            cause = f"no value of {name!r} passes all of its tests. Mend them, or remove it."
        opening = "this rule can never fire, and is left out:"
        self.warnings.append(self.sheet.at(rule.line, f"{opening} {cause}"))
        return False

    def _filled(self, at: int, live: list[int]) -> Written:
        rule = self.rules[at]
        if not rule.is_hole:
            return rule
        earlier = live[: live.index(at)]
        try:
            gap = self._left(self._shown_first(at), earlier, STEPS)
            gap = gap or self._left(self.cubes[at] & self.usual, earlier, STEPS)
            odd = gap or self._left(self.cubes[at], earlier, STEPS)
        except TooHard:
            raise self._too_hard(at) from None
        assert odd is not None
        region = self._widest(odd, self.cubes[at], earlier)
        line = rule.line if rule.region or self._is_nested else self._nearest(region, earlier)
        said = f"no rule covers {example(region, self.dataset)}"
        if gap:
            slip = slipped_cut(region, self.dataset, self.binder.lines_of_cuts)
            cure = "Widen a rule, add one, or end with OTHERWISE and an outcome."
            raise self.sheet.mistake(line, f"the rules leave a gap: {said}.{slip} {cure}")
        outcome = self.commonest
        given = f"Such rows get {self._in_words(outcome)}, as most rows do."
        cure = "To choose, end with OTHERWISE and an outcome."
        self.warnings.append(self.sheet.at(line, f"the rules leave a gap: {said}. {given} {cure}"))
        return rule._replace(outcome=outcome)

    def _shown_first(self, at: int) -> Cube:
        """The cell of a row of the table that falls into a hole, or else nothing."""
        if not self.n_rows[at]:
            return 0
        row = self.dataset.values[(self.decider == at).argmax()]
        return self.grid.cell({place: float(row[place]) for place in self.grid.fields})

    def _widest(self, cube: Cube, bounds: Cube, earlier: list[int]) -> Region:
        """A gap without the columns that make no difference to it."""
        others = [self.cubes[at] for at in earlier]
        self.grid.allow(STEPS)
        with suppress(TooHard):
            for field in self.grid.fields.values():
                wider = cube | field & bounds
                cube = cube if self.grid.meeting(wider, others) else wider
        return self.grid.region(cube)

    def _nearest(self, gap: Region, others: list[int]) -> int:
        """The line of the rule that misses a gap by the fewest tests, and shares the most."""

        def misses(at: int) -> tuple[int, int]:
            both = narrowed(gap, self.rules[at].region.values())
            shared = gap.keys() & self.rules[at].region.keys()
            return sum(test.is_empty for test in both.values()), -len(shared)

        return self.rules[min(others, key=misses, default=0)].line

    def _in_words(self, outcome: float | None) -> str:
        classes = self.dataset.target.classes
        if outcome is None:
            return "an outcome that is learned"
        return phrasing.value(classes[int(outcome)] if classes else outcome)

    def _check_tree(self, stated: list[int], live: list[int]) -> None:
        """Rules that were a tree's. Any that was added may overlap them, but they may not."""
        overlaps = {at: self._meeting(at, stated) for at in stated}
        own = [at for at in stated if self.rules[at].has_figures]
        for at in sorted(own, key=lambda at: -len(overlaps[at])):
            with suppress(TooHard):  # one that the others cover is a copy, figures and all
                others = [other for other in overlaps[at] if other in own]
                if others and self._left(self.cubes[at] & self.usual, others) is None:
                    own.remove(at)
        members = set(own)
        for at in own:
            if later := [other for other in overlaps[at] if other > at and other in members]:
                self._report_clash(at, later)
        self._note_overlaps([at for at in stated if at not in members], stated)
        self._note_overlaps(own, [at for at in stated if at not in members])
        if not (self.is_covered or any(self.rules[at].is_hole for at in live)):
            self._check_default(stated)

    def _report_clash(self, at: int, later: list[int]) -> None:
        rule = self.rules[at]
        differing = [other for other in later if self.rules[other].outcome != rule.outcome]
        other = (differing or later)[0]
        both = self.cubes[at] & self.cubes[other]
        region = self.grid.region(both)
        said = (
            f"this rule overlaps that on line {self.rules[other].line}: both hold for "
            f"{example(region, self.dataset)}."
        )
        if self.grid.is_possible(both & self.usual):
            said += slipped_cut(region, self.dataset, self.binder.lines_of_cuts)
        if not differing:
            self.warnings.append(self.sheet.at(rule.line, said))
            return
        cure = "To let the first decide, change the heading to `Use: try the rules in order`."
        raise self.sheet.mistake(rule.line, f"{said} Their outcomes differ, so narrow one. {cure}")

    def _check_default(self, stated: list[int]) -> None:
        """An OTHERWISE that was added to a tree's rules must not hide a slip."""
        with suppress(TooHard):
            if (gap := self._left(self.usual, stated, STEPS)) is None:
                return
            region = self._widest(gap, self.grid.everything, stated)
            slip = slipped_cut(region, self.dataset, self.binder.lines_of_cuts)
            said = f"only OTHERWISE covers {example(region, self.dataset)}.{slip}"
            remarks = self.warnings if slip else self.notes
            remarks.append(self.sheet.at(self._nearest(region, stated), said))

    def _note_overlaps(self, firsts: list[int], others: list[int]) -> None:
        for at in firsts:
            rule = self.rules[at]
            rivals = [o for o in others if o > at and self.rules[o].outcome != rule.outcome]
            if not (later := self._meeting(at, rivals)):
                continue
            shared = self.grid.region(self.cubes[at] & self.cubes[later[0]])
            said = (
                f"this rule overlaps {lines(self.rules[other].line for other in later)}, and "
                f"decides because it comes first, as for {example(shared, self.dataset)}."
            )
            if self.sheet.is_exclusive and not any(own.has_figures for own in self.rules):
                said += slipped_cut(shared, self.dataset, self.binder.lines_of_cuts)
            self.notes.append(self.sheet.at(rule.line, said))


def _usual_values(places: set[int], dataset: Dataset) -> Region:
    """All values but unseen categories, and gaps in a column that has none."""
    usual: Region = {}
    for place in sorted(places):
        feature, gaps = dataset.features[place], bool(np.isnan(dataset.values[:, place]).any())
        if feature.ordered:
            usual[place] = Range(place, (EVERYWHERE,), gaps)
        else:
            usual[place] = Among(place, frozenset(range(len(feature.categories))), False, gaps)
    return usual
