"""The model as JSON, for the form in which a reader tries a case."""

from typing import Any

import numpy as np
import orjson

from treegen.model.ensemble import GROUP
from treegen.model.model import Model
from treegen.words.phrasing import as_typed
from treegen.words.plain import certainty

MOST_NUMBERS = 400_000  # about 2 MB of the page
MOST_FIELDS = 300


def form_data(model: Model) -> str | None:
    """JSON that is safe inside a script element; None if the model is too large to carry."""
    tested = [(place, model.features[place]) for place in model.used]
    width = model.n_scores if model.ensemble and model.ensemble.combine == "mean" else 1
    size = sum((4 + width) * len(tree) + 2 * len(tree.keys) for tree in model.trees)
    size += 4 * sum(len(feature.categories) for _, feature in tested)
    if size > MOST_NUMBERS or len(tested) > MOST_FIELDS:
        return None
    ensemble = model.ensemble
    voted = ensemble is not None and ensemble.combine == "vote"
    importance = model.importances
    data = {
        "classes": [as_typed(label) for label in model.classes],
        "certainty": certainty(model),
        "fields": [
            {
                "place": place,
                "name": as_typed(feature.name),
                "kind": feature.kind,
                "choices": [as_typed(choice) for choice in feature.categories or (False, True)],
            }
            for place, feature in sorted(tested, key=lambda pair: -importance[pair[1].name])
        ],
        "trees": [_tree(model, index, voted) for index in range(len(model.trees))],
        "ensemble": ensemble
        and vars(ensemble) | {"width": model.n_scores, "group": GROUP * max(1, len(ensemble.base))},
    }
    return orjson.dumps(data).decode().replace("<", "\\u003c")


def _tree(model: Model, index: int, voted: bool) -> dict[str, Any]:
    """A tree's arrays. At a leaf, `other` holds its place in `labels` and `scores`."""
    tree = model.trees[index]
    outputs, other = model.node_outputs(index)[tree.leaves], tree.other.copy()
    other[tree.leaves] = np.arange(len(outputs))
    arrays = {n: getattr(tree, n) for n in ("feature", "key_start", "keys", "children", "missing")}
    arrays["other"] = other
    if model.classes and (voted or not model.ensemble):
        arrays["labels"], outputs = outputs.argmax(axis=1), outputs.max(axis=1, keepdims=True)
    if not voted:
        arrays["scores"] = outputs
    return {name: array.tolist() for name, array in arrays.items()}
