"""Text for readers who do not program: conditions in plain words."""

import re
from collections.abc import Iterable, Sequence

from treegen.model.conditions import Condition, Region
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
    " >= ": " ≥ ",
}
# Quoted text is matched too, so that the signs inside it are passed over.
_SIGNS = re.compile("|".join([r'"(?:\\.|[^"\\])*"', *map(re.escape, _PLAIN_WORDS)]))


def in_words(condition: Condition, features: Sequence[Feature], missing: bool) -> str:
    """`phrasing.condition`, without the signs that only programmers know."""
    text = phrasing.condition(condition, features, missing)
    return _SIGNS.sub(lambda found: _PLAIN_WORDS.get(found[0], found[0]), text)


def regions_of(outline: Outline, leaves: Iterable[int]) -> dict[int, Region]:
    """The conditions of some leaves, found without visiting the rest of the tree."""
    on_the_way = {0}
    for node in leaves:
        while node not in on_the_way:
            on_the_way.add(node)
            node = 0 if outline.flat else int(outline.tree.parent[node])
    steps = outline.walk(opens=on_the_way.__contains__, dead=True)
    return {node: region for node, region, _ in steps if node in on_the_way}


def certainty(model: Model) -> str:
    """What the model's probabilities are."""
    if model.ensemble and model.ensemble.combine == "vote":
        return "Share of votes"
    if model.holds_class_weights:
        return "Weighted probability"
    is_observed_rate = model.ensemble is None and model.trees[0].counts is None
    return "Confidence" if is_observed_rate and model.decision.positive is None else "Probability"
