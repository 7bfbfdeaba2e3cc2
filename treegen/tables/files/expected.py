"""What a model knows of a page's columns, by which a row of data is told from a remark."""

import re
from collections.abc import Sequence

from treegen.reading import FALSE_WORDS, GAP_WORDS, TRUE_WORDS
from treegen.schema import Feature
from treegen.tables.matching import fold, fold_name
from treegen.tables.table import Source

# A digit straight after a letter, as in m2, is part of a unit.
_NUMERIC = re.compile(r"(?<![^\W\d])\d|\d\d|\binf(?:inity)?\b|∞")


class Expected:
    """Columns go by their place on the page, and cells are folded text.

    A stray row would spoil what is learnt, so training skips what looks like a remark. A lost row
    is worse than a spare answer, so `scoring` skips only what plainly is one.
    """

    def __init__(self, names: Sequence[str], source: Source) -> None:
        self.scoring = bool(source.features)
        named = {fold_name(feature.name): feature for feature in source.features}
        self._features = [named.get(fold_name(name)) for name in names]
        self._marks = source.options.missing or ()
        self._values: dict[int, set[str]] = {}

    def is_value(self, place: int, text: str) -> bool:
        """Whether this is a category of the column, or a mark for a missing value."""
        if place not in self._values:
            known = [*self._marks, *_known_text(self._features[place])]
            self._values[place] = set(map(fold, known))
        return text in self._values[place]

    def rules_out(self, place: int, text: str) -> bool:
        """Whether this is a word where the model reads numbers, dates or booleans."""
        feature = self._features[place]
        if feature is None or feature.holds_text:
            return False
        if not text or text in GAP_WORDS or self.is_value(place, text):
            return False
        if feature.kind == "boolean":
            return text not in TRUE_WORDS + FALSE_WORDS
        return not _NUMERIC.search(text)


def _known_text(feature: Feature | None) -> list[str]:
    if feature is None:
        return []
    marks = feature.reading.missing if feature.reading else ()
    return [*map(str, feature.categories), *feature.aliases, *marks]
