"""A tree as data, for models too large to write as code.

Python needs about 8 kB of memory to compile each leaf's `if`, and a fraction of that to load JSON.
"""

from typing import Any

import orjson

from treegen.model.influence import leaf_shifts
from treegen.model.model import Model
from treegen.model.tree import LEAF
from treegen.schema import Feature

MOST_LEAVES_AS_CODE = 50_000


def as_table(model: Model, index: int, shifts: bool) -> str:
    """A string literal that holds the nodes as JSON, in the form that the template describes."""
    tree, slots = model.trees[index], {place: slot for slot, place in enumerate(model.used)}
    keys, children, starts = tree.keys.tolist(), tree.children.tolist(), tree.key_start.tolist()
    leaves = _leaves(model, index, shifts)
    nodes = []
    links = zip(tree.feature.tolist(), tree.other.tolist(), tree.missing.tolist(), strict=True)
    for node, (place, other, missing) in enumerate(links):
        if place == LEAF:
            nodes.append([leaves[node]])
            continue
        feature, own = model.features[place], slice(starts[node], starts[node + 1])
        sign = "<" if feature.ordered else "="
        nodes.append(
            [slots[place], sign, _keys(feature, keys[own]), [*children[own], other], missing]
        )
    return repr(orjson.dumps(nodes).decode())


def _keys(feature: Feature, held: list[float]) -> list[Any]:
    if feature.kind in ("number", "boolean"):
        return held
    values: list[Any] = list(map(feature.decode, held))
    return values if feature.kind == "date" or feature.holds_text else list(map(float, values))


def _leaves(model: Model, index: int, shifts: bool) -> dict[int, Any]:
    """What the tree returns at each leaf, as it would if written as code."""
    nodes, combine = model.trees[index].leaves.tolist(), model.ensemble and model.ensemble.combine
    outputs = model.node_outputs(index)[nodes]
    by_class = bool(model.classes) and combine != "sum"
    answers: list[Any] = (outputs if by_class else outputs[:, 0]).tolist()
    if by_class and combine != "mean":
        answers = [model.target.classes[best] for best in outputs.argmax(axis=1).tolist()]
    if combine is None:
        shares = [outputs.tolist()] * by_class
        answers = list(zip(range(1, len(nodes) + 1), answers, *shares, strict=True))
    elif shifts:
        part = slice(None) if by_class else 0
        moves = [
            {model.features[place].name: shift[part].tolist() for place, shift in own.items()}
            for own in leaf_shifts(model, index).values()
        ]
        answers = list(zip(answers, moves, strict=True))
    return dict(zip(nodes, answers, strict=True))
