"""Columns that hold far more unseen values than fresh rows of the same kind would."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treegen.dataset import Floats
from treegen.reading import FALSE_WORDS, TRUE_WORDS
from treegen.schema import UNSEEN, Feature, Summary
from treegen.tables.marks import NUMBER
from treegen.tables.matching import Matcher
from treegen.tables.notes import listed, quoted

NOTABLE = 0.05
MOSTLY = 0.5
EXAMPLES = 3


class Strangers(NamedTuple):
    feature: Feature
    share: float  # of the values that are not missing
    examples: Sequence[str]

    def __str__(self) -> str:
        such = f", such as {listed(map(quoted, self.examples))}" if self.examples else ""
        return (
            f"{self.share:.0%} of the values in {quoted(self.feature.name)} were never seen in "
            f"training{such}. {self.likely_cause}"
        )

    @property
    def likely_cause(self) -> str:
        known = list(map(str, self.feature.categories))
        had = f"Training had {listed(map(quoted, known[:4]))}{', ...' if known[4:] else ''}"
        for text in self.examples:
            if (twin := Matcher(known).find(text)) is not None:
                how = "spacing" if text.split() == twin.split() else "letter case or spacing"
                return f"The likely cause is {how}: training had {quoted(twin)}. Tidy the column."
        typed = all(
            NUMBER.fullmatch(text) or text.lower() in (*TRUE_WORDS, *FALSE_WORDS)
            for text in self.examples
        )
        if typed and self.examples and self.feature.holds_text:
            return f"{had}, so the column was likely recoded, or given a type. Load it as text."
        return f"{had}, so the column was likely recoded, or is another one. Check it, or refit."


def strangers(
    values: Floats,
    features: Sequence[Feature],
    used: Sequence[int],
    examples: dict[str, list[str]],
    least: float = NOTABLE,
) -> Iterator[Strangers]:
    """The columns in which over `least` of the values are unseen, beyond those to be expected."""
    for place in used:
        feature, column = features[place], values[:, place]
        if feature.kind == "category" and (count := np.count_nonzero(column == UNSEEN)):
            share = count / np.count_nonzero(column == column)
            summary = feature.summary
            once = share_seen_once(summary) if summary and summary.count >= 50 else 0.0
            expected = min(2 * once, 0.95)
            if share > expected + least * (1 - expected):
                yield Strangers(feature, share, examples.get(feature.name, [])[:EXAMPLES])


def share_seen_once(summary: Summary) -> float:
    """As Good and Turing found, about this share of fresh values will be new."""
    shares = np.array(summary.shares)
    return float(shares[shares * summary.count < 1.5].sum())
