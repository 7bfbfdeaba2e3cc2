"""Conditions as tests of ready values, in which a date is a number and missing text is empty."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from treegen.exporters.code.conditions import LONGEST_INLINE_SET, Speller
from treegen.exporters.code.typed.language import TypedLanguage
from treegen.model.conditions import Among, Range
from treegen.schema import Feature, Raw


class TypedSpeller(Speller):
    language: TypedLanguage

    def __init__(
        self, language: TypedLanguage, features: Sequence[Feature], subjects: Mapping[int, str]
    ) -> None:
        as_tested = [replace(f, kind="number") if f.kind == "date" else f for f in features]
        super().__init__(language, as_tested, subjects)
        self._dates = {f.name: f for f in features if f.kind == "date"}
        self._features = {subject: features[place] for place, subject in subjects.items()}
        self.named_sets: dict[tuple[Raw, ...], str] = {}  # those too long for a line
        self._set_names: dict[str, str] = {}  # by subject; any other set gets a number
        self.searched: set[str] = set()  # the types, str or float, that are looked for in a set

    def is_unseen(self, place: int, subject: str, set_name: str) -> str:
        """If the column's categories are too many for a line, they stand under `set_name`."""
        feature = self._features[subject] = self.features[place]
        known = frozenset(range(len(feature.categories)))
        self._set_names[subject] = set_name
        (test,) = self._category(
            Among(place, known, True, False), feature, subject, LONGEST_INLINE_SET
        )
        return test

    def _number(self, test: Range, feature: Feature, subject: str) -> list[str]:
        if test.missing and (opposites := self._comparisons(~test, feature, subject)):
            return [self.language.deny.format(self.language.either.join(opposites))]
        return super()._number(test, feature, subject)

    def _comparisons(self, test: Range, feature: Feature, subject: str) -> list[str]:
        tests = super()._comparisons(test, feature, subject)
        if len(tests) == 1:
            return tests
        return [f"({own})" if self.language.both in own else own for own in tests]

    def _cut(self, held: float, feature: Feature) -> str:
        return super()._cut(held, self._dates.get(feature.name, feature))

    def _nan(self, subject: str, is_nan: bool) -> str:
        test = super()._nan(subject, True)
        return test if is_nan else f"!{test}"

    def _among(self, subject: str, values: Sequence[Raw], negated: bool, room: int) -> str:
        language, feature = self.language, self._features[subject]
        if values == [None]:
            return super()._among(subject, values, negated, room)
        if feature.holds_text:
            equals, differs = language.text_equals, language.text_differs
            values = [value or "" for value in values]
        else:
            equals, differs = language.equals, language.differs
            values = [float(value) for value in values]  # type: ignore[arg-type]
        if feature.kind == "boolean":
            members = [language.constant_name("yes" if value else "no") for value in values]
        else:
            members = list(map(language.literal, values))
        if len(members) == 1:
            return (differs if negated else equals).format(subject, *members)
        self.searched.add("str" if feature.holds_text else "float")
        listed = language.set_of.format(", ".join(members))
        if len(listed) > room:
            numbered = language.set_name.format(len(self.named_sets) + 1)
            words = self._set_names.get(subject, numbered)
            words = self.named_sets.setdefault(tuple(values), words)
            listed = language.spread.format(language.constant_name(words))
        return (language.not_among if negated else language.among).format(subject, listed)
