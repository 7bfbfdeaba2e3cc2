"""A model as LaTeX displays, to paste into a document that loads amsmath."""

import math
import re
from typing import Any

from treegen.logic.formulas import Formula
from treegen.logic.witnesses import held_in_words
from treegen.model.conditions import EVERYWHERE, Among, Condition, Region, Span
from treegen.model.model import Model
from treegen.schema import Feature, Label
from treegen.words import phrasing

LINE_WIDTH = 50  # printed characters of a rule that fit beside its outcome
LINES_PER_DISPLAY = 24  # a display cannot break across pages
_COMMAND, _UNBRACED = re.compile(r"\\[a-z]+"), str.maketrans("", "", "{}")
_ESCAPES = str.maketrans(
    {c: f"\\{c}" for c in "{}_#$%&"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | {c: f"{{{c}}}" for c in "-`'"}  # alone in braces, these form no ligatures
)


def write(
    model: Model,
    trees: list[list[tuple[Any, Region]]],
    formulas: dict[Label, Formula],
    fills: dict[int, float],
) -> str:
    features, target = model.features, _name(model.target.name)

    def lines(region: Region) -> list[str]:
        """A region's tests, wrapped."""
        wrapped: list[list[str]] = []
        room = 0
        for place, condition in region.items():
            test = _test(condition, features[place], place not in fills)
            width = len(_COMMAND.sub("__", test.replace(r"\text{", "")).translate(_UNBRACED))
            if width > room:
                wrapped.append([])
                room = LINE_WIDTH
            wrapped[-1].append(test)
            room -= width + 3
        first, *rest = [r" \land ".join(line) for line in wrapped] or [r"\top"]
        return [first, *(rf"& \qquad {{}} \land {line}" for line in rest)]

    parts = ["% Written by treegen. Needs amsmath. The first case that holds gives the value."]
    for number, pieces in enumerate(trees, 1):
        cases = []
        for given, region in pieces:
            first, *rest = lines(region)
            when = rf"\text{{if }} {first}" if region else r"\text{otherwise}"
            cases.append([f"{_result(given)} & {when}", *rest])
        parts += _displays(f"t_{{{number}}} =" if model.ensemble else f"{target} =", cases)
    if model.ensemble:
        parts.append(rf"\[ {target} = {_combination(model)} \]")
    for label, formula in formulas.items():
        cases = []
        for number, (first, *rest) in enumerate(map(lines, formula.terms)):
            cases.append([(r"\text{or} & " if number else "& ") + first, *rest])
        parts += _displays(rf"{target} = {_result(label)} \iff", cases or [[r"& \bot"]])
    for place, held in fills.items():
        name, value = _name(features[place].name), _text(held_in_words(held, features[place]))
        parts.append(rf"\[ \text{{If }} {name} \text{{ is missing, read it as }} {value} \]")
    return "\n".join([*parts, ""])


def _displays(subject: str, cases: list[list[str]]) -> list[str]:
    pages: list[list[str]] = [[]]
    for case in cases:
        if pages[-1] and len(pages[-1]) + len(case) > LINES_PER_DISPLAY:
            pages.append([])
        pages[-1] += case
    heads = [subject, *[r"\text{(continued)}"] * (len(pages) - 1)]
    bodies = (" \\\\\n  ".join(page) for page in pages)
    return [
        f"\\[ {head} \\begin{{cases}}\n  {body}\n\\end{{cases}} \\]"
        for head, body in zip(heads, bodies, strict=True)
    ]


def _combination(model: Model) -> str:
    assert model.ensemble
    count, base = len(model.trees), model.ensemble.base
    over_trees = rf"\sum_{{i=1}}^{{{count}}}"
    classes = ", ".join(map(_result, model.classes))
    best = rf"\operatorname*{{arg\,max}}_{{c \in ({classes})}}"
    if model.ensemble.combine == "vote":
        return f"{best} {over_trees} [t_i = c]"
    if model.ensemble.combine == "mean":
        return (
            f"{best} {over_trees} t_i(c)" if classes else rf"\frac{{1}}{{{count}}} {over_trees} t_i"
        )
    if model.ensemble.link == "softmax":
        total = rf"\sum_{{i=0}}^{{{count // len(base) - 1}}} t_{{{len(base)}i + k(c)}}"
        place = r"\text{where } k(c) \text{ is the place of } c \text{ from 1, and }"
        return rf"{best} \Bigl(b_{{k(c)}} + {total}\Bigr) \] \[ {place} b = {_result(base)}"
    score = f"{_result(base[0])} + {over_trees} t_i"
    if model.ensemble.link == "logistic":
        no, yes = map(_result, model.classes)
        return rf"{yes} \text{{ if }} {score} > 0 \text{{, else }} {no}"
    return rf"\exp\Bigl({score}\Bigr)" if model.ensemble.link == "exp" else score


def _text(text: str) -> str:
    return rf"\text{{{text.translate(_ESCAPES)}}}"


def _name(name: str) -> str:
    return _text(phrasing.name(name))


def _result(given: Any) -> str:
    if isinstance(given, tuple):
        return f"({', '.join(map(_result, given))})"
    if isinstance(given, str | bool):
        return _text(phrasing.value(given))
    digits, _, exponent = phrasing.value(given).partition("e")
    return rf"{digits} \times 10^{{{int(exponent)}}}" if exponent else digits


def _test(condition: Condition, feature: Feature, may_be_missing: bool) -> str:
    name = _name(feature.name)
    if isinstance(condition, Among):
        values = ", ".join(_result(feature.categories[code]) for code in sorted(condition.codes))
        sign = r"\notin" if condition.negated else r"\in"
        options = [rf"{name} {sign} \{{{values}\}}"] * bool(values or condition.negated)
    else:
        options = [_span(span, feature) for span in condition.spans]
    if condition.missing and may_be_missing:
        options.append(rf"{name} \text{{ is missing}}")
    either = r" \lor ".join(options)
    return f"({either})" if len(options) > 1 else either or r"\bot"


def _span(span: Span, feature: Feature) -> str:
    name = _name(feature.name)
    if span == EVERYWHERE:
        return rf"{name} \text{{ is not missing}}"
    if feature.kind == "boolean":
        return f"{name} = {_result(span[1] == math.inf)}"
    low, high = (
        math.isfinite(end)
        and (_text(phrasing.cut(end, feature)) if feature.kind == "date" else _result(end))
        for end in span
    )
    if not high:
        return f"{name} > {low}"
    return rf"{low} < {name} \le {high}" if low else rf"{name} \le {high}"
