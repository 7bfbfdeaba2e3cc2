"""What a comparison of two models finds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from treegen.dataset import Floats, Ints
from treegen.logic.rule_changes import RuleChanges
from treegen.schema import Feature, Label, Raw

TOLERANCE = 0.05  # the change in a probability that passes


class Example(NamedTuple):
    """A row on which two models differ."""

    row: dict[str, Raw]  # every column that either model tests; None is missing
    old: Label
    new: Label
    free: tuple[str, ...] = ()  # columns whose values make no difference to this


class Shift(NamedTuple):
    """The largest change in a probability that was found."""

    label: Label
    old: float
    new: float
    row: dict[str, Raw]  # the values that bring it about
    exact: bool  # whether no possible row has a larger one

    @property
    def size(self) -> float:
        return round(abs(self.new - self.old), 12)


class Flips(NamedTuple):
    """The rows of a table whose prediction changed."""

    total: int
    rows: Ints  # counted from 1
    old: NDArray[Any]
    new: NDArray[Any]
    old_rules: Ints | None
    new_rules: Ints | None
    moves: Floats | None = None  # for every row of the table, the largest change in a probability
    # The true answers of `rows`, if the table has any. A row without one has None.
    actual: list[Raw] | None = None

    def as_csv(self) -> bytes:
        import polars as pl

        from treegen.tables.files.spreadsheet import csv_bytes

        headings = ("row", "old", "new", "old_rule", "new_rule")
        cells = zip(
            headings, (self.rows, self.old, self.new, self.old_rules, self.new_rules), strict=True
        )
        return csv_bytes(
            pl.DataFrame({h: column.tolist() for h, column in cells if column is not None})
        )


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    features: tuple[Feature, ...]  # those that the regions of `rules` speak of
    regression: bool
    # Whether every possible row gets the same prediction; None, with `doubt`, if not settled.
    equivalent: bool | None = None
    doubt: str = ""
    same_probabilities: bool | None = None
    example: Example | None = None
    rules: RuleChanges | None = None  # None unless both are trees or rule lists
    flips: Flips | None = None
    shift: Shift | None = None  # None in regression, and if no probability was found to differ
    tolerance: float = TOLERANCE

    @property
    def ok(self) -> bool:
        """Whether every row keeps its prediction, and no probability moves past the tolerance."""
        if not self.equivalent:
            return False
        if self.same_probabilities or self.regression or self.tolerance >= 1:
            return True
        return bool(self.shift and self.shift.exact and self.shift.size <= self.tolerance)
