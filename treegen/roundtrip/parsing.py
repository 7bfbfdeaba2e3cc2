"""Reading the words that the rules and the picture share: values, tests, counts and headings."""

import datetime
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from treegen.roundtrip.program import Outcome, Program, Test, Unreadable
from treegen.schema import EPOCH

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[(),:]|[^\s(),:"]+')
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]?\d+)?")
_COMPARISONS = {"<": "<", "<=": "<=", "≤": "<=", ">": ">", ">=": ">=", "≥": ">="}
_MIRRORED = {"<": ">", "<=": ">="}
_CONFIDENCE = re.compile(r"([\d.]+)% confidence(?: \((.*)\))?$")
# How the "Answer:" line starts, for each way of combining trees.
_COMBINING = {
    "the class with the most votes": "vote",
    "the class with the highest total": "mean",
    "the total divided by the number of trees": "mean",
    "the base plus the total": "identity",
    "exp of the base plus the total": "exp",
    "the second class if the score is above 0": "logistic",
    "the class with the highest score": "softmax",
}
EVERYTHING = (-math.inf, math.inf)

tokens = _TOKEN.findall


def text_of(token: str) -> str:
    return json.loads(token) if token[0] == '"' else token


def value_of(token: str) -> Any:
    if token in ("true", "false"):
        return token == "true"
    if number := _NUMBER.fullmatch(token):
        return float(token) if any(number.groups()) else int(token)
    return text_of(token)


def cut_of(token: str) -> float:
    """A number, or a date as days."""
    if _DATE.fullmatch(token):
        return (datetime.date.fromisoformat(token) - EPOCH).days
    return float(token)


def items(words: Sequence[str]) -> Sequence[str]:
    """The tokens of a list that has commas between."""
    if set(words[1::2]) - {","}:
        raise Unreadable(f"{' '.join(words)!r} is not a list")
    return words[::2]


def split(words: Sequence[str], separator: str) -> list[list[str]]:
    parts: list[list[str]] = [[]]
    for word in words:
        if word == separator:
            parts.append([])
        else:
            parts[-1].append(word)
    return parts


def interval(comparisons: Iterable[tuple[str, str]]) -> tuple[float, float]:
    """The closed interval of doubles that pass comparisons such as (">", "30")."""
    low, high = EVERYTHING
    for sign, token in comparisons:
        sign, cut = _COMPARISONS[sign], cut_of(token)
        if sign[0] == "<":
            high = min(high, cut if sign == "<=" else math.nextafter(cut, -math.inf))
        else:
            low = max(low, cut if sign == ">=" else math.nextafter(cut, math.inf))
    return low, high


def test_of(words: Sequence[str], known: Mapping[str, frozenset[Any]]) -> Test:
    """A test such as `30 < age <= 40 or missing`. `known` gives meaning to "unseen"."""
    columns: set[str] = set()
    intervals, listed = [], list[str]()
    negated = missing = False
    for option in split(words, "or"):
        match option:
            case ["missing"]:
                missing, column = True, None
            case ["unseen"]:
                listed, column = [*listed, "unseen"], None
            case [column, "is", "missing"]:
                missing = True
            case [column, "is", "not", "missing"]:
                negated = True
            case [column, "is" | "=" | "!=" as sign, word]:
                listed, negated = [word], sign == "!="
            case [column, "in", "(", *members, ")"]:
                listed = list(items(members))
            case [column, "not", "in", "(", *members, ")"]:
                listed, negated = list(items(members)), True
            case [column, sign, cut] if sign in _COMPARISONS:
                intervals.append(interval([(sign, cut)]))
            case [low, "<" | "<=" as above, column, "<" | "<=" as below, high]:
                intervals.append(interval([(_MIRRORED[above], low), (below, high)]))
            case _:
                raise Unreadable(f"{' '.join(words)!r} is not a test")
        if column:
            columns.add(text_of(column))
    if len(columns) != 1:
        raise Unreadable(f"{' '.join(words)!r} does not test exactly one column")
    name, values = columns.pop(), categories_of(word for word in listed if word != "unseen")
    if "unseen" in listed:
        if name not in known:
            raise Unreadable(f"it does not list the known categories of {name!r}")
        values, negated = known[name] - values, not negated
    return Test(name, tuple(intervals), values, negated, missing)


def categories_of(words: Iterable[str]) -> frozenset[Any]:
    return frozenset(map(value_of, words))


def figures_of(text: str) -> dict[Any, str]:
    """Such as `Adelie: 145, Gentoo: 5`."""
    return {value_of(label): figure for label, _, figure in split(tokens(text), ",")}


def outcome_of(answer: Any, rule: int, evidence: str) -> Outcome:
    """A single tree's outcome, with its probabilities if `evidence` has exact counts."""
    if not (stated := _CONFIDENCE.search(evidence)):
        return Outcome(answer, rule)
    figures = figures_of(stated[2]) if stated[2] else {}
    if any(figure.startswith("~") for figure in figures.values()):
        figures = {}
    total = sum(map(int, figures.values()))
    shares = {label: int(figure) / total for label, figure in figures.items()}
    return Outcome(answer, rule, shares or None, float(stated[1]))


def program_for(heading: Iterable[str]) -> Program:
    """A program with no trees yet, that combines them as these lines say."""
    program = Program()
    for line in heading:
        key, _, rest = line.partition(" ")
        if key == "Classes:":
            program.classes = list(map(value_of, items(tokens(rest))))
        elif key == "Base:":
            program.base = list(map(float, items(tokens(rest))))
        elif key == "Answer:":
            program.combine = _COMBINING[re.split("[.,]", rest.strip())[0]]
    return program
