"""Columns as the learners see them, so that any cut they make is one that is allowed.

An ordered category becomes its rank, and a number with round cuts becomes the grid point at or
above it. The finished model's cuts are then put back in terms of the real columns.
"""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from treegen.dataset import Dataset, Floats
from treegen.model.conditions import Among, Condition, Range
from treegen.model.model import Model
from treegen.model.rule_list import chain
from treegen.model.tree import Tree, starts
from treegen.schema import Feature

MOST_STEPS = 2.0**50  # from zero; further out, doubles are about as coarse as the grid


class Recoding:
    def __init__(self, features: tuple[Feature, ...], steps: dict[str, float]) -> None:
        self._features = features
        self._ranks = {at: np.array(f.ranks, float) for at, f in enumerate(features) if f.order}
        self._steps = {
            at: steps[f.name] for at, f in enumerate(features) if f.name in steps and f.ordered
        }

    def __bool__(self) -> bool:
        return bool(self._ranks or self._steps)

    def rows(self, dataset: Dataset) -> Dataset:
        values, features = dataset.values.copy("K"), list(dataset.features)
        for place, ranks in self._ranks.items():
            codes = values[:, place]
            known = codes >= 0  # an unseen category has no rank, so it goes where gaps go
            values[:, place] = np.where(known, ranks[np.where(known, codes, 0).astype(int)], np.nan)
            features[place] = replace(features[place], kind="number", categories=(), order=())
        for place, step in self._steps.items():
            values[:, place] = 0.0 - _at_or_below(-values[:, place], step)
        return replace(dataset, features=tuple(features), values=values)

    def undone(self, model: Model) -> Model:
        """A model of recoded rows as one that gives the same answers on the real ones."""
        model = replace(model, features=self._features)
        if model.rules is None:
            return replace(model, trees=tuple(map(self._tree, model.trees)))
        rules = tuple(
            replace(rule, conditions=tuple(map(self._condition, rule.conditions)))
            for rule in model.rules
        )
        return replace(model, trees=(chain(rules),), rules=rules)

    def _tree(self, tree: Tree) -> Tree:
        owner, keys, other = tree.key_owner, tree.keys.copy(), tree.other.copy()
        tested = tree.feature[owner]
        for place, step in self._steps.items():
            keys[tested == place] = _at_or_below(keys[tested == place], step)
        kept = ~np.isin(tested, list(self._ranks))
        parts = [(owner[kept], keys[kept], tree.children[kept])]
        for node in np.flatnonzero(np.isin(tree.feature, list(self._ranks))):
            own = slice(tree.key_start[node], tree.key_start[node + 1])
            ways = np.append(tree.children[own], tree.other[node])
            children = ways[np.searchsorted(keys[own], self._ranks[tree.feature[node]])]
            other[node] = tree.missing[node]
            codes = np.flatnonzero(children != other[node])
            parts.append((np.full(len(codes), node), codes.astype(float), children[codes]))
        owner, keys, children = map(np.concatenate, zip(*parts, strict=True))
        by_node, counts = np.argsort(owner, kind="stable"), np.bincount(owner, minlength=len(tree))
        keys, children = keys[by_node], children[by_node]
        return replace(tree, key_start=starts(counts), keys=keys, children=children, other=other)

    def _condition(self, test: Condition) -> Condition:
        if test.feature in self._ranks:
            codes = np.flatnonzero(test.holds(self._ranks[test.feature]) != test.missing)
            return Among(test.feature, frozenset(codes.tolist()), test.missing, test.missing)
        if isinstance(test, Range) and test.feature in self._steps:
            spans = _at_or_below(np.array(test.spans), self._steps[test.feature]).tolist()
            return replace(test, spans=tuple(map(tuple, spans)))
        return test


def _at_or_below(values: Floats, step: float) -> Floats:
    """The nearest multiple of the step as a person would write it: 0.3, and not 3 * 0.1."""
    top, bottom = map(float, Fraction(str(step)).as_integer_ratio())
    with np.errstate(all="ignore"):
        count = np.round(values / step)
        count -= count * top / bottom > values
        return np.where(np.abs(count) < MOST_STEPS, count * top / bottom + 0.0, values)
