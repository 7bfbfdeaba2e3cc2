"""A model's decision, and a rule's figures for the class of interest, in words."""

from treegen.model.model import Model
from treegen.words import phrasing


def label_of_interest(model: Model) -> str:
    assert model.decision.positive is not None
    return phrasing.value(model.classes[model.decision.positive])


def operating_point(model: Model) -> str:
    """Such as `It says bad where its probability is at least 0.08.`; empty by default."""
    decision = model.decision
    if decision.threshold is not None:
        label, least = label_of_interest(model), phrasing.number(decision.threshold)
        return f"It says {label} where the probability of {label} is at least {least}."
    if not decision.costs:
        return ""
    priced = zip(model.classes, decision.costs, strict=True)
    costs = ", ".join(f"{phrasing.value(label)} {cost:g}" for label, cost in priced)
    return f"It says the class with the least expected cost. Missing a row costs: {costs}."


def lift(ratio: float) -> str:
    return f"{ratio:.1f}" if ratio >= 1 else f"{ratio:.2f}"
