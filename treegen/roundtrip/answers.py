"""What an export says of some rows, and what the model says of them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treegen.dataset import Floats
from treegen.model.influence import contributions, top_reasons
from treegen.model.model import Model, Scored
from treegen.schema import UNSEEN, Label
from treegen.words import phrasing

Column = Sequence[Any] | NDArray[Any]  # one entry per row


@dataclass(frozen=True, eq=False)
class Answers:
    """An export gives those that it has, and only those are compared."""

    predictions: Column | None = None  # labels, or numbers
    probabilities: Mapping[Label, Column] | None = None  # a column per label
    rules: Column | None = None
    # A column per rank, strongest first, of feature names; None where a row has no more reasons.
    reasons: Sequence[Column] | None = None
    # The model's wording of those, likewise.
    reason_codes: Sequence[Column] | None = None
    reason_texts: Sequence[Column] | None = None
    # The first tested feature, in the model's order, that holds an unseen category; or None.
    unseen: Column | None = None
    # The share of a rule's training rows that have its label: in percent, to one decimal place.
    confidence: Column | None = None
    scores: Column | None = None  # the predictions again, from a quick way that takes ready values
    # A rule's figures for the class of interest, such as "bad rate" in percent, and "lift".
    interest: Mapping[str, Column] = field(default_factory=dict)

    @property
    def outputs(self) -> tuple[str, ...]:
        """The names of those that are given. A rule's figures are named only for want of more."""
        given = {
            "prediction": self.predictions,
            "probabilities": self.probabilities or None,
            "confidence": None if self.probabilities else self.confidence,
            "rate": None if self.probabilities else self.interest or None,
            "rule": self.rules,
            "reasons": self.reasons,
            "reason text": self.reason_texts,
        }
        return tuple(name for name, output in given.items() if output is not None)


def expected_answers(model: Model, values: Floats, reasons: int = 0) -> Answers:
    """The model's own answers on encoded rows."""
    scored = model.score(values)
    names = np.array([*(feature.name for feature in model.features), None], object)
    unseen = np.full(len(values), -1)
    for feature in reversed(model.used):
        if model.features[feature].kind == "category":
            unseen[values[:, feature] == UNSEEN] = feature
    ranked = top_reasons(model, contributions(model, values), reasons) if reasons else None
    worded = np.array([*(model.wording(name) for name in names[:-1]), (None, None)], object)
    return Answers(
        predictions=model.answers(scored),
        probabilities=dict(zip(model.classes, scored.outputs.T, strict=False)) or None,
        rules=scored.rules,
        reasons=None if ranked is None else list(names[ranked.T]),
        reason_codes=None if ranked is None else list(worded[ranked.T, 0]),
        reason_texts=None if ranked is None else list(worded[ranked.T, 1]),
        unseen=names[unseen],
        confidence=_confidence(model, scored),
        interest=_interest(model, scored),
    )


def _confidence(model: Model, scored: Scored) -> Floats | None:
    if scored.rules is None or scored.classes is None:
        return None
    tree = model.trees[0]
    counts = tree.evidence[tree.leaves]
    return 100 * (counts / counts.sum(axis=1, keepdims=True))[scored.rules - 1, scored.classes]


def _interest(model: Model, scored: Scored) -> dict[str, Floats]:
    positive, tree = model.decision.positive, model.trees[0]
    if scored.rules is None or positive is None:
        return {}
    rates = tree.evidence[:, positive] / tree.evidence.sum(axis=1)
    own = rates[tree.leaves][scored.rules - 1]
    label = phrasing.value(model.classes[positive])
    return {f"{label} rate": 100 * own, "lift": own / (rates[0] or 1)}
