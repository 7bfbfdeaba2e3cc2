"""The options that steer a fit. Importing this stays cheap, because `--help` needs it."""

import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from treegen.base.errors import OptionError
from treegen.base.options import option, plain, shown
from treegen.tables.options import parse_by_column

if TYPE_CHECKING:
    from treegen.rulebook.policy import Policy

_SIGNS = {"+": 1, "+1": 1, "1": 1, "-": -1, "-1": -1, "0": 0}


class Start(NamedTuple):
    """A file of rules, read once for all the fits on parts of one table."""

    name: str
    policy: "Policy"


@dataclass(frozen=True)
class SteerOptions:
    """Steering"""

    monotone: Any = option(
        None,
        "Columns with which the chance of --positive, or the amount, only rises (+) or falls (-).",
        parse=partial(parse_by_column, "monotone", "income=-,debt=+"),
        repeat=True,
        metavar="COL=SIGN,...",
    )
    round_cuts: Any = option(
        None,
        "Cut a column only at multiples of a step, such as income=100.",
        parse=partial(parse_by_column, "round_cuts", "income=100,rate=0.5"),
        repeat=True,
        metavar="COL=STEP,...",
    )
    start: Any = option(
        None,
        "Rules to keep. A tree is learned below each whose outcome is ?.",
        parse=str,
        metavar="FILE",
    )

    def __post_init__(self) -> None:
        if not isinstance(self.start, str | PathLike | Start | None):
            raise OptionError(f"start is {shown(self.start)}. Give the path of a file of rules.")
        signs = {name: _sign(name, given) for name, given in _pairs("monotone", self.monotone, -1)}
        steps = {name: _step(name, own) for name, own in _pairs("round_cuts", self.round_cuts, 100)}
        object.__setattr__(self, "monotone", {name: s for name, s in signs.items() if s} or None)
        object.__setattr__(self, "round_cuts", steps or None)


def _pairs(name: str, given: Any, example: int) -> list[tuple[str, Any]]:
    if given is None:
        return []
    if not hasattr(given, "items"):
        raise OptionError(f"{name} is {shown(given)}. Give a dict such as {{'income': {example}}}.")
    return [(str(column), plain(value)) for column, value in given.items()]


def _sign(column: str, given: Any) -> int:
    sign = _SIGNS.get(str(given).removesuffix(".0"))
    if sign is None:
        raise OptionError(
            f"monotone is {shown(given)} for {column!r}. "
            "Give + or 1 to rise with it, and - or -1 to fall."
        )
    return sign


def _step(column: str, given: Any) -> float:
    try:
        step = float(str(given))
    except ValueError:
        step = 0.0
    if not 1e-15 <= step <= sys.float_info.max:
        raise OptionError(
            f"round_cuts is {shown(given)} for {column!r}. Give a step above 0, such as 100."
        )
    return int(step) if step.is_integer() and step < 2**53 else step


def rows_or_share(given: Any) -> int | float:
    """`min_samples_leaf` as a count of rows, or as a share of them below 1."""
    value = given
    if isinstance(given, str):
        text = given.strip()
        with suppress(ValueError):
            value = int(text) if text.isdecimal() else float(text.replace("%", "e-2"))
    is_count = type(value) is int and 1 <= value <= sys.float_info.max
    if is_count or (type(value) is float and 0 < value < 1):
        return value
    raise OptionError(
        f"min_samples_leaf is {shown(given)}. "
        "Give a whole number of 1 or more, or a share such as 0.05 or 5%."
    )
