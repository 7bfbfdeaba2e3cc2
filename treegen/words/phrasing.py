"""Values, conditions and regions in words. The words are exact: they can be parsed and run.

    30 < age <= 40          age <= 30 or missing       joined > 2021-03-31
    colour = red            colour in (red, blue)      colour not in (red, unseen)
    colour is unseen        member is true             income is not missing
    grade in A..C           colour != red or is missing

A missing value passes only a test that says so. "unseen" is any category that training never saw.
"""

import json
import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from treegen.model.conditions import EVERYWHERE, Among, Condition, Range, Region, Span
from treegen.model.strict_cuts import just_above
from treegen.schema import Feature, Label, Raw

_PLAIN = re.compile(r"[^\W\d][\w./&'+-]*")
_RESERVED = frozenset(
    {"and", "or", "not", "in", "is", "if", "elif", "else", "then", "otherwise"}
    | {"missing", "unseen", "true", "false"}
)


def number(x: float) -> str:
    """The shortest decimal that is exactly this double: `30`, `6.5`, `0.000002`."""
    text = repr(float(x))
    if "e-0" in text:
        digits, exponent = text.lstrip("-").split("e-")
        return f"{'-' * (x < 0)}0.{'0' * (int(exponent) - 1)}{digits.replace('.', '')}"
    return text.removesuffix(".0")


def rounded(x: float) -> str:
    """A figure that only describes, such as a weight or a spread, to about four digits."""
    return f"{x:,.0f}" if 1000 <= abs(x) < 1e15 else f"{x:.4g}"


def quoted(text: str) -> str:
    """A JSON string on one line, with every invisible character spelt out."""
    literal = json.dumps(text, ensure_ascii=False)
    if literal.isprintable():
        return literal
    return "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in literal)


@lru_cache(maxsize=4096)
def name(text: str) -> str:
    """A column's name or a text value: bare if it is one plain word, otherwise in quotes."""
    return text if _PLAIN.fullmatch(text) and text.lower() not in _RESERVED else quoted(text)


def value(raw: Raw) -> str:
    """A label, a category or a cell. Text that looks like a number is quoted."""
    if isinstance(raw, str):
        return name(raw)
    if isinstance(raw, bool):
        return "true" if raw else "false"
    if isinstance(raw, float):
        return number(raw)
    return "missing" if raw is None else str(raw)


def as_typed(label: Label) -> str:
    """A name or label that stands alone, as in a heading: quoted only if it would not show."""
    if not isinstance(label, str):
        return value(label)
    shows = label and label.isprintable() and label == label.strip() and label[0] != '"'
    return label if shows else quoted(label)


def cut(held: float, feature: Feature) -> str:
    """A cut on a number or a date."""
    return str(feature.decode(held)) if feature.kind == "date" else number(held)


def comparison(sign: str, held: float, feature: Feature) -> tuple[str, str]:
    """The sign and the cut of a test with `<=` or `>`: `< 30` for `<= 29.999999999999996`."""
    if feature.kind == "number" and (written := just_above(held)) is not None:
        return {"<=": "<", ">": ">="}[sign], number(written)
    return sign, cut(held, feature)


class Listing(NamedTuple):
    """A set of categories, told by those that are in it or, if `negated`, by those that are not."""

    codes: list[int]
    negated: bool
    unseen: bool  # whether "unseen" is listed along with the codes
    is_run: bool = False  # whether the codes are neighbours in an order, lowest first

    @property
    def needs_known(self) -> bool:
        """Whether its words mean nothing without a list of the column's categories."""
        return self.unseen or self.is_run


def listing(among: Among, feature: Feature) -> Listing:
    """The shorter of "in" and "not in". Turning a set round puts unseen values on the list."""
    ranks = sorted(r for at, r in enumerate(feature.ranks) if (at in among.codes) != among.negated)
    if ranks and among.codes and ranks[-1] - ranks[0] == len(ranks) - 1:
        return Listing(list(map(feature.ranks.index, ranks)), False, among.negated, len(ranks) > 1)
    rest = len(feature.categories) - len(among.codes)
    # "in (c) or unseen" reads better than "not in (a, b)", but "in (a, b)" beats its opposite.
    if rest + (not among.negated) >= len(among.codes):
        return Listing(sorted(among.codes), among.negated, unseen=False)
    others = [code for code in range(len(feature.categories)) if code not in among.codes]
    return Listing(others, not among.negated, unseen=True)


def condition(
    test: Condition, features: Sequence[Feature], missing: bool = True, unseen: bool = True
) -> str:
    """A condition in words. With `missing=False`, "or missing" is left for the caller to state.

    `unseen=False` avoids that word, at the price of a longer list.
    """
    feature = features[test.feature]
    subject = name(feature.name)
    if isinstance(test, Range):
        options = [_span(span, feature) for span in test.spans]
        denies = EVERYWHERE in test.spans
    else:
        plain = Listing(sorted(test.codes), test.negated, unseen=False)
        listed = listing(test, feature) if unseen else plain
        options, denies = _categories(listed, feature), listed.negated
    if not options:
        return f"{subject} is missing"
    if test.missing and missing:
        # "is not red or missing" would read as "is neither red nor missing".
        options.append("is missing" if denies else "missing")
    return " or ".join(options)


def gap_words(test: Condition, features: Sequence[Feature]) -> str:
    """What `condition` leaves out with `missing=False`, such as "or missing". It may be nothing."""
    return condition(test, features).removeprefix(condition(test, features, False)).strip()


def brief(test: Condition, features: Sequence[Feature]) -> tuple[str, tuple[str, ...]]:
    """A condition less the values that training never met, and which of those pass it unstated.

    These are "unseen", and "missing" in a column that had no gaps.
    """
    words = condition(test, features, missing=False)
    unstated: tuple[str, ...] = ()
    if words.endswith(" or unseen"):
        words, unstated = words.removesuffix(" or unseen"), ("unseen",)
    if not test.missing or words.endswith(" is missing"):
        return words, unstated
    if features[test.feature].n_missing == 0:
        return words, (*unstated, "missing")
    return f"{words} {gap_words(test, features)}", unstated


def conditions(tests: Iterable[Condition], features: Sequence[Feature]) -> list[str]:
    """Each condition in words, with "or missing" only for columns that had gaps, or may have."""
    return [condition(test, features, features[test.feature].n_missing != 0) for test in tests]


def region(tests: Region, features: Sequence[Feature], missing: bool | None = None) -> str:
    """A region on one line. `missing` shows every "or missing", none, or as `conditions` does."""
    if missing is None:
        return joined(conditions(tests.values(), features))
    return joined([condition(test, features, missing) for test in tests.values()])


def joined(tests: Sequence[str], conjunction: str = " and ") -> str:
    """Tests that must all hold, with brackets round any that has an "or" of its own."""
    if len(tests) == 1:
        return tests[0]
    return conjunction.join([f"({test})" if " or " in test else test for test in tests]) or "always"


def runs(numbers: Iterable[int]) -> str:
    """Rising numbers in short: `1-3, 7`."""
    spans: list[list[int]] = []
    for current in numbers:
        if spans and spans[-1][1] == current - 1:
            spans[-1][1] = current
        else:
            spans.append([current, current])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in spans)


def rule_runs(numbers: Sequence[int]) -> str:
    """Such as `rule 4` or `rules 1-3, 7`."""
    return f"{'rule' if len(numbers) == 1 else 'rules'} {runs(numbers)}"


def _span(span: Span, feature: Feature) -> str:
    subject, (low, high) = name(feature.name), span
    if span == EVERYWHERE:
        return f"{subject} is not missing"
    if feature.kind == "boolean":
        return f"{subject} is {value(high == math.inf)}"
    if feature.kind == "number" and just_above(low) == high:
        return f"{subject} = {number(high)}"
    if low == -math.inf:
        return " ".join([subject, *comparison("<=", high, feature)])
    if high == math.inf:
        return " ".join([subject, *comparison(">", low, feature)])
    above, least = comparison(">", low, feature)
    return " ".join([least, above.replace(">", "<"), subject, *comparison("<=", high, feature)])


def _categories(listed: Listing, feature: Feature) -> list[str]:
    subject = name(feature.name)
    words = [value(feature.categories[code]) for code in listed.codes]
    if not words and listed.unseen and not listed.negated:
        return [f"{subject} is unseen"]
    if listed.negated:
        words += ["unseen"] * listed.unseen
        if len(words) > 1:
            return [f"{subject} not in ({', '.join(words)})"]
        return [f"{subject} != {words[0]}" if words else f"{subject} is not missing"]
    if not words:
        return []
    test = f"{subject} = {words[0]}" if len(words) == 1 else f"{subject} in ({', '.join(words)})"
    if listed.is_run:
        first, last = (_run_end(feature.categories[listed.codes[end]]) for end in (0, -1))
        test = f"{subject} in {first}..{last}"
    return [test, "unseen"] if listed.unseen else [test]


def _run_end(category: Label) -> str:
    return quoted(category) if isinstance(category, str) and "." in category else value(category)


def known(feature: Feature) -> str:
    """All of a column's categories, in their order if they have one."""
    return ", ".join(map(value, feature.order or feature.categories))
