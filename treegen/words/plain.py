"""Text for readers who do not program: conditions in plain words."""

import re
from collections.abc import Iterable, Sequence

from treegen.model.conditions import Condition, Region, narrowed
from treegen.model.model import Model
from treegen.model.outline import Outline
from treegen.schema import Feature
from treegen.words import phrasing

_PLAIN_WORDS = {
    " not in (": " is none of (",
    " in (": " is one of (",
    " != ": " is not ",
    " = ": " is ",
    " <= ": " ≤ ",
}
# Quoted text is matched too, so that the signs inside it are passed over.
_SIGNS = re.compile("|".join([r'"(?:\\.|[^"\\])*"', *map(re.escape, _PLAIN_WORDS)]))


def in_words(condition: Condition, features: Sequence[Feature], missing: bool) -> str:
    """`phrasing.condition`, without the signs that only programmers know."""
    text = phrasing.condition(condition, features, missing)
    return _SIGNS.sub(lambda found: _PLAIN_WORDS.get(found[0], found[0]), text)


def regions_of(outline: Outline, leaves: Iterable[int]) -> dict[int, Region]:
    """The conditions of some leaves, found without visiting the rest of the tree."""
    wanted = {0}
    for node in leaves:
        while node not in wanted:
            wanted.add(node)
            node = 0 if outline.flat else int(outline.tree.parent[node])
    regions: dict[int, Region] = {0: {}}
    for node in sorted(wanted):
        region = regions[node] if outline.is_leaf(node) else regions.pop(node)
        for branch in outline.branches(node):
            if branch.node in wanted:
                regions[branch.node] = narrowed(region, branch.conditions)
    return regions


def certainty(model: Model) -> str:
    """What the model's probabilities are."""
    if model.ensemble and model.ensemble.combine == "vote":
        return "Share of votes"
    if model.holds_class_weights:
        return "Weighted probability"
    is_observed_rate = model.ensemble is None and model.trees[0].counts is None
    return "Confidence" if is_observed_rate else "Probability"
