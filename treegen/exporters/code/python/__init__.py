"""The model as a Python module that needs only the standard library."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from treegen.base.templating import render
from treegen.exporters.code.branches import nested_ifs
from treegen.exporters.code.conditions import Speller
from treegen.exporters.code.evidence import evidence
from treegen.exporters.code.names import identifiers
from treegen.exporters.code.python import leaves, syntax, tables
from treegen.exporters.code.python.readers import reading_context
from treegen.exporters.code.python.syntax import PYTHON, in_tuple, literal, literals, packed
from treegen.exporters.options import PythonOptions
from treegen.exporters.plan import Plan
from treegen.model.influence import leaf_reasons
from treegen.model.model import Model
from treegen.reading import GAP_MARKS
from treegen.tables.files.spreadsheet import FORMULA, HARMLESS
from treegen.words import captions, phrasing

_TYPES = {"text": '"str | None"', "date": '"date | None"'}  # in quotes for Python 3.9
# RUF100 is the complaint of linters that have no limit on a line's length.
_LONG_LINES_ALLOWED = "# ruff: noqa: E501, RUF100\n"


def export(model: Model, reasons: int = 0, script: bool = True) -> str:
    PythonOptions(reasons, script)
    plan = Plan(model)
    names = [column.name for column in plan.inputs]
    arguments = identifiers(names, PYTHON)
    tabular = model.rules is None and model.n_leaves > tables.MOST_LEAVES_AS_CODE
    # The many trees of an ensemble share one row, which is quicker than passing each its values.
    subjects = [f"row[{literal(name)}]" for name in names] if plan.totals else arguments
    speller = Speller(PYTHON, model.features, dict(zip(model.used, subjects, strict=True)))
    trees = (_ensemble if plan.totals else _single)(plan, speller, reasons, tabular)
    columns = list(zip(plan.inputs, arguments, strict=True))
    text = render(
        "model.py.j2",
        plan=plan,
        syntax=syntax,
        target=_in_docstring(phrasing.name(model.target.name)),
        description=captions.describe(model),
        origin=_in_docstring(captions.origin(model)),
        expects=[_in_docstring(column.expects) for column in plan.inputs if column.expects],
        classes=model.classes,
        label=type(model.classes[0]).__name__ if model.classes else "float",
        columns=names,
        parameters=[f"{name}: {_TYPES.get(column.kind, 'float')}" for column, name in columns],
        entries=[f"{literal(column.name)}: {name}" for column, name in columns],
        sets=speller.sets,
        tests_for_nan=speller.tests_for_nan,
        tabular=tabular,
        reasons=reasons,
        script=script,
        gap_marks=sorted(GAP_MARKS),
        formula=syntax.pattern(FORMULA),
        # Too long for a line, so it is cut between its optional parts.
        harmless=[syntax.pattern(part) for part in re.split(r"(?<=\]\?)(?=\[)", HARMLESS)],
        **trees,
        **reading_context(plan, arguments),
    )
    # A deep tree, or a name as long as a line, cannot be wrapped and stay readable.
    is_wide = syntax.widest(text.split("\n")) > syntax.WIDEST
    return _LONG_LINES_ALLOWED + text if is_wide else text


def _single(plan: Plan, speller: Speller, reasons: int, tabular: bool) -> dict[str, Any]:
    """What python/single.py.j2 needs."""
    model, answers = plan.model, leaves.answers(plan)
    ranked = leaf_reasons(model, reasons).values() if reasons else ()
    reason_names = [[model.features[place].name for place in places] for places in ranked]
    by_label = [f"{literal(label)}: shares[{place}]" for place, label in enumerate(model.classes)]
    if tabular:
        return {
            "body": tables.as_table(plan, 0, range(1, len(answers) + 1)),
            "fenced": False,
            "answers": tables.as_json(answers),
            "probabilities": tables.as_json(plan.leaves().scores.tolist()),
            "shares_by_label": by_label,
            "reason_rows": tables.as_json(reason_names),
        }
    results = []
    for rule, (answer, seen) in enumerate(zip(literals(answers), evidence(plan), strict=True), 1):
        result = answer if answer == str(rule) else f"{rule} if as_rule else {answer}"
        results.append(result + PYTHON.remark.format(seen) if seen else result)
    lines = _body(plan, 0, speller, results)
    return {
        "body": "\n".join(lines),
        "fenced": syntax.widest(lines) > syntax.FORMATTED,
        "probabilities": _by_rule(leaves.shares(plan) if model.classes else ()),
        "shares_by_label": by_label,
        "reason_rows": _by_rule(in_tuple(literals(names)) for names in reason_names),
    }


def _by_rule(tuples: Iterable[list[str]]) -> list[str]:
    return [packed(f"    {rule}: (", items, "),") for rule, items in enumerate(tuples, 1)]


def _ensemble(plan: Plan, speller: Speller, reasons: int, tabular: bool) -> dict[str, Any]:
    """What python/ensemble.py.j2 needs."""
    bodies, fenced = [], False
    for tree in range(plan.n_trees):
        if tabular:
            results = leaves.answers(plan, tree)
            if reasons:
                results = list(zip(results, leaves.moves(plan, tree), strict=True))
            bodies.append(tables.as_table(plan, tree, results))
        else:
            lines = _body(plan, tree, speller, leaves.terms(plan, tree, bool(reasons)))
            fenced = fenced or syntax.widest(lines) > syntax.FORMATTED
            bodies.append("\n".join(lines))
    return {
        "bodies": bodies,
        "fenced": fenced,
        "tree_names": [f"_tree_{tree + 1}" for tree in range(plan.n_trees)],
        "adds_shares": leaves.adds_shares(plan),
    }


def _body(plan: Plan, tree: int, speller: Speller, results: Sequence[str]) -> list[str]:
    nodes = plan.model.trees[tree].leaves.tolist()
    statements = dict(zip(nodes, map(PYTHON.give.format, results), strict=True))
    return nested_ifs(plan.model.outline(tree), speller, statements)


def _in_docstring(text: str) -> str:
    return text.replace("\\", "\\\\").replace('""', '"\\"')
