"""What a model knows of its columns, and how a value is held as a double."""

import datetime
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from treegen.reading import PLAIN, Reading, aliases

Kind = Literal["number", "category", "boolean", "date"]
Label = str | int | float | bool
Raw = Label | datetime.date | None

UNSEEN = -1  # the code of a category that training never saw
BOOLEAN_CUT = 0.5  # false is held as 0 and true as 1, and this is the only cut between them
EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Summary:
    """A column's values in training, gaps aside, against which later rows can be compared."""

    count: int  # of the values
    # Numbers and dates: the least value, the nine deciles and the greatest, of the finite ones.
    deciles: tuple[float, ...] = ()
    # The share of values at or below each of those, which ties raise above the tenths. For a
    # category, the share of each one; for a boolean, of false and of true.
    shares: tuple[float, ...] = ()
    # Numbers that recur, each with its share. Deciles say little of a column that is mostly 0.
    common: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True)
class Feature:
    """An input column.

    Every value is held as a double, with NaN for missing: a number as itself, a boolean as 0 or
    1, a date as whole days since EPOCH, and a category as its place in `categories` or UNSEEN.
    """

    name: str
    kind: Kind
    # Sorted, and either all text or all numbers. Numbers match as doubles, so 1 matches 1.0.
    categories: tuple[Label, ...] = ()
    # Training rows with a gap here; None if unknown, as in an imported model.
    n_missing: int | None = None
    # None in a model of format version 1, which reads each table by what that table shows.
    reading: Reading | None = PLAIN
    summary: Summary | None = field(default=None, compare=False)
    order: tuple[Label, ...] = ()  # all the categories, lowest first, if they have an order

    @cached_property
    def ranks(self) -> tuple[int, ...]:
        """Each category's place in `order`, if there is one."""
        places = {category: rank for rank, category in enumerate(self.order)}
        return tuple(places[category] for category in self.categories) if places else ()

    @cached_property
    def aliases(self) -> dict[str, str | None]:
        """Other text that stands for one of the text categories, or for missing."""
        if self.reading is None or not self.holds_text:
            return {}
        return aliases(list(map(str, self.categories)), self.reading)

    @property
    def ordered(self) -> bool:
        """Whether tests on this feature are cuts rather than sets of categories."""
        return self.kind != "category"

    @property
    def holds_text(self) -> bool:
        return self.kind == "category" and all(isinstance(c, str) for c in self.categories[:1])

    def decode(self, held: float) -> Raw:
        """The value that a double stands for. UNSEEN stands for no single value."""
        if math.isnan(held):
            return None
        if self.kind == "category":
            if held == UNSEEN:
                raise LookupError(f"an unseen category of {self.name!r} has no single value")
            return self.categories[int(held)]
        if self.kind == "date":
            return EPOCH + datetime.timedelta(days=int(held))
        return bool(held) if self.kind == "boolean" else float(held)


@dataclass(frozen=True)
class Target:
    """The column to predict. `classes` is sorted and of one type, and empty for regression."""

    name: str
    classes: tuple[Label, ...] = ()
    reading: Reading | None = PLAIN

    @property
    def feature(self) -> Feature:
        """The target as a column to be read."""
        kind: Kind = "category" if self.classes else "number"
        if self.classes and isinstance(self.classes[0], bool):
            return Feature(self.name, "boolean", reading=self.reading)
        return Feature(self.name, kind, self.classes, reading=self.reading)

    @property
    def task(self) -> Literal["classification", "regression"]:
        return "classification" if self.classes else "regression"
