"""The model as a Graphviz graph. Text that is cut short with "…" is whole in the tooltip."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from treegen.base.errors import OptionError
from treegen.base.templating import render
from treegen.base.wording import counted
from treegen.exporters.options import PictureOptions
from treegen.logic.tidying import Forks
from treegen.model.conditions import EVERYWHERE, Among, Condition, Range, Span
from treegen.model.model import Model
from treegen.model.strict_cuts import written_ends
from treegen.schema import Feature
from treegen.words import captions, colours, phrasing, policy, recipes

# After Okabe and Ito's palette, which colour-blind readers can tell apart.
PALETTE = ("e69f00", "56b4e9", "009e73", "cc79a7", "f0e442", "0072b2", "d55e00", "999999")
HOT, COOL = PALETTE[6], PALETTE[5]  # for a rate above, and below, that of all rows
LONGEST_LINE = 60
LONGEST_WIDE_LINE = 140  # for text that has no neighbours to crowd
EDGE_WIDTH, EDGE_LINES = 24, 4
FEW_OTHERS = 4  # categories that the catch-all edge still names
_LONG_DECIMAL = re.compile(r"(?<![\w.])([1-9]\d*\.\d{3}|0\.0*[1-9]\d{3})\d{2,}$")
_CHUNK = 2_000  # characters; Graphviz refuses an unbroken run of over 16,381 bytes


def export(model: Model, max_depth: int | None = None, tree: int | None = None) -> str:
    PictureOptions(max_depth, tree)
    if tree is not None and tree > len(model.trees):
        size = counted(len(model.trees), "tree")
        raise OptionError(f"tree is {tree}, but the model has {size}. Count from 1.")
    chosen = range(len(model.trees)) if tree is None else [tree - 1]
    heading = [f"{phrasing.as_typed(model.target.name)}: {captions.describe(model)}"]
    if tree is None or model.ensemble is None:
        heading += [f"{key} {sentence}".strip() for key, sentence in recipes.recipe(model)]
    # The trees of a forest repeat their tests.
    edge_text = cache(lambda test, taken: _text(_edge(test, taken, model.features)))
    trees = [
        (
            model.ensemble and _text([captions.tree_title(model, index)]),
            _Drawing(model, index, edge_text).statements(
                math.inf if max_depth is None else max_depth
            ),
        )
        for index in chosen
    ]
    return render(
        "tree.dot.j2", heading=_text([*heading, " "], longest=LONGEST_WIDE_LINE), trees=trees
    )


class _Drawing:
    def __init__(self, model: Model, index: int, edge_text: Callable[..., str]) -> None:
        self.model, self.outline, self.edge_text = model, model.outline(index), edge_text
        self.leaves = captions.Leaves(model, index)
        self.prefix = f"t{index + 1}_" if model.ensemble else ""
        numbers = [self.leaves.outputs[leaf][0] for leaf in self.outline.rule_numbers]
        self.least, self.spread = min(numbers), max(numbers) - min(numbers)

    def statements(self, max_depth: float) -> Iterator[str]:
        return self.rule_list(max_depth) if self.outline.flat else self.tree(max_depth)

    def tree(self, max_depth: float) -> Iterator[str]:
        forks, features = Forks(self.outline), self.model.features
        parents: dict[int, str] = {}  # by level
        for node, level, conditions, _, _ in forks.walk():
            if level > max_depth:
                continue
            if node not in forks.branches:
                name, statement = self.leaf(node)
            elif level == max_depth:
                name, statement = self.rest(node, self.outline.leaf_counts[node])
            else:
                column = features[forks.branches[node][0].conditions[0].feature].name
                name = parents[level] = f"{self.prefix}test{node}"
                lines = [phrasing.as_typed(column), self.leaves.size(node)]
                if self.leaves.has_interest:
                    lines.append(self.leaves.quality(node))
                statement = f"{name} [{_text(lines)}];"
            yield statement
            if level:
                text = self.edge_text(conditions[0], forks.taken.get(node))
                yield f"{parents[level - 1]} -> {name} [{text}];"

    def rule_list(self, max_depth: float) -> Iterator[str]:
        rules = list(self.outline.rules())
        for place, (leaf, region) in enumerate(rules):
            if not region:
                name, statement = self.leaf(leaf)
            elif place == max_depth:
                name, statement = self.rest(leaf, len(rules) - place)
            else:
                features = self.model.features
                tests = [phrasing.condition(t, features, unseen=False) for t in region.values()]
                tests[1:] = [f"and {test}" for test in tests[1:]]
                name = f"if{place + 1}"
                statement = f"{name} [{_text(tests, longest=LONGEST_WIDE_LINE)}, group=tests];"
            yield statement
            if place:
                yield f'if{place} -> {name} [label=" no"];'
            if not name.startswith("if"):
                return
            outcome, statement = self.leaf(leaf)
            yield from (statement, f'{name} -> {outcome} [label="yes"];')
            yield f"{{rank=same; {name}; {outcome}}}"

    def leaf(self, node: int) -> tuple[str, str]:
        leaves, number = self.leaves, self.outline.rule_numbers[node]
        outputs, best = leaves.outputs[node], leaves.best[node]
        size = "no training rows" if leaves.is_fallback(node) else leaves.size(node)
        details = [", ".join(filter(None, [f"rule {number}", size]))]
        if not leaves.by_class:
            answer = [phrasing.number(outputs[0])]
            details.append(leaves.quality(node))
            colour = _tint(PALETTE[1], (outputs[0] - self.least) / (self.spread or 1))
        else:
            label = phrasing.as_typed(self.model.classes[best])
            answer = leaves.shares(node) if leaves.combine == "mean" else [label]
            if leaves.combine is None:
                details += [leaves.quality(node), ", ".join(leaves.counts(node))]
            colour = self.class_colour(node)
        numeric = not leaves.by_class or leaves.combine == "mean"
        drawn = [_LONG_DECIMAL.sub(r"\1…", line) for line in answer] if numeric else None
        name = f"{self.prefix}rule{number}"
        look = 'style="rounded,dashed"' if leaves.is_fallback(node) else f'fillcolor="{colour}"'
        if leaves.has_interest and leaves.combine is None and best == self.model.decision.positive:
            look += ", penwidth=2.5"  # colour shows the rate, so the outline shows the decision
        return name, f"{name} [{_text(answer + details, drawn and drawn + details)}, {look}];"

    def class_colour(self, node: int) -> str:
        leaves, count = self.leaves, len(self.model.classes)
        if leaves.has_interest:
            heat = policy.heat(leaves.rate(node), leaves.rate(0))
            return _tint(HOT if heat > 0 else COOL, abs(heat))
        chance = 1 / count if count > 1 else 0
        sureness = max(leaves.confidence(node) - chance, 0) / (1 - chance)
        return _tint(colours.colour(PALETTE, leaves.best[node]), sureness)

    def rest(self, node: int, count: int) -> tuple[str, str]:
        name = f"{self.prefix}more{node}"
        lines = [f"{count:,} more rules", "" if self.outline.flat else self.leaves.size(node)]
        return name, f'{name} [{_text(lines)}, style="rounded,dotted"];'


def _edge(test: Condition, taken: Among | None, features: Sequence[Feature]) -> list[str]:
    feature = features[test.feature]
    if isinstance(test, Range):
        lines = [_span(span, feature) for span in test.spans]
    else:
        assert taken is not None
        codes = sorted(taken.codes)
        if taken.negated:
            few = len(feature.categories) - len(codes) <= FEW_OTHERS
            codes = [c for c in range(len(feature.categories) * few) if c not in taken.codes]
        words = [phrasing.value(feature.categories[code]) for code in codes]
        lines = ["\n".join(_wrapped(words))] if words else []
        if taken.negated:
            lines.append("unseen" if few else "anything else")
    lines += ["missing"] * test.missing
    # The space keeps the words clear of the edge's line.
    return [f" {line}" for line in "\nor ".join(lines).split("\n")]


def _span(span: Span, feature: Feature) -> str:
    if span == EVERYWHERE:
        return "any value"
    if feature.kind == "boolean":
        return phrasing.value(span[1] == math.inf)
    signs = {"<=": "≤", ">=": "≥"}
    ends = written_ends(span)
    return " and ".join(f"{signs.get(s, s)} {phrasing.cut(end, feature)}" for s, end in ends)


def _wrapped(words: list[str]) -> list[str]:
    """A list over a few lines, the last of which takes all that is left."""
    lines: list[list[str]] = [[]]
    for word in words:
        if (
            lines[-1]
            and len(lines) < EDGE_LINES
            and len(", ".join([*lines[-1], word])) > EDGE_WIDTH
        ):
            lines.append([])
        lines[-1].append(word)
    return ",\n".join(", ".join(line) for line in lines).split("\n")


def _text(lines: list[str], drawn: list[str] | None = None, longest: int = LONGEST_LINE) -> str:
    """The attributes that show `lines`, or shortened copies of them. Empty lines are left out."""
    whole = "\n".join(filter(None, lines))
    if drawn is None and len(whole) <= longest:
        return f"label={_quoted(whole)}"
    short = (line if len(line) <= longest else line[:longest] + "…" for line in drawn or lines)
    label = "\n".join(filter(None, short))
    return f"label={_quoted(label)}" + ("" if label == whole else f", tooltip={_quoted(whole)}")


def _quoted(text: str) -> str:
    if len(text) > _CHUNK:
        parts = (text[start : start + _CHUNK] for start in range(0, len(text), _CHUNK))
        return " + ".join(map(_quoted, parts))
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;")
    return '"' + text.replace("\n", "\\n") + '"'


@lru_cache(maxsize=1024)
def _tint(colour: str, strength: float) -> str:
    """A colour mixed with white, always pale enough for black text."""
    share = 0.12 + 0.53 * strength
    return "#" + bytes(round(255 - (255 - part) * share) for part in bytes.fromhex(colour)).hex()
