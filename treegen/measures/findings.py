"""What a user should hear before trusting a model: that it is useless, or too good."""

import math
from typing import Literal, NamedTuple

import numpy as np

from treegen.base.progress import warn
from treegen.measures.operating_points import Groups, is_near, wanted_share
from treegen.measures.quality import SCORES
from treegen.measures.rule_figures import is_boosted
from treegen.model.model import Model, require_model
from treegen.model.parts import Estimate
from treegen.tables.notes import listed
from treegen.words import phrasing
from treegen.words.figure_text import decimals, percent
from treegen.words.policy import label_of_interest

FEWEST_ROWS = 30  # a score on fewer says too little to hold against a model
STANDARD_ERRORS = 2.0
# However many rows show them, smaller gains than these are of no use.
LEAST_AUC_GAIN, LEAST_R2 = 0.02, 0.01


class Finding(NamedTuple):
    kind: Literal["baseline", "never", "leak", "date", "share"]
    text: str  # for any reader
    cure: str = ""  # for whoever fits the model

    def __str__(self) -> str:
        return f"{self.text} {self.cure}".rstrip()


def findings(model: Model, estimate: Estimate | None = None) -> list[Finding]:
    """Reasons to doubt a model. `estimate` replaces the held-out figures that it holds."""
    require_model(model)
    estimate = estimate or model.provenance.estimate
    found = (
        _leak(model),
        _no_better(model, estimate),
        _never_predicted(model, estimate),
        _share_missed(model),
        _raw_dates(model),
    )
    return [finding for finding in found if finding]


def warn_of_findings(model: Model) -> None:
    for finding in findings(model):
        warn(str(finding))


def baseline_of(model: Model, estimate: Estimate | None) -> str:
    """Such as `always saying good`."""
    if not model.classes:
        return "always saying the mean"
    if estimate is None or estimate.commonest is None:
        return "always saying the commonest class"
    return f"always saying {phrasing.value(model.classes[estimate.commonest])}"


def main_score(estimate: Estimate) -> str:
    """Such as `accuracy 94.8%` or `RMSE 25.1`."""
    name = "accuracy" if estimate.metric == "accuracy" else "RMSE"
    return f"{name} {SCORES[estimate.metric].write(estimate.score)}"


def against_baseline(model: Model, estimate: Estimate) -> str:
    """Such as `accuracy 94.8%; always saying good gets 94.8%`."""
    if estimate.baseline is None:
        return main_score(estimate)
    baseline = SCORES[estimate.metric].write(estimate.baseline)
    return f"{main_score(estimate)}; {baseline_of(model, estimate)} gets {baseline}"


def other_scores(model: Model, estimate: Estimate) -> str:
    """Such as `AUC 0.712` or `R² 0.803`; empty if none is known."""
    scores = []
    if estimate.auc is not None:
        scores.append(f"AUC {decimals(estimate.auc)}")
    if estimate.r2 is not None:
        scores.append(f"R² {decimals(estimate.r2)}")
    recalls = [recall for recall in estimate.recall if recall is not None]
    if (positive := model.decision.positive) is not None and estimate.given:
        scores.append(f"says {label_of_interest(model)} for {percent(estimate.given[positive])}")
        for name, figures in (("precision", estimate.precision), ("recall", estimate.recall)):
            if figures and (figure := figures[positive]) is not None:
                scores.append(f"{name} {percent(figure)}")
    elif model.decision.leans and recalls:  # this is what accuracy was given up for
        scores.append(f"balanced accuracy {percent(sum(recalls) / len(recalls))}")
    return ", ".join(scores)


def _leak(model: Model) -> Finding | None:
    if model.provenance.leak is None:
        return None
    column, target = phrasing.name(model.provenance.leak), phrasing.name(model.target.name)
    if model.provenance.leak_is_copy:
        text = f"Column {column} is a leak: it copies the target, {target}."
        return Finding("leak", text, "Leave it out with the option ignore.")
    text = (
        f"Column {column} alone nearly decides {target}. "
        "If it is not known until the outcome is, it is a leak."
    )
    return Finding("leak", text, "Then leave it out with the option ignore.")


def _no_better(model: Model, estimate: Estimate | None) -> Finding | None:
    claim = f"no better than {baseline_of(model, estimate)}"
    if estimate and estimate.baseline is not None and (estimate.rows or 0) >= FEWEST_ROWS:
        if _is_useless(estimate):
            return Finding(
                "baseline", f"The model is {claim}, as far as {estimate.rows:,} rows can tell."
            )
        ranks = (estimate.auc or 0) > 0.5
        if _aims_at_accuracy(model) and ranks and estimate.score <= estimate.baseline + 1e-9:
            text = f"The model's labels are {claim}, though its probabilities do rank the rows."
            return Finding("baseline", text)
    return (
        None if model.used else Finding("baseline", f"The model tests nothing, so it is {claim}.")
    )


def _aims_at_accuracy(model: Model) -> bool:
    """Class weights and thresholds give up accuracy on purpose."""
    return not (model.decision.leans or model.holds_class_weights)


def _is_useless(estimate: Estimate) -> bool:
    """Whether every gain over the baseline is one that chance could give."""
    rows, usual = estimate.rows or 0, estimate.baseline or 0.0
    if estimate.metric == "rmse":
        return estimate.r2 is not None and estimate.r2 < max(LEAST_R2, STANDARD_ERRORS**2 / rows)
    if estimate.auc is None or not 0 < usual < 1:
        return False  # rows of one class cannot show what a model tells apart
    mix = usual * (1 - usual)
    accuracy_margin = STANDARD_ERRORS * math.sqrt(mix / rows)
    auc_margin = max(LEAST_AUC_GAIN, STANDARD_ERRORS / math.sqrt(12 * mix * rows))
    return estimate.score - usual < accuracy_margin and estimate.auc - 0.5 < auc_margin


def _never_predicted(model: Model, estimate: Estimate | None) -> Finding | None:
    if not model.classes:
        return None
    if model.ensemble is None:
        given = model.node_labels()[model.trees[0].leaves]
        absent = np.flatnonzero(np.bincount(given, minlength=len(model.classes)) == 0).tolist()
        claim = "The model never predicts {}."
    else:  # what many trees can say together shows only on rows
        recalls = estimate.recall if estimate else ()
        absent = [place for place, recall in enumerate(recalls) if recall == 0]
        claim = "On the rows tested, the model never predicts {} rightly."
    if not absent:
        return None
    text = claim.format(listed(phrasing.value(model.classes[place]) for place in absent))
    sizes = model.trees[0].evidence[0]
    is_rare = not is_boosted(model) and sizes[absent].min() < sizes.max() / 2
    if model.decision.positive in absent:
        return Finding("never", text, "treegen decide lists the thresholds at which it would.")
    if is_rare and _aims_at_accuracy(model):
        return Finding("never", text, "To find a rare class, set class_weight to balanced.")
    return Finding("never", text)


def _share_missed(model: Model) -> Finding | None:
    if (wanted := wanted_share(model)) is None or (groups := Groups.in_training(model)) is None:
        return None
    if is_near(given := groups.point().share, wanted):
        return None
    text = (
        f"The model says {label_of_interest(model)} for {percent(given)} of its training rows, "
        f"which is the nearest that its rules come to {percent(wanted)}."
    )
    return Finding("share", text, "A larger model has finer steps.")


def _raw_dates(model: Model) -> Finding | None:
    tested = (model.features[place] for place in model.used)
    dates = [phrasing.name(feature.name) for feature in tested if feature.kind == "date"]
    if not dates:
        return None
    text = (
        f"The model splits on a raw date ({listed(dates)}). That will not hold for later rows, "
        "which all fall on one side."
    )
    return Finding("date", text, "Give it an age, a month or a weekday instead.")
