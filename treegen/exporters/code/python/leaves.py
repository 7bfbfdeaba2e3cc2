"""What the module holds for each leaf, in rule order."""

import re
from typing import Any

from treegen.exporters.code.evidence import evidence
from treegen.exporters.code.python.layout import Group
from treegen.exporters.code.python.syntax import literal, nested
from treegen.exporters.plan import Plan
from treegen.model.influence import leaf_shifts
from treegen.schema import Label
from treegen.words import phrasing

LONGEST_REMARK = 30
_PRAGMA = re.compile("noqa|type|fmt|ruff|mypy|isort|flake8|yapf", re.IGNORECASE)


def answers(plan: Plan, tree: int = 0) -> list[Any]:
    """A label, or else what the leaf adds to the totals: a number, or one for each class."""
    _, scores, labels = plan.leaves(tree)
    if labels is not None:
        return [plan.model.target.classes[label] for label in labels.tolist()]
    return scores.tolist() if adds_shares(plan) else scores[:, 0].tolist()


def adds_shares(plan: Plan) -> bool:
    return plan.link == "share" and plan.choice is not None and not plan.votes


def shares(plan: Plan, tree: int = 0) -> list[list[str]]:
    """Probabilities, as fractions of whole counts where they are; Python folds these."""
    nodes, scores, _ = plan.leaves(tree)
    counts = plan.model.trees[tree].evidence[nodes]
    is_smoothed = plan.model.trees[tree].counts is not None
    if is_smoothed or (counts % 1).any() or counts.max() > 1e12:
        return [list(map(repr, own)) for own in scores.tolist()]
    spelt = []
    for own in counts.astype(int).tolist():
        total = sum(own)
        spelt.append([f"{n} / {total}" if 0 < n < total else "1.0" if n else "0.0" for n in own])
    return spelt


def moves(plan: Plan, tree: int) -> list[dict[str, Any]]:
    """How far each column moved the result on the way to the leaf."""
    features, by_class = plan.model.features, plan.votes or adds_shares(plan)
    return [
        {
            features[place].name: tuple(shift.tolist()) if by_class else float(shift[0])
            for place, shift in own.items()
        }
        for own in leaf_shifts(plan.model, tree).values()
    ]


def returns(plan: Plan, tree: int, with_moves: bool) -> list[str | Group]:
    """The statements at the leaves of one of an ensemble's trees."""
    head = "" if with_moves else "return "
    terms: list[str | Group]
    if adds_shares(plan):
        terms = [Group(f"{head}(", own, ")", is_tuple=True) for own in shares(plan, tree)]
    else:
        # Linters take `return True` and `return False` for a needless test. 1 counts as True.
        terms = [head + literal(int(x) if isinstance(x, bool) else x) for x in answers(plan, tree)]
    if not with_moves:
        return terms
    moved = (
        Group("{", [nested(move, f"{literal(name)}: ") for name, move in own.items()], "}")
        for own in moves(plan, tree)
    )
    return [Group("return (", pair, ")") for pair in zip(terms, moved, strict=True)]


def remarks(plan: Plan) -> list[str]:
    """For each rule, such as `Adelie: 138 of 139 rows`."""
    words = {label: _in_comment(label) for label in plan.model.classes}
    outcomes = [words[x] if words else phrasing.rounded(x) for x in answers(plan)]
    pairs = zip(outcomes, evidence(plan), strict=True)
    return [f"{outcome}: {seen}" if seen else outcome for outcome, seen in pairs]


def _in_comment(label: Label) -> str:
    """A label that no tool will take for an instruction."""
    text = phrasing.value(label).replace("#", "\\u0023")
    text = f'"{text}"' if _PRAGMA.match(text) else text
    return text if len(text) <= LONGEST_REMARK else f"{text[:LONGEST_REMARK]}..."
