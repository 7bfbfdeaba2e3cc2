"""The options of `evaluate`. Importing this stays cheap, because `--help` needs it."""

import math
from dataclasses import dataclass
from typing import Any

from treegen.base.errors import OptionError
from treegen.base.options import check, option

DEFAULT_FOLDS = 10
LATEST_SHARE = 0.25
FLOORED_SCORES = ("accuracy", "balanced_accuracy", "auc", "ks", "r2")  # higher is better


def parse_floors(texts: list[str]) -> dict[str, float]:
    """The least acceptable scores, by name. A bare number has the name ""."""
    floors = {}
    for text in (piece for given in texts for piece in given.split(",")):
        name, _, number = (part.strip().lower() for part in text.rpartition("="))
        try:
            floor = float(number.removesuffix("%")) / (100 if number.endswith("%") else 1)
        except ValueError:
            floor = math.nan
        if not floor <= 1 or name not in ("", *FLOORED_SCORES):
            raise OptionError(
                f"--fail-under is {text!r}. Give a score of at most 1, such as 0.8, 80% or "
                f"auc=0.75. It can name {', '.join(FLOORED_SCORES)}."
            )
        floors[name] = floor
    return floors


@dataclass(frozen=True)
class TimeOptions:
    """Holding rows out"""

    time: Any = option(
        None,
        "Learn from earlier rows and test on later ones, by this column, which is then no feature.",
        parse=str,
        metavar="COL",
    )


@dataclass(frozen=True)
class TrialOptions(TimeOptions):
    """Holding rows out"""

    folds: int | None = option(
        None, f"Cross-validate with this many folds. Default: {DEFAULT_FOLDS}.", least=2
    )
    holdout: float | None = option(
        None, "Instead, test once on this share of the rows.", least=0.001, most=0.999
    )

    def __post_init__(self) -> None:
        check(self)
        if self.folds is not None and self.holdout is not None:
            raise OptionError("folds and holdout are both set. Choose one.")
