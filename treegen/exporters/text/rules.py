"""Rules as text: numbered IF/THEN rules, or nested if/else."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from treegen.base.templating import render
from treegen.exporters.options import LayoutOptions
from treegen.logic.tidying import Forks
from treegen.model.conditions import Among, Condition
from treegen.model.model import Model
from treegen.model.set_labels import UNSET, set_labels
from treegen.schema import Feature
from treegen.words import captions, phrasing, policy, recipes

# What the text tells its reader to do. The round trip follows these words, and no others.
USES = {
    "nested": "at each level, take the first branch whose test passes.",
    "list": "try the rules in order. The first that holds decides.",
    "trees": "in each tree, exactly one rule holds for any row.",
    "tree": "exactly one rule holds for any row.",
}
GAPS = "a missing value passes a test only where the test, or a note after the rules, says so."
NOTES = {
    "missing": "Missing values\n  These columns had no gaps in training. A gap passes {}.",
    "unseen": "Unseen categories\n  A category that training never saw also passes {}.",
}
PASSED = {
    "flat": "the column's test in these rules",
    "nested": "the tests that lead to just these rules",
}
KNOWN = "Known categories\n  Any other value is unseen."

# By feature: a merged condition, and what `phrasing.brief` makes of it.
_Tests = dict[int, tuple[Condition, str, tuple[str, ...]]]


class Section(NamedTuple):
    """One tree's rules."""

    title: str | None
    blocks: list[str]
    # For "missing" and "unseen": columns, and the rules whose test such a value passes unstated.
    notes: dict[str, list[tuple[str, str]]]


def export(model: Model, layout: str = "flat") -> str:
    LayoutOptions(layout)
    wording = _Wording(model.features)
    writers = (_Writer(model, index, wording) for index in range(len(model.trees)))
    sections = [writer.flat() if layout == "flat" else writer.nested() for writer in writers]
    recipe, slopes = recipes.recipe(model), {} if model.ensemble else policy.slopes(model)
    if slopes:
        signed = (f"{phrasing.name(model.features[at].name)} {slopes[at]}" for at in slopes)
        recipe.append(("Monotone:", ", ".join(signed)))
    listed = wording.with_unseen | {place for place in slopes if model.features[place].order}
    known = [
        (phrasing.name(feature.name), phrasing.known(feature))
        for feature in (model.features[place] for place in sorted(listed))
    ]
    kind = "list" if model.rules is not None else "trees" if model.ensemble else "tree"
    return render(
        "rules.txt.j2",
        target=phrasing.name(model.target.name),
        description=captions.describe(model),
        origin=captions.origin(model),
        recipe=recipe,
        use=USES[kind if layout == "flat" else layout],
        gaps=GAPS if model.used else None,
        openings={odd: opening.format(PASSED[layout]) for odd, opening in NOTES.items()},
        sections=sections,
        known=known,
        known_opening=KNOWN,
    )


class _Wording(dict[Condition, tuple[str, tuple[str, ...]]]):
    """`phrasing.brief`, remembered, as the trees of a forest repeat their tests."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self.with_unseen: set[int] = set()  # the features whose known categories must be listed

    def __missing__(self, test: Condition) -> tuple[str, tuple[str, ...]]:
        feature = self.features[test.feature]
        if isinstance(test, Among) and phrasing.listing(test, feature).needs_known:
            self.with_unseen.add(test.feature)
        return self.setdefault(test, phrasing.brief(test, self.features))


class _Writer:
    def __init__(self, model: Model, index: int, wording: _Wording) -> None:
        self.model, self.outline = model, model.outline(index)
        self.leaves = captions.Leaves(model, index)
        self.title = captions.tree_title(model, index) if model.ensemble else None
        self.target = phrasing.name(model.target.name)
        self.wording = wording
        self.is_set = set_labels(model.trees[index]) != UNSET

    def flat(self) -> Section:
        blocks, routes = [], defaultdict(list)
        for leaf, tests in self.worded_rules():
            number = self.outline.rule_numbers[leaf]
            for feature, (_, _, unstated) in tests.items():
                for odd in unstated:
                    routes[odd, feature].append(number)
            premise = "\n  AND  ".join([words for _, words, _ in tests.values()])
            opening = "OTHERWISE" if self.outline.flat and number > 1 else "ALWAYS"
            lines = [f"Rule {number}", f"  IF   {premise}" if tests else f"  {opening}"]
            lines.append(f"  THEN {self.conclusion(leaf)}")
            if evidence := self.evidence(leaf):
                lines.append(f"       {evidence}")
            blocks.append("\n".join(lines))
        return self.section(blocks, {key: phrasing.runs(rules) for key, rules in routes.items()})

    def worded_rules(self) -> Iterator[tuple[int, _Tests]]:
        """`Outline.rules`, with each merged condition put into words once, not once per leaf."""
        worded: dict[int, _Tests] = {0: {}}
        for node, _, ways in self.outline.walk():
            above = worded.pop(node)
            if self.outline.is_leaf(node):
                yield node, above
            for conditions, child, region in ways:
                worded[child] = tests = dict(above)
                for test in conditions:
                    merged = region.get(test.feature, test)
                    tests[test.feature] = (merged, *self.wording[merged])

    def nested(self) -> Section:
        forks, numbers = Forks(self.outline), self.outline.rule_numbers
        lines, routes = [], defaultdict(list)
        spans = _rule_spans(forks, numbers)
        for node, level, conditions, place, last in forks.walk():
            indent = "    " * (level - 1)
            if level and last:
                lines.append(f"{indent}else:")
            elif level:
                tests = [self.wording[test] for test in conditions]
                premise = phrasing.joined([words for words, _ in tests])
                lines.append(f"{indent}{'elif' if place else 'if'} {premise}:")
                for test, (_, unstated) in zip(conditions, tests, strict=True):
                    for odd in unstated:
                        routes[odd, test.feature].append(spans[node])
            if node not in forks.branches:
                remark = ", ".join(filter(None, [f"rule {numbers[node]}", self.evidence(node)]))
                lines.append(f"{'    ' * level}{self.conclusion(node)}  [{remark}]")
        return self.section(["\n".join(lines)], {key: ", ".join(s) for key, s in routes.items()})

    def section(self, blocks: list[str], routes: dict[tuple[str, int], str]) -> Section:
        notes = defaultdict(list)
        for (odd, feature), rules in sorted(routes.items()):
            noun = "rule" if rules.isdecimal() else "rules"
            notes[odd].append((phrasing.name(self.model.features[feature].name), f"{noun} {rules}"))
        return Section(self.title, blocks, notes)

    def conclusion(self, leaf: int) -> str:
        leaves = self.leaves
        if not leaves.by_class:
            answer = phrasing.number(leaves.outputs[leaf][0])
        elif leaves.combine == "mean":
            answer = ", ".join(leaves.shares(leaf))
        else:
            answer = leaves.words[leaves.best[leaf]]
        if leaves.combine is None:
            return f"{self.target} = {answer}"
        return f"{'vote for' if leaves.combine == 'vote' else 'add'} {answer}"

    def evidence(self, leaf: int) -> str:
        leaves = self.leaves
        quality = "" if leaves.by_class and leaves.combine == "mean" else leaves.quality(leaf)
        if leaves.by_class and leaves.combine is None:
            quality += f" ({', '.join(leaves.counts(leaf))})"
        if self.is_set[leaf]:
            quality += recipes.BY_HAND
        if leaves.is_fallback(leaf):
            return f"no training rows; taken from the wider group{quality and ', '}{quality}"
        return ", ".join(filter(None, [leaves.size(leaf), quality]))


def _rule_spans(forks: Forks, numbers: dict[int, int]) -> dict[int, str]:
    """The rules under each node, such as `3-5`."""
    spans = {leaf: (number, number) for leaf, number in numbers.items()}
    for node in sorted(forks.branches, reverse=True):
        branches = forks.branches[node]
        spans[node] = spans[branches[0].node][0], spans[branches[-1].node][1]
    return {node: "-".join(map(str, sorted(set(span)))) for node, span in spans.items()}
