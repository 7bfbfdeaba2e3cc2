"""What rules and pictures tell their reader beside the tests: how to read cells, and to decide."""

from treegen.model.model import Model
from treegen.words import captions, phrasing
from treegen.words.expectations import expectation

SMOOTHED = "those of the training rows. The model's own probabilities lean toward the wider group."
WEIGHED = "the class whose total, times its weight, is highest."
SHIFTED = "the class whose score, plus its offset, is highest."
BY_BAR = "{label} if {score} is {sign} {cut}, otherwise the best of the rest."
SIGNS = {">": "above", ">=": "at least", "<=": "at most"}

Line = tuple[str, str]  # a heading or none, and a sentence


def recipe(model: Model) -> list[Line]:
    """The lines that the round trip follows, as a reader would."""
    lines = _with_decision(captions.recipe(model), model)
    if model.ensemble is None and not captions.Leaves(model, 0).outputs_are_shares:
        lines.append(("Figures:", SMOOTHED))
    stated = (expectation(model.features[place], in_full=True) for place in model.used)
    return lines + [("Reading:", sentence) for sentence in stated if sentence]


def _with_decision(lines: list[Line], model: Model) -> list[Line]:
    """A lone tree's rules hold its decision already. An ensemble's is made from the totals."""
    decision, ensemble = model.decision, model.ensemble
    if ensemble is None or (decision.threshold is None and not decision.costs):
        return lines
    choice, at = model.choice, [heading for heading, _ in lines].index("Answer:")
    if bar := choice.bar:
        sentence = BY_BAR.format(
            label=phrasing.value(model.classes[bar.label]),
            score="the score" if ensemble.link == "logistic" else "its total",
            sign=SIGNS[bar.sign],
            cut=phrasing.number(bar.cut),
        )
        return [*lines[:at], ("Answer:", sentence), *lines[at + 1 :]]
    figures = ", ".join(map(phrasing.number, choice.scales or choice.offsets))
    heading, sentence = ("Weights:", WEIGHED) if choice.scales else ("Offsets:", SHIFTED)
    return [*lines[:at], (heading, figures), ("Answer:", sentence), *lines[at + 1 :]]
