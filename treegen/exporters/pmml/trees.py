"""Trees as nodes, of which the first whose predicate is true is taken.

A comparison with a gap is not true, so a test that gaps pass says so.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from treegen.exporters.plan import Plan
from treegen.exporters.pmml.markup import Element, element
from treegen.logic.tidying import Forks
from treegen.model.conditions import Among, Condition, Span
from treegen.model.outline import Branch
from treegen.model.strict_cuts import written_ends

TRUE = element("True")
OPERATORS = {">": "greaterThan", ">=": "greaterOrEqual", "<": "lessThan", "<=": "lessOrEqual"}
BOOLEANS = ("false False FALSE 0 0.0", "true True TRUE 1 1.0")  # as engines turn them into text
# Parsers run out of stack some hundreds of levels down. Below this one, a node's largest branch
# is not nested but follows its siblings, as `else if` does, so that few more levels are needed.
DEEPEST_NESTING = 40


def compare(field: str, operator: str, value: Any = None) -> Element:
    return element("SimplePredicate", field=field, operator=operator, value=value)


def _joined(operator: str, parts: Sequence[Element]) -> Element:
    if len(parts) > 1:
        return element("CompoundPredicate", *parts, booleanOperator=operator)
    return parts[0] if parts else element("True" if operator == "and" else "False")


class Predicates:
    def __init__(self, plan: Plan) -> None:
        self._inputs = {column.place: column for column in plan.inputs}
        self._aliases: dict[tuple[int, Any], list[str]] = defaultdict(list)
        for column in plan.inputs:
            for text, meaning in column.aliases.items():
                self._aliases[column.place, meaning].append(text)

    def all_of(self, tests: Sequence[Condition]) -> Element:
        return _joined("and", list(map(self._condition, tests)))

    def _condition(self, test: Condition) -> Element:
        name = self._inputs[test.feature].name
        if isinstance(test, Among):
            options = self._categories(test)
        else:
            options = [self._span(test.feature, span) for span in test.spans]
        return _joined("or", [*options, compare(name, "isMissing")] if test.missing else options)

    def _categories(self, test: Among) -> list[Element]:
        """One comparison for each value, as engines differ on the quoting of arrays."""
        column = self._inputs[test.feature]
        known = [column.feature.categories[code] for code in sorted(test.codes)]
        values = [text for own in known for text in (own, *self._aliases[column.place, own])]
        if not test.negated:
            return [compare(column.name, "equal", value) for value in values]
        others = [compare(column.name, "notEqual", value) for value in values]
        return [_joined("and", [compare(column.name, "isNotMissing"), *others])]

    def _span(self, place: int, span: Span) -> Element:
        column, (low, high) = self._inputs[place], span
        if math.isinf(low) and math.isinf(high):
            return compare(column.name, "isNotMissing")
        if column.kind == "boolean":
            words = element("Array", text=BOOLEANS[high == math.inf], type="string")
            return element("SimpleSetPredicate", words, field=column.name, booleanOperator="isIn")
        ends = {OPERATORS[sign]: end for sign, end in written_ends(span)}
        if column.kind == "date":  # so that a time of day is ignored
            ends = {"greaterOrEqual": low + 1, "lessThan": high + 1}
        limits = [compare(column.name, sign, x) for sign, x in ends.items() if math.isfinite(x)]
        return _joined("and", limits)


class Nodes:
    """One tree, to be written with any outcomes at its leaves."""

    def __init__(self, plan: Plan, tree: int, predicates: Predicates) -> None:
        outline = plan.model.outline(tree)
        self._forks, self._sizes = Forks(outline), outline.leaf_counts
        self._leaves: list[int] = outline.tree.leaves.tolist()
        self._predicates, self._named = predicates, not plan.totals

    def root(
        self, outcomes: Sequence[Hashable], leaf: Callable[[Any, Element], Element]
    ) -> Element:
        """`leaf` makes a node of an outcome and a predicate. A subtree of one outcome is a leaf."""
        settled = dict(zip(self._leaves, outcomes, strict=True))
        for node in sorted(self._forks.branches, reverse=True):
            below = {settled.get(branch.node) for branch in self._forks.branches[node]}
            if len(below) == 1 and None not in below:
                settled[node] = below.pop()

        def written(node: int, predicate: Element, level: int) -> Element:
            if node in settled:
                return leaf(settled[node], predicate)
            *branches, last = self._branches(node, settled, flat=level >= DEEPEST_NESTING)
            tested = [(child, self._predicates.all_of(tests)) for tests, child in branches]
            children = (written(*own, level + 1) for own in [*tested, (last.node, TRUE)])
            # JPMML numbers a node that has no id, and that number may be a rule's.
            return element(
                "Node", predicate, *children, id=f"test{node + 1}" if self._named else None
            )

        return written(self._forks.root, TRUE, 0)

    def _branches(self, node: int, settled: Mapping[int, Any], flat: bool) -> list[Branch]:
        if not flat:
            return self._forks.branches[node]
        found = [Branch((), node)]
        while found[-1].node not in settled:
            branches = self._forks.branches[found.pop().node]
            found += sorted(branches, key=lambda branch: self._sizes[branch.node])
        return found
