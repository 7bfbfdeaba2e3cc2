"""A column of numbers, booleans or dates: its value, and the error for text that has none."""

from collections.abc import Callable, Sequence

from treegen.exporters.sql import values
from treegen.exporters.sql.cells import dates, numbers
from treegen.exporters.sql.cells.cell import Cell
from treegen.reading import FALSE_WORDS, TRUE_WORDS
from treegen.words import phrasing

_NOUNS = {"number": "a number", "code": "a number", "boolean": "true or false", "date": "a date"}


class Reader(Cell):
    """In each method, `misread` holds the numbers that must be put right when read from text."""

    @property
    def is_plain_number(self) -> bool:
        return self.source.kind in ("number", "code") and not self.source.is_spelt

    def checked(self, misread: Sequence[float], is_no_gap: Callable[[str], str]) -> str:
        """The value, or NULL if it is missing. Text that cannot be read raises an error."""
        found, junk = self._read(misread), self._junk(is_no_gap)
        if self.is_plain_number and not self.syntax.matches and not isinstance(found, str):
            found.append(numbers.infinite(self))
        if self.syntax.is_eager:
            value = _whole(found)
            sql = values.guarded([self._refusal(f"({value}) IS NULL AND {junk}")], value)
        elif isinstance(found, str):
            refusal = f"CASE\n{values.indent(self._refusal(junk))}\nEND"
            sql = f"COALESCE({values.listed([found, refusal])})"
        else:
            sql = f"{_whole(found).removesuffix('END')}{values.indent(self._refusal(junk))}\nEND"
        return self._unless_marked(sql)

    def guard(self, is_no_gap: Callable[[str], str], hurried: bool) -> str:
        """An arm for a CASE that raises an error for text that cannot be read."""
        tests = [f"({_whole(self._read(()))}) IS NULL", self._junk(is_no_gap)]
        if self.is_plain_number and self.syntax.is_number and not self.syntax.matches:
            tests[0] = f"NOT {self.syntax.is_number.format(self.column)}"
        if hurried and self.syntax.may_be_text:
            tests.insert(0, self.syntax.may_be_text.format(self.column))
        return self._refusal("\n  AND ".join(tests))

    def unchecked(self, misread: Sequence[float]) -> str:
        """The value, for use after the guard."""
        syntax = self.syntax
        if self.is_plain_number and syntax.unless_gap and not (misread or self.marks):
            number = syntax.without_nan.format(syntax.as_double.format(self.column))
            return self._unless_marked(syntax.unless_gap.format(self.column, number))
        return self._unless_marked(_whole(self._read(misread)))

    def _read(self, misread: Sequence[float]) -> list[values.Arm] | str:
        """Arms that take only what can be read, or else a value that is NULL for all else."""
        if self.source.kind == "date":
            return dates.read(self)
        if self.source.kind == "boolean":
            return self._boolean()
        return (numbers.plain if self.is_plain_number else numbers.spelt)(self, misread)

    def _boolean(self) -> list[values.Arm]:
        """As 0 or 1, since not every engine has booleans. A DECIMAL may have two places."""
        arms = self.typed(self.syntax.typed_boolean) + self.marked()
        arms.append((self.among(self.lower, [*TRUE_WORDS, "1.00"]), "1"))
        arms.append((self.among(self.lower, [*FALSE_WORDS, "0.00"]), "0"))
        return arms

    def _junk(self, is_no_gap: Callable[[str], str]) -> str:
        """True of text that has given no value, unless it means missing."""
        tests = [is_no_gap(self.lower)]
        if self.marks:
            tests.append(self.among(self.text, self.marks, negated=True))
        return "\n  AND ".join(tests)

    def _refusal(self, junk: str) -> str:
        kind, quote = self.source.kind, self.dialect.text
        about = f"Not {_NOUNS[kind]} in column {phrasing.name(self.source.name)}"
        return self.syntax.refuse.format(
            junk=junk,
            about=quote(about),
            message=self.joined(quote(f"{about}: "), self.raw_text),
            type="date" if kind == "date" else "float8",
        )

    def _unless_marked(self, value: str) -> str:
        for mark in self.reading.missing_values:
            value = f"NULLIF({value}, {values.held(self.dialect, self.source.feature, mark)})"
        return value


def _whole(found: list[values.Arm] | str) -> str:
    return found if isinstance(found, str) else values.case(found, None)
