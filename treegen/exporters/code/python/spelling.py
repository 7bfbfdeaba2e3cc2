"""Values and conditions as Python source. Users' text only ever appears inside string literals."""

import json
import math
from collections.abc import Iterable, Sequence

from treegen.model.conditions import Among, Condition, Range
from treegen.schema import Feature, Label

WIDTH = 100
LONGEST_INLINE_SET = 48


def literal(value: Label | None) -> str:
    if not isinstance(value, str):
        return repr(value)
    # JSON spells printable text as Python does, and with the double quotes that formatters like.
    return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)


def sequence(items: Sequence[str]) -> str:
    return f"({', '.join(items)}{',' * (len(items) == 1)})"


def collection(items: Sequence[str], brackets: str, taken: int, indent: str = "") -> str:
    """Items in brackets: on what is left of a line, `taken` columns in, or else on their own."""
    short = sequence(items) if brackets == "()" else f"{brackets[0]}{', '.join(items)}{brackets[1]}"
    if taken + len(short) <= WIDTH:
        return short
    lines = [f"{indent}   "]
    for item in items:
        if len(lines[-1]) + len(item) + 2 > WIDTH and lines[-1].strip():
            lines.append(f"{indent}   ")
        lines[-1] += f" {item},"
    return "\n".join([brackets[0], *lines, indent + brackets[1]])


def reader(feature: Feature) -> str:
    """The generated function that reads a value of this feature."""
    if feature.kind == "category":
        return "_text" if feature.holds_text else "_code"
    return f"_{feature.kind}"


def categories(feature: Feature, codes: Iterable[int]) -> list[str]:
    values = [feature.categories[code] for code in sorted(codes)]
    # Numbers match as doubles, and Python would compare a large integer unrounded.
    return [literal(float(v) if isinstance(v, int) and float(v) != v else v) for v in values]


class Speller:
    """Spells tests of a value as its `reader` returns it: NaN for a missing number, else None."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self.sets: dict[tuple[str, ...], str] = {}  # those too long for a line, with their names

    def test(self, test: Condition, subject: str) -> str:
        feature = self.features[test.feature]
        if isinstance(test, Among):
            return self._membership(test, feature, subject)
        if feature.kind == "number":
            return _number_test(test, feature, subject)
        if feature.kind == "boolean":
            passing = [x for x in (False, True) if any(low < x <= high for low, high in test.spans)]
            states: list[bool | None] = [*passing, *[None] * test.missing]
            if len(states) == 1:
                return f"{subject} is {states[0]}"
            return f"{subject} is not {({False, True, None} - set(states)).pop()}"
        spans = _comparisons(test, feature, subject)
        if test.missing:
            return " or ".join([f"{subject} is None", *spans])
        either = f"({' or '.join(spans)})" if len(spans) > 1 else "".join(spans)
        return " and ".join(filter(None, [f"{subject} is not None", either]))

    def _membership(self, test: Among, feature: Feature, subject: str) -> str:
        members = categories(feature, test.codes) + ["None"] * (test.missing != test.negated)
        if members == ["None"]:
            return f"{subject} is {'not ' * test.negated}None"
        if len(members) == 1:
            return f"{subject} {'!=' if test.negated else '=='} {members[0]}"
        listed = "{" + ", ".join(members) + "}"
        if len(listed) > LONGEST_INLINE_SET:
            listed = self.sets.setdefault(tuple(members), f"_SET_{len(self.sets) + 1}")
        return f"{subject} {'not in' if test.negated else 'in'} {listed}"


def _number_test(test: Range, feature: Feature, subject: str) -> str:
    # NaN fails every comparison, so it passes the denial of the opposite test.
    spans = _comparisons(~test if test.missing else test, feature, subject)
    if not spans:
        return f"{'' if test.missing else 'not '}math.isnan({subject})"
    either = " or ".join(spans)
    if test.missing:
        return f"not ({either})" if len(spans) > 1 else f"not {either}"
    return either


def _comparisons(test: Range, feature: Feature, subject: str) -> list[str]:
    """One per span; none for the span that has no ends."""
    comparisons = []
    for low, high in test.spans:
        if high < math.inf:
            floor = f"{_cut(low, feature)} < " if low > -math.inf else ""
            comparisons.append(f"{floor}{subject} <= {_cut(high, feature)}")
        elif low > -math.inf:
            comparisons.append(f"{subject} > {_cut(low, feature)}")
    return comparisons


def _cut(held: float, feature: Feature) -> str:
    return repr(feature.decode(held)).removeprefix("datetime.")
