"""Which outputs an export has, and what they are called."""

from typing import NamedTuple

from treegen.base.errors import OptionError, suggest
from treegen.exporters.sql import names
from treegen.exporters.sql.dialects import Dialect
from treegen.exporters.sql_options import SqlOptions
from treegen.model.model import Model

REASON_KINDS = ("reason", "reason_code", "reason_text")


class Output(NamedTuple):
    kind: str  # "prediction", "probability", "rule", "unseen" or one of REASON_KINDS
    name: str
    place: int = 0  # of a probability's class, or of a reason in the ranking


def possible_outputs(model: Model, dialect: Dialect, prefix: str, reasons: int) -> list[Output]:
    shares = names.one_each(dialect, prefix + "probability", model.classes)
    return [
        Output("prediction", prefix + "prediction"),
        *(Output("probability", name, place) for place, name in enumerate(shares)),
        Output("rule", prefix + "rule"),
        *(
            Output(kind, prefix + kind.replace("reason", f"reason_{rank + 1}"), rank)
            for rank in range(reasons)
            for kind in (REASON_KINDS if model.reason_text else ["reason"])
        ),
        Output("unseen", prefix + "unseen"),
    ]


def chosen_outputs(model: Model, dialect: Dialect, prefix: str, given: SqlOptions) -> list[Output]:
    kinds = {"probability" if name == "probabilities" else name for name in given.chosen}
    if "rule" in kinds and model.ensemble:
        raise OptionError("An ensemble has no rule numbers. Leave rule out of outputs.")
    if not kinds and given.shape != "expression":
        kinds = {"prediction"} | ({"probability"} if model.classes else set())
        kinds |= set() if model.ensemble else {"rule"}
        kinds |= {"unseen" for place in model.used if model.features[place].kind == "category"}
    if given.probability_of is not None:
        kinds.add("probability")
    if "probability" in kinds and not model.classes:
        raise OptionError("A regression model has no probabilities. Ask for the prediction.")
    only = None if given.probability_of is None else _class_place(model, given.probability_of)
    outputs = [
        output
        for output in possible_outputs(model, dialect, prefix, given.reasons)
        if output.kind in (*(kinds or ["prediction"]), *REASON_KINDS)
        and (output.kind != "probability" or only in (None, output.place))
    ]
    if given.shape == "expression" and len(outputs) > 1:
        raise OptionError(
            "An expression has one output. Give probability_of alone for one class's "
            "probability, or table to get several outputs."
        )
    return outputs


def _class_place(model: Model, label: object) -> int:
    spelt = [names.spelt(known) for known in model.classes]
    for place, known in enumerate(model.classes):
        if label in (known, spelt[place], str(known)):
            return place
    raise OptionError(f"The model has no class {label!r}. {suggest(label, spelt)}")
