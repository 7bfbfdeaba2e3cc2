"""From the options of a decision to the decision, for a model that is being learned or is done."""

from contextlib import suppress
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np

from treegen.base.errors import OptionError, suggest
from treegen.dataset import Floats
from treegen.learners.decision_options import DecisionOptions
from treegen.measures.operating_points import Cuts, Groups, wanted_share
from treegen.model.decision import Decision
from treegen.model.list_moves import rule_shifts
from treegen.model.model import Model
from treegen.schema import Target

COST_DIGITS = 6  # costs are printed in generated code
LEAST_COST = 1e-99  # as a share of the highest
# How far apart a typical model holds a class and the rest, in standard deviations: an AUC of 0.76.
SEPARATION = 1.0


def asked_decision(
    asked: DecisionOptions, target: Target, totals: Floats | None, before: Decision
) -> Decision:
    """What the options make of the decision `before`. `totals` are the classes' weights.

    A share gets a first guess at its threshold, for `meeting_share` to settle.
    """
    positive = before.positive
    if asked.positive is not None:
        positive = place_of("positive", asked.positive, target)
    if asked.cost is not None:
        return Decision(positive, costs=costs_from("cost", asked.cost, target, totals))
    if not asked.points:
        if before.threshold is not None and positive != before.positive:
            raise OptionError(
                "The model's threshold is for another class. Give threshold, positive_share or "
                "cost with the new positive."
            )
        return replace(before, positive=positive)
    if positive is None:
        labels = suggest("", map(str, target.classes))
        raise OptionError(f"{asked.points[0]} needs positive, the class that it is for. {labels}")
    if len(target.classes) < 2:
        raise OptionError(f"{target.name!r} has only one class. Leave out {asked.points[0]}.")
    if asked.positive_share is None:
        return Decision(positive, asked.threshold)
    rate = 0.5 if totals is None else totals[positive] / totals.sum()
    return Decision(positive, _likely_threshold(rate, asked.positive_share))


def costs_from(name: str, given: Any, target: Target, totals: Floats | None) -> tuple[float, ...]:
    """The option `name` as a cost for each class, of which the least is 1; none if all are."""
    if isinstance(given, dict):
        weights = np.ones(len(target.classes))
        for label, weight in given.items():
            weights[place_of(name, label, target)] = weight
    else:
        assert totals is not None
        weights = 1 / np.where(totals > 0, totals, totals.max())
    weights = np.maximum(weights / weights.max(), LEAST_COST)
    costs = tuple(float(f"{cost:.{COST_DIGITS}g}") for cost in weights / weights.min())
    return costs if max(costs) > 1 else ()


def place_of(name: str, label: Any, target: Target) -> int:
    """The class that the option `name` means."""
    if label in target.classes:
        return target.classes.index(label)
    # The command line and the model file give every label as text.
    spelt = [str(known) for known in target.classes]
    wanted = str(label).title() if isinstance(target.classes[0], bool) else str(label)
    with suppress(ValueError):  # 1 for the class 1.0
        if wanted not in spelt and float(wanted) in target.classes:
            return target.classes.index(float(wanted))
    if wanted not in spelt:
        raise OptionError(f"{name} names no class: {label!r}. {suggest(label, spelt)}")
    return spelt.index(wanted)


def _likely_threshold(rate: float, share: float) -> float:
    """What would flag `share` of the rows, were each class's log odds normal."""
    rate = min(max(rate, 1e-6), 1 - 1e-6)
    spread = np.sqrt(1 + rate * (1 - rate) * SEPARATION**2)
    score = (rate - 0.5) * SEPARATION - NormalDist().inv_cdf(share) * spread
    odds = rate / (1 - rate) * np.exp(SEPARATION * score)
    return float(np.clip(odds / (1 + odds), 1e-6, 1 - 1e-6))


def meeting_share(model: Model, share: float | None, groups: Groups | None = None) -> Model:
    """The model with the threshold that comes nearest to flagging `share` of some rows.

    These are by default its training rows. It stays as it is if either is unknown.
    """
    if share is None or (groups := groups or Groups.in_training(model)) is None:
        return model
    threshold = Cuts(groups.scores, groups.sizes).threshold_for(share)
    return with_decision(model, replace(model.decision, threshold=threshold))


def serves_decision(model: Model) -> bool:
    """Whether its rules can flag the share asked for or, without one, some rows and not all."""
    if (groups := Groups.in_training(model)) is None:
        return False
    if (share := wanted_share(model)) is None:
        return 0 < groups.point().share < 1
    return Cuts(groups.scores, groups.sizes).can_meet(share)


def with_decision(model: Model, decision: Decision) -> Model:
    """A rule's shifts are toward its label, so they turn with it."""
    decided = replace(model, decision=decision)
    if model.rules is None:
        return decided
    labels = decided.node_labels()[model.trees[0].leaves]
    rules = tuple(
        replace(rule, shifts=tuple(shifts[:, label].tolist()))
        for rule, shifts, label in zip(model.rules, rule_shifts(model), labels, strict=True)
    )
    return replace(decided, rules=rules)
