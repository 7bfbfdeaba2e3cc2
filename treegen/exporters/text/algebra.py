"""What the SymPy module and the LaTeX both state: each tree's pieces, and each class's formula."""

from contextlib import suppress
from typing import Any

from treegen.base.errors import LimitError
from treegen.exporters.code.python.leaves import answers
from treegen.exporters.plan import Plan
from treegen.logic.formulas import Formula, class_formulas
from treegen.model.conditions import Region
from treegen.model.model import Model
from treegen.schema import Label

# No one reads a longer formula. The "classes" format has no such limits.
MOST_LEAVES_FOR_FORMULAS = 500
MOST_TERMS = 50


def pieces(plan: Plan, tree: int) -> list[tuple[Any, Region]]:
    """What each leaf gives (a label, a number or a list of shares), and where."""
    outline, given = plan.model.outline(tree), answers(plan, tree)
    return [(given[outline.rule_numbers[leaf] - 1], region) for leaf, region in outline.rules()]


def short_formulas(model: Model) -> dict[Label, Formula]:
    if model.classes and not model.ensemble and model.n_leaves <= MOST_LEAVES_FOR_FORMULAS:
        with suppress(LimitError):
            pairs = zip(model.classes, class_formulas(model), strict=True)
            return {label: formula for label, formula in pairs if len(formula.terms) <= MOST_TERMS}
    return {}
