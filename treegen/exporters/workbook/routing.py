"""Nested IFs that find a row's rule, in as many cells as Excel's limits call for."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treegen.exporters.plan import Plan
from treegen.exporters.workbook import numbers
from treegen.exporters.workbook.cells import THIS_ROW, letters
from treegen.exporters.workbook.reading import MISSING
from treegen.logic.tidying import Forks
from treegen.model.conditions import Among, Condition, Span
from treegen.model.strict_cuts import as_written, just_above

# Excel takes 64 levels and 8,192 characters. A test has levels of its own, and LibreOffice writes
# some numbers longer than they came.
MOST_LEVELS, MOST_CHARACTERS = 50, 6_000
MOST_ARGUMENTS = 255


class Part(NamedTuple):
    text: str
    levels: int = 0


class Routes:
    """`rule` is the formula. It may refer to `steps`, which take the columns from `first_step`."""

    def __init__(self, plan: Plan, cells: Mapping[int, str], first_step: int) -> None:
        self._features, self._cells, self._first_step = plan.model.features, cells, first_step
        self.steps: list[str] = []
        outline = plan.model.outline()
        forks = Forks(outline)
        made = {leaf: Part(str(number)) for leaf, number in outline.rule_numbers.items()}
        for node in sorted(forks.branches, reverse=True):
            *branches, last = forks.branches[node]
            made[node] = made[last.node]
            for conditions, child in reversed(branches):
                test = _joined("AND", list(map(self._condition, conditions)))
                made[node] = self._either(test, made[child], made[node])
        self.rule = made[forks.root].text

    def _either(self, test: str, *ways: Part) -> Part:
        parts = list(ways)
        for side in sorted((0, 1), key=lambda side: -len(parts[side].text)):
            is_long = len(test) + sum(len(part.text) for part in parts) > MOST_CHARACTERS
            if parts[side].levels >= MOST_LEVELS or (is_long and parts[side].levels):
                parts[side] = Part(f"${letters(self._first_step + len(self.steps))}{THIS_ROW}")
                self.steps.append(ways[side].text)
        levels = 1 + max(part.levels for part in parts)
        return Part(f"IF({test},{parts[0].text},{parts[1].text})", levels)

    def _condition(self, test: Condition) -> str:
        cell = self._cells[test.feature]
        if isinstance(test, Among):
            listed = [str(code + 1) for code in sorted(test.codes)]
            if test.missing != test.negated:
                listed.append(MISSING)
            if len(listed) == 1:
                return f"{cell}{'<>' if test.negated else '='}{listed[0]}"
            if not listed:
                return str(test.negated).upper()
            found = f"MATCH({cell},{{{','.join(listed)}}},0)"
            return f"{'ISNA' if test.negated else 'ISNUMBER'}({found})"
        within = _joined("OR", [self._span(test.feature, span) for span in test.spans])
        return f"IF(ISNUMBER({cell}),{within},{str(test.missing).upper()})"

    def _span(self, place: int, span: Span) -> str:
        ends = zip(span, (">", "<="), strict=True)
        return _joined("AND", [self._cut(place, *end) for end in ends if math.isfinite(end[0])])

    def _cut(self, place: int, cut: float, sign: str) -> str:
        cell, kind = self._cells[place], self._features[place].kind
        if kind == "number":
            if just_above(cut) == 0:  # Excel has no number as near to 0 as this cut
                sign, cut = as_written(sign, cut)
            return f"{numbers.excess(cell, cut)}{sign}0"
        return f"{cell}{sign}{numbers.date(cut) if kind == 'date' else cut}"


def _joined(function: str, tests: Sequence[str]) -> str:
    if len(tests) > MOST_ARGUMENTS:
        middle = len(tests) // 2
        tests = [_joined(function, tests[:middle]), _joined(function, tests[middle:])]
    if len(tests) > 1:
        return f"{function}({','.join(tests)})"
    return tests[0] if tests else str(function == "AND").upper()
