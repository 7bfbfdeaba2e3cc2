"""The options of `evaluate`. Importing this stays cheap, because `--help` needs it."""

from dataclasses import dataclass

from treegen.base.errors import OptionError
from treegen.base.options import check, option

DEFAULT_FOLDS = 10


@dataclass(frozen=True)
class TrialOptions:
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
