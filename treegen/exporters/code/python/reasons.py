"""What the module holds for its reasons, beside the trees."""

from typing import Any

from treegen.exporters.code.branches import nested_ifs
from treegen.exporters.code.conditions import Speller
from treegen.exporters.code.python.layout import Group, fenced
from treegen.exporters.code.python.syntax import literal, nested
from treegen.model.list_moves import Step, first_unmet, steps
from treegen.model.model import Model


def wording_rows(model: Model) -> list[str | Group]:
    names = [model.features[place].name for place in model.used]
    return [nested(tuple(model.wording(name)), f"{literal(name)}: ") for name in names]


def list_context(model: Model, speller: Speller) -> dict[str, Any]:
    """What python/list_reasons.py.j2 needs."""
    names, listed = [literal(feature.name) for feature in model.features], steps(model)

    def unmet_body(step: Step) -> str:
        outline, features = first_unmet(model, step)
        by_node = dict(zip(outline.tree.leaves.tolist(), features, strict=True))
        lines = nested_ifs(outline, speller, lambda node, at: f"{at}return {names[by_node[node]]}")
        return fenced(lines)

    def met_row(number: int, step: Step) -> Group:
        moves = [f"{names[feature]}: {literal(move)}" for feature, move in step.met.items()]
        return Group(f"{number}: {{", moves, "}")

    return {
        "unmet_bodies": list(map(unmet_body, listed[:-1])),
        "met_rows": [met_row(number, step) for number, step in enumerate(listed, 1)],
        "passed_rows": [
            f"(_unmet_{number}, {literal(step.passed)})"
            for number, step in enumerate(listed[:-1], 1)
        ],
    }
