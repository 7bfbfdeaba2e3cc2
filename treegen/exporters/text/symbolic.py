"""A model as algebra: a Python module of SymPy expressions, or LaTeX.

Both are written as text, without SymPy, whose printers round numbers and whose constructors take
minutes on a large tree.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from treegen.base.errors import LimitError
from treegen.base.templating import render
from treegen.exporters.text.latex import write as write_latex
from treegen.logic.formulas import Formula, class_formulas
from treegen.logic.witnesses import stand_ins
from treegen.measures.rule_figures import is_boosted
from treegen.model.conditions import EVERYWHERE, Among, Condition, Region, Span
from treegen.model.ensemble import GROUP
from treegen.model.model import Model
from treegen.schema import UNSEEN, Feature, Label
from treegen.words import phrasing

# No one reads a longer formula. The "classes" format has no such limits.
MOST_LEAVES_FOR_FORMULAS = 500
MOST_TERMS = 50


def sympy(model: Model) -> str:
    return _module(model, *_algebra(model))


def latex(model: Model) -> str:
    return write_latex(model, *_algebra(model))


def _algebra(
    model: Model,
) -> tuple[list[list[tuple[Any, Region]]], dict[Label, Formula], dict[int, float]]:
    fills = stand_ins(model)
    trees = [list(_pieces(model, tree)) for tree in range(len(model.trees))]
    formulas: dict[Label, Formula] = {}
    if model.classes and not model.ensemble and model.n_leaves <= MOST_LEAVES_FOR_FORMULAS:
        with suppress(LimitError):
            pairs = zip(model.classes, class_formulas(model), strict=True)
            formulas = {c: formula for c, formula in pairs if len(formula.terms) <= MOST_TERMS}
    return trees, formulas, fills


def _gives_labels(model: Model) -> bool:
    """Whether a leaf gives a label, rather than numbers."""
    return bool(model.classes) and (not model.ensemble or model.ensemble.combine == "vote")


def _pieces(model: Model, tree: int) -> Iterator[tuple[Any, Region]]:
    """What each leaf gives (a label, a number or a tuple of shares), and where."""
    outputs = model.node_outputs(tree)
    labels = model.node_labels(tree).tolist() if _gives_labels(model) else []
    for leaf, region in model.outline(tree).rules():
        if _gives_labels(model):
            yield model.target.classes[labels[leaf]], region
        elif model.classes and not is_boosted(model):
            yield tuple(outputs[leaf].tolist()), region
        else:
            yield float(outputs[leaf, 0]), region


def _module(
    model: Model,
    trees: list[list[tuple[Any, Region]]],
    formulas: dict[Label, Formula],
    fills: dict[int, float],
) -> str:
    features = model.features

    def term(region: Region) -> str:
        tests = [_test(region[f], features[f], f not in fills) for f in region]
        return _call("And", tests) if tests else "true"

    def result(given: Any) -> str:
        if _gives_labels(model):
            return f"Str({str(given)!r})"
        return f"Tuple{given!r}" if isinstance(given, tuple) else repr(given)

    def fill(held: float, feature: Feature) -> str:
        if feature.kind == "date":
            return f"date.fromisoformat({phrasing.cut(held, feature)!r})"
        return "UNSEEN" if not feature.ordered and held == UNSEEN else repr(feature.decode(held))

    tested = [features[place] for place in model.used]
    return render(
        "sympy.py.j2",
        target=repr(model.target.name),
        numbers=[f.name for f in tested if f.kind in ("number", "date")],
        categories={
            repr(f.name): f.categories if f.kind == "category" else (False, True)
            for f in tested
            if f.kind in ("category", "boolean")
        },
        dates=[f.name for f in tested if f.kind == "date"],
        fills={repr(features[p].name): fill(held, features[p]) for p, held in fills.items()},
        classes=model.classes,
        trees=[
            [(result(given), term(region)) for given, region in [*pieces[:-1], (pieces[-1][0], {})]]
            for pieces in trees
        ],
        formulas=[
            (repr(label), list(map(term, formula.terms)), formula.minimal)
            for label, formula in formulas.items()
        ],
        ensemble=model.ensemble,
        width=model.n_scores,
        group=GROUP,
    )


def _call(function: str, arguments: list[str]) -> str:
    return arguments[0] if len(arguments) == 1 else f"{function}({', '.join(arguments)})"


def _test(condition: Condition, feature: Feature, may_be_missing: bool) -> str:
    name, gap = repr(feature.name), f"missing({feature.name!r})"
    if isinstance(condition, Among):
        listed = [repr(feature.categories[code]) for code in sorted(condition.codes)]
        options = [f"{'~' * condition.negated}among({', '.join([name, *listed])})"]
        present = options if listed else ["true"] * condition.negated
    else:
        present = [_span(span, feature) for span in condition.spans]
    if not present or present == ["true"]:
        return f"~{gap}" if present else gap
    if not may_be_missing:
        return _call("Or", present)
    if condition.missing:
        return _call("Or", [*present, gap])
    return f"And({_call('Or', present)}, ~{gap})"


def _span(span: Span, feature: Feature) -> str:
    if span == EVERYWHERE:
        return "true"
    if feature.kind == "boolean":
        return f"among({feature.name!r}, {span[1] == math.inf})"
    tests = []
    for sign, end in zip((">", "<="), span, strict=True):
        if math.isfinite(end):
            cut = phrasing.cut(end, feature)
            literal = f"days({cut!r})" if feature.kind == "date" else cut
            tests.append(f"x[{feature.name!r}] {sign} {literal}")
    return _call("And", tests)
