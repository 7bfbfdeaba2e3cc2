"""Reading the DOT export by following its edges, going by what the picture shows."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import Any

from treegen.roundtrip import parsing
from treegen.roundtrip.parsing import tokens
from treegen.roundtrip.program import Fork, Outcome, Program, Test, Unreadable

_STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
_STRINGS = rf"{_STRING}(?: \+ {_STRING})*"
_STATEMENT = re.compile(
    rf"^\s*(\w+)(?: -> (\w+))? \[label=({_STRINGS})(?:, tooltip=({_STRINGS}))?", re.MULTILINE
)
_ESCAPE = re.compile(r"\\(.)")
_RULE = re.compile(r"rule (\d+)\b")

Edges = list[tuple[str, str]]  # each edge's words, and the node that it leads to


def read(text: str) -> Program:
    nodes: dict[str, list[str]] = {}
    edges: dict[str, Edges] = defaultdict(list)
    for source, target, label, tooltip in _STATEMENT.findall(text):
        lines = _lines(label, tooltip)
        if target:
            edges[source].append((" ".join(lines).strip(), target))
        else:
            nodes.setdefault(source, lines)
    program = parsing.program_for(nodes.pop("graph")[1:])
    led_to = [target for own in edges.values() for _, target in own]
    if len(set(led_to)) < len(led_to) or not {*led_to, *edges} <= nodes.keys():
        raise Unreadable("its edges do not make a tree")
    targets: dict[str, Fork | int] = {
        name: Fork(exclusive=True) if name in edges else program.add(_outcome(lines, program))
        for name, lines in nodes.items()
    }
    for name, own in edges.items():
        fork = targets[name]
        assert isinstance(fork, Fork)
        if name.startswith("if"):  # a rule of a list, with its tests written inside it
            tests = [parsing.test_of(tokens(line), {}) for line in nodes[name]]
            fork.exclusive, by_word = False, dict(own)
            fork.branches = [(tests, targets[by_word["yes"]]), ([], targets[by_word["no"]])]
        else:
            tests = _tests(parsing.text_of(nodes[name][0]), tuple(words for words, _ in own))
            fork.branches = [([t], targets[end]) for t, (_, end) in zip(tests, own, strict=True)]
    roots = nodes.keys() - set(led_to)
    program.trees = [Fork(True, [([], targets[name])]) for name in nodes if name in roots]
    return program


def _lines(label: str, tooltip: str) -> list[str]:
    """The lines drawn, with those that were cut short taken from the tooltip."""
    drawn = _unquoted(label).split("\n")
    if not tooltip:
        return drawn
    whole = _unquoted(tooltip).split("\n")
    for short, line in zip(drawn, whole, strict=True):
        if short != line and not (short.endswith("…") and line.startswith(short.rstrip("…"))):
            raise Unreadable(f"it draws {short!r} where its tooltip says {line!r}")
    return whole


def _unquoted(strings: str) -> str:
    if '" + "' in strings:
        text = "".join(part[1:-1] for part in re.findall(_STRING, strings))
    else:
        text = strings[1:-1]
    if "\\" in (plain := text.replace("\\n", "\n")):
        plain = _ESCAPE.sub(_unescaped, text)
    return plain.replace("&amp;", "&")


def _unescaped(escape: re.Match[str]) -> str:
    return {"n": "\n", "\\": "\\", '"': '"'}[escape[1]]  # Graphviz would not draw others as typed


@lru_cache(maxsize=4096)  # the trees of a forest repeat their tests
def _tests(column: str, edges: tuple[str, ...]) -> list[Test]:
    """The tests of one node's edges. An edge for other values takes what no edge names."""
    tests = []
    for edge in edges:
        intervals, listed, rest, missing = [], list[str](), False, False
        for option in parsing.split(tokens(edge), "or"):
            match option:
                case ["missing"]:
                    missing = True
                case ["unseen"] | ["anything", "else"] | ["any", "value"]:
                    rest = True
                case [sign, cut]:
                    intervals.append(parsing.interval([(sign, cut)]))
                case [above, low, "and", below, high]:
                    intervals.append(parsing.interval([(above, low), (below, high)]))
                case _:
                    listed += parsing.items(option)
        tests.append(Test(column, tuple(intervals), parsing.categories_of(listed), rest, missing))
    named = frozenset().union(*(test.values for test in tests))
    return [test._replace(values=named - test.values) if test.negated else test for test in tests]


def _outcome(lines: list[str], program: Program) -> Outcome:
    place = next((n for n, line in enumerate(lines) if n and _RULE.match(line)), None)
    if place is None:
        raise Unreadable("it is drawn to a depth limit, or has a leaf without a rule number")
    if program.combine == "mean" and program.classes:
        figures = parsing.figures_of(", ".join(lines[:place]))
        return Outcome({label: float(figure) for label, figure in figures.items()})
    drawn, details = lines[0], lines[place + 1 :]
    if program.combine == "vote":
        return Outcome(_label(drawn, program.classes))
    rule = int(_RULE.findall(lines[place])[0])
    if program.combine or len(details) < 2:
        return Outcome(float(drawn), rule)
    label = _label(drawn, parsing.figures_of(details[1]))
    return parsing.outcome_of(label, rule, f"{details[0]} ({details[1]})")


def _label(drawn: str, labels: Any) -> Any:
    """The picture draws 30 and "30" alike, so the labels listed elsewhere settle the type."""
    is_text = isinstance(next(iter(labels)), str)
    return parsing.text_of(drawn) if is_text else parsing.value_of(drawn)
