"""A model's input columns, guarded, and conditions on them."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from treegen.exporters.sql import names, values
from treegen.exporters.sql.dialects import Dialect
from treegen.model.conditions import Among, Condition, Range
from treegen.model.model import Model
from treegen.schema import Feature

MANY_CUTS = 2_000_000  # tests times distinct cuts


class Input(NamedTuple):
    clean: str  # NULL if the value is missing in any way
    bare: str  # of the right type only, for tests that NaN and empty text fail as they are
    number: str | None = None  # the column itself, if it is a number still to be guarded


class Inputs:
    def __init__(self, model: Model, dialect: Dialect, qualifier: str = "") -> None:
        names.check_distinct(model, dialect)
        self._features, self._trees, self._dialect = model.features, model.trees, dialect
        self.columns = {
            place: self._guard(model.features[place], qualifier) for place in model.used
        }

    @cached_property
    def _has_many_cuts(self) -> bool:
        cuts = np.concatenate([tree.keys for tree in self._trees])
        return len(cuts) * len(np.unique(cuts)) > MANY_CUTS

    def _guard(self, feature: Feature, qualifier: str) -> Input:
        dialect = self._dialect
        column = qualifier + names.quote(dialect, feature.name)
        if feature.holds_text:
            return Input(clean_text(dialect, column), dialect.exact_text.format(column))
        if feature.kind in ("boolean", "date"):
            cast = dialect.as_date if feature.kind == "date" else dialect.as_boolean
            return Input(cast.format(column), cast.format(column))
        bare = dialect.as_double.format(column)
        return Input(dialect.clean_number.format(column, bare), bare, column)

    def rename(self, place: int, name: str) -> None:
        """From now on read a column from `name`, which holds its clean value."""
        self.columns[place] = Input(name, name)

    def test(self, condition: Condition) -> list[str]:
        """Alternatives, of which one is true exactly where the condition holds."""
        column = self.columns[condition.feature]
        if isinstance(condition, Among):
            either = self._among(condition, column)
        else:
            either = self._within(condition, column)
        if condition.missing:
            either.append(f"{column.clean} IS NULL")
        return either or ["1 = 0"]

    def unseen(self) -> str | None:
        """The name of the first column with a category that the model never saw."""
        arms = [
            (
                self.test(Among(place, frozenset(range(len(feature.categories))), True, False))[0],
                self._dialect.text(feature.name),
            )
            for place in self.columns
            if (feature := self._features[place]).kind == "category"
        ]
        return values.case(arms, None) if arms else None

    def _among(self, condition: Among, column: Input) -> list[str]:
        feature, dialect = self._features[condition.feature], self._dialect
        chosen = [feature.categories[code] for code in sorted(condition.codes)]
        if feature.holds_text:
            # Listing empty text is quicker than turning it into NULL at every test.
            chosen += [""] * (condition.negated and column.bare != column.clean)
            items = [dialect.key(str(text)) for text in chosen]
        else:
            numbers = [n for n in map(float, chosen) if dialect.infinity or math.isfinite(n)]
            items = [self._number(number) for number in numbers]
        if not items:
            return [f"{column.clean} IS NOT NULL"] if condition.negated else []
        # A cast makes 0 of a gap on some engines, and otherwise nothing that a list could hold.
        plain = feature.holds_text or not (condition.negated or 0 in chosen)
        subject = column.bare if plain else column.clean
        if len(items) == 1:
            return [f"{subject} {'<>' if condition.negated else '='} {items[0]}"]
        return [f"{subject} {'NOT IN' if condition.negated else 'IN'} ({values.listed(items)})"]

    def _within(self, condition: Range, column: Input) -> list[str]:
        feature, either = self._features[condition.feature], []
        for low, high in condition.spans:
            if low == -math.inf and high == math.inf:
                either.append(f"{column.clean} IS NOT NULL")
            elif feature.kind == "boolean":
                either.append(f"{column.clean} = {self._dialect.booleans[high == math.inf]}")
            elif low == -math.inf:
                either.append(self._compare(feature, column, "<=", high))
            else:
                upper = high < math.inf and f" AND {self._compare(feature, column, '<=', high)}"
                either.append(self._compare(feature, column, ">", low) + (upper or ""))
        return either

    def _compare(self, feature: Feature, column: Input, operator: str, cut: float) -> str:
        if feature.kind == "date":
            return f"{column.clean} {operator} {self._dialect.date.format(feature.decode(cut))}"
        dialect = self._dialect

        def number(value: float) -> str:
            if dialect.many_cuts and self._has_many_cuts:
                return dialect.many_cuts.format(self._number(value), column.number)
            return self._number(value)

        short = None
        if column.number and dialect.shortcut:
            short = dialect.shortcut(column.number, column.bare, operator, cut, number)
        return short or f"{column.clean} {operator} {number(cut)}"

    def _number(self, value: float) -> str:
        """A number to compare with a double, which makes a small integer a double too."""
        if value.is_integer() and abs(value) < 2**31:
            return str(int(value))
        if math.isfinite(value):
            return self._dialect.number(value)
        return values.double(self._dialect, value)


def clean_text(dialect: Dialect, column: str) -> str:
    return f"NULLIF({dialect.exact_text.format(column)}, {dialect.key('')})"
