"""What a comparison of two models finds."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from treegen.dataset import Ints
from treegen.logic.rule_changes import RuleChanges
from treegen.schema import Feature, Label, Raw


class Example(NamedTuple):
    """A row on which two models differ."""

    row: dict[str, Raw]  # every column that either model tests; None is missing
    old: Label
    new: Label
    free: tuple[str, ...] = ()  # columns whose values make no difference to this


class Flips(NamedTuple):
    """The rows of a table whose prediction changed."""

    total: int
    rows: Ints  # counted from 1
    old: NDArray[Any]
    new: NDArray[Any]
    old_rules: Ints | None
    new_rules: Ints | None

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
