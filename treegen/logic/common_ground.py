"""Two models' conditions restated on one list of features, so that they can be compared."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

from treegen.model.conditions import Among, Condition, Range
from treegen.model.model import Model, Scored
from treegen.model.outline import Branch, Outline
from treegen.schema import Feature, Label


def clashing_columns(old: Model, new: Model) -> list[str]:
    """Columns that both models test but read as different types, so that no value suits both."""
    types = {old.features[i].name: _value_type(old.features[i]) for i in old.used}
    tested = (new.features[i] for i in new.used)
    return [f.name for f in tested if types.get(f.name, _value_type(f)) != _value_type(f)]


def shared_features(old: Model, new: Model) -> tuple[Feature, ...]:
    """Every column that either model tests. Numeric categories yield to numbers."""
    merged: dict[str, Feature] = {}
    for feature in (model.features[i] for model in (old, new) for i in model.used):
        other = merged.get(feature.name, feature)
        if feature.kind == other.kind:
            categories = tuple(sorted({*feature.categories, *other.categories}))
            gaps = 0 if feature.n_missing == other.n_missing == 0 else None
            merged[feature.name] = replace(feature, categories=categories, n_missing=gaps)
        else:
            merged[feature.name] = Feature(feature.name, "number")
    return tuple(merged.values())


def _value_type(feature: Feature) -> str:
    if feature.kind == "category":
        return "text" if feature.holds_text else "number"
    return feature.kind


class Restated(Outline):
    """A tree or rule list whose conditions speak of the shared features."""

    def __init__(self, model: Model, features: tuple[Feature, ...]) -> None:
        super().__init__(model.trees[0], model.features, model.rules)
        self.model, self._features = model, features
        places = {feature.name: place for place, feature in enumerate(features)}
        self._place = {i: places[model.features[i].name] for i in model.used}
        self._codes = [{value: code for code, value in enumerate(f.categories)} for f in features]
        outputs = model.node_outputs()
        scored = Scored(outputs, model.node_labels() if model.classes else None, None)
        self.answers: list[Label] = model.answers(scored).tolist()  # one for each node
        self._branches: dict[int, list[Branch]] = {}

    def branches(self, node: int) -> list[Branch]:
        if node not in self._branches:
            self._branches[node] = [
                Branch(tuple(self._restate(branch.conditions)), branch.node)
                for branch in super().branches(node)
            ]
        return self._branches[node]

    def _restate(self, conditions: Iterable[Condition]) -> Iterator[Condition]:
        for condition in conditions:
            place = self._place[condition.feature]
            if isinstance(condition, Range):
                same = place == condition.feature
                yield condition if same else Range(place, condition.spans, condition.missing)
                continue
            known = self.model.features[condition.feature].categories
            values = [known[code] for code in sorted(condition.codes)]
            if not self._features[place].ordered:
                codes = frozenset(self._codes[place][value] for value in values)
                yield Among(place, codes, condition.negated, condition.missing)
                continue
            # The span from the double before a number up to the number holds nothing else.
            spans = tuple((math.nextafter(v, -math.inf), v) for v in map(float, values))
            others = ~Range(place, spans, not condition.missing)
            listed = replace(~others, missing=condition.missing)  # inverted twice, so none touch
            yield others if condition.negated else listed
