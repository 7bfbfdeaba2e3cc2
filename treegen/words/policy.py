"""A model's decision, and a rule's figures for the class of interest, in words."""

import math

from treegen.model.model import Model
from treegen.model.tree import Tree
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
    return f"It says the class with the least expected cost. Missing a row costs: {_costs(model)}."


def in_brief(model: Model) -> str:
    """Exact, for a heading that is read back: `class of interest: bad; threshold: 0.08`."""
    decision, words = model.decision, f"class of interest: {label_of_interest(model)}"
    if decision.threshold is not None:
        return f"{words}; threshold: {phrasing.number(decision.threshold)}"
    return f"{words}; costs: {_costs(model)}" if decision.costs else words


def slopes(model: Model) -> dict[int, str]:
    """`+` or `-` for each feature that the chance of the class of interest is bound to."""
    options, positive = model.provenance.options, model.decision.positive
    if positive is None or not isinstance(signs := options.get("monotone"), dict):
        return {}
    # The class is recorded as it was typed, and `decide` may have named another since.
    label = model.classes[positive]
    if options.get("monotone_class") not in (label, str(label), phrasing.value(label)):
        return {}
    names = enumerate(feature.name for feature in model.features)
    return {at: "+" if signs[name] == 1 else "-" for at, name in names if name in signs}


def _costs(model: Model) -> str:
    priced = zip(model.classes, model.decision.costs, strict=True)
    return ", ".join(f"{phrasing.value(label)} {phrasing.number(cost)}" for label, cost in priced)


def rate_at(model: Model, tree: Tree, node: int) -> float:
    """The share of a node's training rows that are of the class of interest."""
    counts = tree.evidence[node]
    return float(counts[model.decision.positive] / counts.sum())


def rate_and_lift(model: Model, tree: Tree, node: int) -> str:
    return spelt_rate(model, rate_at(model, tree, node), rate_at(model, tree, 0))


def spelt_rate(model: Model, share: float, usual: float) -> str:
    """Such as `bad rate 42.0%, lift 12.7`. Only a rate that is none or all reads so."""
    rate, lift = 100 * share, share / (usual or 1)
    places = next((n for n in range(1, 7) if 0 < round(rate, n) < 100), 1)
    ratio = f"{lift:.1f}" if lift >= 1 else f"{lift:.2f}"
    return f"{label_of_interest(model)} rate {rate:.{places}f}%, lift {ratio}"


def heat(rate: float, usual: float) -> float:
    """For colours: from -1 to 1, how far a rate lies below or above the usual one.

    The ends are eight times less or more in odds, so a rare class uses the whole scale.
    """
    if not 0 < usual < 1 or math.isnan(rate):
        return 0.0
    if not 0 < rate < 1:
        return 2.0 * rate - 1
    return max(-1.0, min(1.0, math.log2(rate / (1 - rate) * (1 - usual) / usual) / 3))
