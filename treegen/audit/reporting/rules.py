"""The tree and the rule table, cut down to a size that a page can hold."""

import heapq
from functools import cache, cached_property
from itertools import cycle
from typing import NamedTuple

import numpy as np

from treegen.base.wording import counted
from treegen.dataset import Floats
from treegen.exporters.text.rule_table import EMPTY, FEW, WORSE, Column, RuleTable
from treegen.measures.rule_figures import FEW_ROWS, class_counts
from treegen.model.conditions import Condition, Region, is_possible
from treegen.model.model import Model
from treegen.words import colours, phrasing, policy
from treegen.words.colours import MOST_COLOURS
from treegen.words.figure_text import amount, percent, predicted
from treegen.words.plain import in_words, regions_of

MOST_RULES = 300
MOST_LINES = 2 * MOST_RULES
DEEPEST_LINE = 24
MOST_TESTS = 24  # in one rule
LONGEST_TEST = 600  # characters
OPEN_LINES = 40  # how many lines of the tree show at first
# Hues that stay apart for colour-blind readers.
PALETTE = ("d9822b", "2f7fb8", "2e9e78", "b76aa3", "c9b230", "64b5dc", "b5483a", "77808c")
HOT, COOL = 6, 1  # the hues of a rate above, and below, that of all rows
MOST_PARTS = 4  # of a bar

Cell = tuple[str, float]  # text, and the figure to sort by
Mix = list[tuple[int | None, float]]  # a bar: a hue and a percentage for each part


class Test(NamedTuple):
    words: str
    gap: str = ""  # such as "or missing", if a missing value passes and the words do not say so


class Rule(NamedTuple):
    number: int
    tests: list[Test]
    outcome: str
    order: float  # of the outcome, to sort by
    hue: int | None
    cells: list[tuple[Cell, Cell | None]]  # in training, and on fresh rows
    warnings: list[str]
    in_tree: bool
    heat: float  # from -1 to 1, by its rate of the class of interest; 0 without one


class Line(NamedTuple):
    depth: int
    test: Test
    rows: str
    mix: Mix
    about: str  # the bar in words
    rule: Rule | None
    opens: bool
    unlisted: str  # how many rules lie below, if they are not shown


def hues(model: Model) -> list[int]:
    """A hue for each class. The class of interest is hot, and the first of the others is cool."""
    places, positive = range(len(model.classes)), model.decision.positive
    if positive is None:
        return [place % MOST_COLOURS for place in places]
    rest = cycle([COOL, *(hue for hue in range(MOST_COLOURS) if hue not in (HOT, COOL))])
    return [HOT if place == positive else next(rest) for place in places]


def palette(model: Model) -> dict[int, str]:
    """The colour of each hue that the page may use."""
    used = sorted({*range(len(PALETTE)), *hues(model)})
    return {hue: colours.colour(PALETTE, hue) for hue in used}


class RuleSections:
    def __init__(self, table: RuleTable, extra: list[Column]) -> None:
        self._table, self._model = table, table.model
        self._outline, self._tree = self._model.outline(), self._model.trees[0]
        self._branches = cache(self._outline.branches)
        self._test = cache(self._phrase)
        self.columns: dict[str, list[Column | None]] = {}
        for column in table.columns() + extra:
            self.columns.setdefault(column.title, [None, None])[column.fresh] = column
        self._opened = set() if self._outline.flat else self._nodes_to_open()
        self._drawn = {0, *(b.node for node in self._opened for b in self._branches(node))}
        self.rules = self._chosen_rules()
        self.unlisted = max(0, len(self._tree.leaves) - MOST_RULES)
        self.lines = [] if self._outline.flat else self._lines()
        per_depth = np.bincount([line.depth for line in self.lines], minlength=1).cumsum()
        self.open_depth = max(1, int(np.count_nonzero(per_depth <= OPEN_LINES)) - 1)

    def _phrase(self, condition: Condition) -> Test:
        features = self._model.features
        had_gaps = features[condition.feature].n_missing != 0
        words = in_words(condition, features, had_gaps)
        gap = "" if had_gaps else phrasing.gap_words(condition, features)
        return Test(words if len(words) <= LONGEST_TEST else words[:LONGEST_TEST] + " …", gap)

    def _nodes_to_open(self) -> set[int]:
        """The heaviest nodes whose branches fit."""
        opened, room = set(), MOST_LINES
        heap = [(0.0, 0, 0)]
        while heap:
            _, node, depth = heapq.heappop(heap)
            branches = self._branches(node)
            if 0 < len(branches) <= room and depth < DEEPEST_LINE:
                opened.add(node)
                room -= len(branches)
                for branch in branches:
                    heapq.heappush(heap, (-self._tree.weight[branch.node], branch.node, depth + 1))
        return opened

    def _chosen_rules(self) -> dict[int, Rule]:
        """By leaf: the rules that did worse, then those that the tree shows, then the largest."""
        leaves, table = self._tree.leaves, self._table
        worse = table.flags.get(WORSE, np.zeros(len(leaves), bool))
        drawn = np.isin(leaves, list(self._drawn))
        ranked = np.lexsort((-np.nan_to_num(table.training.share), ~drawn, ~worse))
        places = sorted(ranked[:MOST_RULES].tolist())
        regions = regions_of(self._outline, leaves[places].tolist())
        chosen = zip(places, leaves[places].tolist(), strict=True)
        return {
            leaf: self._rule(place, regions[leaf], bool(drawn[place]))
            for place, leaf in chosen
            if is_possible(regions[leaf])
        }

    def _rule(self, place: int, region: Region, in_tree: bool) -> Rule:
        tests = [self._test(condition) for condition in list(region.values())[:MOST_TESTS]]
        if len(region) > MOST_TESTS:
            tests.append(Test(counted(len(region) - MOST_TESTS, "more condition")))
        outcome, classes = self._table.outcome(place), self._model.target.classes
        cells = [
            (_cell(training, place) or ("\N{NO-BREAK SPACE}", np.nan), _cell(fresh, place))
            for training, fresh in self.columns.values()
        ]
        return Rule(
            number=place + 1,
            tests=tests,
            outcome=phrasing.as_typed(outcome) if classes else predicted(float(outcome)),
            order=classes.index(outcome) if classes else float(outcome),
            hue=hues(self._model)[classes.index(outcome)] if classes else None,
            cells=cells,
            warnings=self._table.warnings(place),
            in_tree=in_tree and not self._outline.flat,
            heat=self._heat(place),
        )

    def _heat(self, place: int) -> float:
        if (rates := self._table.training.rate) is None:
            return 0.0
        return round(policy.heat(rates[place], self._rates[0]), 2)

    def _lines(self) -> list[Line]:
        tree, lines = self._tree, []
        bar = self._class_bar if self._model.classes else self._amount_bar
        if self._model.decision.positive is not None:
            bar = self._rate_bar
        stack = [(0, 0, Test("All rows"))]
        while stack:
            node, depth, test = stack.pop()
            is_empty = tree.weight[0] > 0 and not tree.weight[node]
            mix, about = ([], "") if is_empty else bar(node)
            rows = counted(tree.rows[node], "row") if tree.rows[0] else ""
            opens, rule = node in self._opened, self.rules.get(node)
            below = 0 if opens or rule else self._outline.leaf_counts[node]
            unlisted = counted(below, "rule") if below else ""
            lines.append(Line(depth, test, rows, mix, about, rule, opens, unlisted))
            for branch in reversed(self._branches(node)) if opens else ():
                stack.append((branch.node, depth + 1, self._test(branch.conditions[0])))
        return lines

    @cached_property
    def _class_counts(self) -> Floats:
        return class_counts(self._model)

    def _class_bar(self, node: int) -> tuple[Mix, str]:
        """The real mix of a node's training rows."""
        counts = self._class_counts[node]
        if not counts.any():  # an imported tree may not say what its rows weighed
            counts = self._tree.evidence[node]
        shares, classes = (counts / counts.sum()).tolist(), self._model.classes
        largest = heapq.nlargest(MOST_PARTS, range(len(shares)), shares.__getitem__)
        shown = sorted(place for place in largest if shares[place])
        words = (f"{phrasing.as_typed(classes[p])} {percent(shares[p])}" for p in shown)
        return [
            (place % MOST_COLOURS, round(100 * shares[place], 1)) for place in shown
        ], ", ".join(words)

    @cached_property
    def _rates(self) -> Floats:
        """By node. One without rows of its own has the wider group's."""
        counts = self._class_counts
        counts = np.where(counts.any(axis=1, keepdims=True), counts, self._tree.evidence)
        return counts[:, self._model.decision.positive] / counts.sum(axis=1)

    def _rate_bar(self, node: int) -> tuple[Mix, str]:
        """The highest rate that is drawn fills the bar, or a rare class would not show."""
        rate, usual = self._rates[node], self._rates[0]
        length = round(100 * float(rate / (self._highest_rate or 1)), 1)
        about = policy.spelt_rate(self._model, rate, usual)
        return [(HOT if rate > usual else COOL, length)], about

    @cached_property
    def _highest_rate(self) -> float:
        return float(self._rates[list(self._drawn)].max())

    @cached_property
    def _amount_range(self) -> tuple[float, float]:
        return float(self._tree.value.min()), float(np.ptp(self._tree.value)) or 1.0

    def _amount_bar(self, node: int) -> tuple[Mix, str]:
        least, spread = self._amount_range
        average = float(self._tree.value[node, 0])
        return [(None, round(100 * (average - least) / spread, 1))], f"average {amount(average)}"

    @property
    def caution(self) -> str:
        """How many rules are flagged for each cause, counting those not listed."""
        causes = {
            FEW: f"resting on fewer than {FEW_ROWS} training rows",
            EMPTY: "that no training row reached",
            WORSE: "doing worse on the fresh rows than chance would explain",
        }
        counts = {cause: int(flagged.sum()) for cause, flagged in self._table.flags.items()}
        parts = [f"{counted(n, 'rule')} {causes[cause]}" for cause, n in counts.items() if n]
        return f"Treat with care: {', and '.join(parts)}." if parts else ""


def _cell(column: Column | None, place: int) -> Cell | None:
    return column and (column.text(place), float(next(iter(column.parts.values()))[place]))
