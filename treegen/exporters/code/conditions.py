"""Conditions as tests in a language."""

from collections.abc import Iterable, Mapping, Sequence

from treegen.exporters.code.language import Language
from treegen.model.conditions import Among, Condition, Range
from treegen.model.strict_cuts import written_ends
from treegen.schema import Feature, Raw

LONGEST_INLINE_SET = 48


def categories(feature: Feature, codes: Iterable[int]) -> list[Raw]:
    values = [feature.categories[code] for code in sorted(codes)]
    # Numbers match as doubles, and a large integer might be compared unrounded.
    return [float(v) if isinstance(v, int) and float(v) != v else v for v in values]


class Speller:
    """`subjects` says how the code refers to the value of each feature that it tests."""

    def __init__(
        self, language: Language, features: Sequence[Feature], subjects: Mapping[int, str]
    ) -> None:
        self.language, self.features, self.subjects = language, features, subjects
        self.sets: dict[tuple[str, ...], str] = {}  # those too long for a line, with their names
        self.tests_for_nan = False

    def options(self, test: Condition, longest_set: int = LONGEST_INLINE_SET) -> list[str]:
        """Tests, of which any one must hold. A set of categories that is too long gets a name."""
        feature, subject = self.features[test.feature], self.subjects[test.feature]
        if feature.kind == "number":
            assert isinstance(test, Range)
            return self._number(test, feature, subject)
        if isinstance(test, Among):
            return self._category(test, feature, subject, longest_set)
        if feature.kind == "date":
            return self._date(test, feature, subject)
        # A gap is neither 0 nor 1, so it passes a test that names the value that fails.
        passing = [x for x in (0, 1) if any(low < x <= high for low, high in test.spans)]
        listed = [x for x in (0, 1) if (x in passing) != test.missing]
        return [self._among(subject, listed or [0, 1], test.missing, LONGEST_INLINE_SET)]

    def hides_missing(self, test: Condition) -> bool:
        """Whether a gap passes the test, though the test does not say so."""
        if isinstance(test, Among):
            return test.missing and test.negated
        return test.missing and bool(test.spans) and self.features[test.feature].kind != "date"

    def _number(self, test: Range, feature: Feature, subject: str) -> list[str]:
        if not test.missing:
            return self._comparisons(test, feature, subject) or [self._nan(subject, False)]
        # NaN fails every comparison, so it passes the denial of the opposite test.
        opposites = self._comparisons(~test, feature, subject)
        if len(opposites) > 1:
            opposites = [f"({self.language.either.join(opposites)})"]
        return [self.language.deny.format(*opposites) if opposites else self._nan(subject, True)]

    def _date(self, test: Range, feature: Feature, subject: str) -> list[str]:
        comparisons = self._comparisons(test, feature, subject)
        if test.missing:
            return [self.language.is_null.format(subject), *comparisons]
        present = self.language.is_not_null.format(subject)
        return [present + self.language.both + test for test in comparisons] or [present]

    def _category(self, test: Among, feature: Feature, subject: str, room: int) -> list[str]:
        listed = categories(feature, test.codes)
        if test.missing == test.negated:  # a gap goes with the values that are not listed
            return [self._among(subject, listed, test.negated, room)]
        if feature.holds_text:
            return [self._among(subject, [*listed, None], test.negated, room)]
        parts = [self._among(subject, listed, test.negated, room)] if listed else []
        parts.append(self._nan(subject, test.missing))
        return parts if test.missing else [self.language.both.join(parts)]

    def _among(self, subject: str, values: Sequence[Raw], negated: bool, room: int) -> str:
        language, members = self.language, tuple(map(self.language.literal, values))
        if values == [None]:
            return (language.is_not_null if negated else language.is_null).format(subject)
        if len(members) == 1:
            return (language.differs if negated else language.equals).format(subject, *members)
        listed = language.set_of.format(", ".join(members))
        if len(listed) > room:
            listed = self.sets.setdefault(members, language.set_name.format(len(self.sets) + 1))
        return (language.not_among if negated else language.among).format(subject, listed)

    def _nan(self, subject: str, is_nan: bool) -> str:
        self.tests_for_nan = True
        test = self.language.is_nan.format(subject)
        return test if is_nan else self.language.deny.format(test)

    def _comparisons(self, test: Range, feature: Feature, subject: str) -> list[str]:
        """One per span; none for the span that has no ends."""
        comparisons = []
        for span in test.spans:
            ends = [(sign, self._cut(cut, feature)) for sign, cut in written_ends(span)]
            if len(ends) == 2 and self.language.chains:
                (above, low), (below, high) = ends
                comparisons.append(f"{low} {above.replace('>', '<')} {subject} {below} {high}")
            elif ends:
                tests = (f"{subject} {sign} {cut}" for sign, cut in ends)
                comparisons.append(self.language.both.join(tests))
        return comparisons

    def _cut(self, held: float, feature: Feature) -> str:
        return self.language.literal(held if feature.kind == "number" else feature.decode(held))
