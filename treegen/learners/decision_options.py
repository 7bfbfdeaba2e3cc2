"""The options that set a decision. Importing this stays cheap, because `--help` needs it."""

import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

from treegen.base.errors import OptionError
from treegen.base.options import check, option, plain, shown

POINTS = ("threshold", "positive_share", "cost")  # each is a way to set the operating point


def parse_by_class(name: str, text: str) -> str | dict[str, float]:
    """The text of the option `name`, which gives a figure for some classes."""
    if text == "balanced":
        return text
    try:
        pairs = (pair.rsplit("=", 1) for pair in text.split(","))
        return {label.strip(): float(weight) for label, weight in pairs}
    except ValueError:
        raise OptionError(f"{name} is {text!r}. Write 'balanced' or 'bad=5,good=1'.") from None


def checked_by_class(name: str, given: Any) -> str | dict[Any, float] | None:
    if given is None or (isinstance(given, str) and given == "balanced"):
        return given
    if not hasattr(given, "items"):
        raise OptionError(
            f"{name} is {shown(given)}. Give 'balanced' or a dict of weights, such as {{'bad': 5}}."
        )
    weights = {plain(label): plain(weight) for label, weight in given.items()}
    for label, weight in weights.items():
        if type(weight) not in (int, float) or not 0 < weight <= sys.float_info.max:
            raise OptionError(f"The {name} of {label!r} is {shown(weight)}. Give a number above 0.")
    return {label: float(weight) for label, weight in weights.items()} or None


def _parse_share(name: str, text: str) -> float:
    try:
        return float(text[:-1] + "e-2" if text.endswith("%") else text)
    except ValueError:
        raise OptionError(f"{name} is {text!r}. Write it like 0.15 or 15%.") from None


@dataclass(frozen=True)
class DecisionOptions:
    """Deciding"""

    positive: Any = option(
        None, "The class of interest, whose rate and lift are shown.", parse=str, metavar="CLASS"
    )
    threshold: float | None = option(
        None,
        "Give that class wherever its probability is at least this.",
        parse=partial(_parse_share, "threshold"),
        metavar="P",
    )
    positive_share: float | None = option(
        None,
        "Instead, give it to about this share of the rows.",
        parse=partial(_parse_share, "positive_share"),
        metavar="SHARE",
    )
    cost: Any = option(
        None,
        "Instead, what missing a row of a class costs, such as bad=10. Other errors cost 1.",
        parse=partial(parse_by_class, "cost"),
        metavar="CLASS=COST,...",
    )

    def __post_init__(self) -> None:
        check(self)
        object.__setattr__(self, "cost", checked_by_class("cost", self.cost))
        if not isinstance(self.positive, str | int | float | None):
            raise OptionError(f"positive is {shown(self.positive)}. Name one class.")
        for name in ("threshold", "positive_share"):
            share = getattr(self, name)
            if share is not None and not (type(share) is float and 0 < share < 1):
                raise OptionError(f"{name} is {shown(share)}. Give a number between 0 and 1.")
        if len(self.points) > 1:
            first, second, *_ = self.points
            raise OptionError(f"{first} and {second} both set the operating point. Choose one.")

    @property
    def points(self) -> list[str]:
        """Those of POINTS that are given."""
        return [name for name in POINTS if getattr(self, name) is not None]

    def record(self) -> dict[str, Any]:
        """What was given, as JSON values."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if isinstance(self.cost, dict):
            given["cost"] = {str(label): cost for label, cost in self.cost.items()}
        return given
