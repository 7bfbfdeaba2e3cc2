"""Trees and rules as JSON values, and back.

An ensemble's trees are stored as columns, which is compact and quick. A single tree is the same
columns turned into one record per node, with names in place of codes, for people to read.
"""

import math
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.dataset import Floats, Ints
from treegen.model.conditions import Among, Condition, Range
from treegen.model.rule_list import Rule
from treegen.model.soundness import require
from treegen.model.tree import LEAF, Tree, starts
from treegen.schema import Feature, Target

Record = dict[str, Any]


class Lookup:
    """From names back to codes."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self.features = features
        self.places = {feature.name: place for place, feature in enumerate(features)}
        self._codes = [{c: code for code, c in enumerate(f.categories)} for f in features]

    def codes(self, place: int, categories: list[Any]) -> list[int]:
        return [self._codes[place][category] for category in categories]


def doubles(values: list[Any]) -> Floats:
    """Numbers as an array. Unlike NumPy's own conversion, this refuses text and null."""
    return np.array(array("d", [*values]), np.float64)


def _whole(values: list[Any], code: str = "i") -> Ints:
    return np.array(array(code, [*values]), np.int32 if code == "i" else np.int64)


def _plain(numbers: Floats) -> Any:
    """Whole numbers without their `.0`."""
    whole = np.abs(numbers).max(initial=0) < 2**53 and (numbers == np.floor(numbers)).all()
    return numbers.astype(np.int64) if whole else np.ascontiguousarray(numbers)


def of_columns(tree: Tree) -> Record:
    columns = {
        "feature": tree.feature,
        "n_keys": np.diff(tree.key_start),
        "keys": _plain(tree.keys),
        "children": tree.children,
        "other": tree.other,
        "missing": tree.missing,
        "rows": tree.rows,
        "weight": _plain(tree.weight),
        "value": _plain(tree.value.ravel()),
    }
    return columns | ({"variance": tree.variance} if tree.variance.any() else {})


def to_tree(columns: Record) -> Tree:
    size, n_keys, value = len(columns["feature"]), _whole(columns["n_keys"]), columns["value"]
    require(size > 0 and len(value) % size == 0, "a tree is empty or lacks values")
    require((n_keys >= 0).all() and n_keys.sum() == len(columns["keys"]), "a tree lacks keys")
    return Tree(
        feature=_whole(columns["feature"]),
        key_start=starts(n_keys),
        keys=doubles(columns["keys"]),
        children=_whole(columns["children"]),
        other=_whole(columns["other"]),
        missing=_whole(columns["missing"]),
        value=doubles(value).reshape(size, -1),
        weight=doubles(columns["weight"]),
        rows=_whole(columns["rows"], "q"),
        variance=doubles(columns["variance"]) if "variance" in columns else np.zeros(size),
    )


def of_nodes(tree: Tree, features: Sequence[Feature]) -> list[Record]:
    columns = {name: column.tolist() for name, column in of_columns(tree).items()}
    key_start, width = tree.key_start.tolist(), tree.value.shape[1]
    nodes = []
    for node, place in enumerate(columns["feature"]):
        record: Record = {"id": node}
        if place != LEAF:
            feature, owned = features[place], slice(key_start[node], key_start[node + 1])
            record["feature"] = feature.name
            if feature.ordered:
                record["cuts"] = columns["keys"][owned]
            else:
                record["categories"] = [feature.categories[int(k)] for k in columns["keys"][owned]]
            record["children"] = columns["children"][owned]
            record["other"], record["missing"] = columns["other"][node], columns["missing"][node]
        record["rows"], record["weight"] = columns["rows"][node], columns["weight"][node]
        record["value"] = columns["value"][node * width : (node + 1) * width]
        if "variance" in columns:
            record["variance"] = columns["variance"][node]
        nodes.append(record)
    return nodes


def to_columns(nodes: list[Record], lookup: Lookup) -> Record:
    columns: Record = {"feature": [], "n_keys": [], "keys": [], "children": [], "value": []}
    for number, node in enumerate(nodes):
        place, keys = LEAF, list[Any]()
        if "feature" in node:
            place = lookup.places[node["feature"]]
            ordered = lookup.features[place].ordered
            keys = node["cuts"] if ordered else lookup.codes(place, node["categories"])
        children = node.get("children", [])
        require(node["id"] == number, f"node {number} is absent or out of order")
        require(len(children) == len(keys), f"node {number} lacks a child for each key")
        require(len(node["value"]) == len(nodes[0]["value"]), f"node {number} lacks a value")
        columns["feature"].append(place)
        columns["n_keys"].append(len(keys))
        columns["keys"] += keys
        columns["children"] += children
        columns["value"] += node["value"]
    for name, default in (("other", LEAF), ("missing", LEAF), ("variance", 0)):
        columns[name] = [node.get(name, default) for node in nodes]
    return columns | {name: [node[name] for node in nodes] for name in ("rows", "weight")}


def of_rule(rule: Rule, features: Sequence[Feature]) -> Record:
    conditions = []
    for condition, shift in zip(rule.conditions, rule.shifts, strict=True):
        feature = features[condition.feature]
        record: Record = {"feature": feature.name}
        if isinstance(condition, Among):
            listed = [feature.categories[code] for code in sorted(condition.codes)]
            record["not_in" if condition.negated else "in"] = listed
        else:
            record["spans"] = [
                [e if math.isfinite(e) else None for e in s] for s in condition.spans
            ]
        conditions.append(record | {"missing": condition.missing, "shift": shift})
    return {"if": conditions, "rows": rule.rows, "counts": _plain(np.array(rule.counts))}


def to_rule(record: Record, lookup: Lookup, target: Target) -> Rule:
    conditions = tuple(_to_condition(condition, lookup) for condition in record["if"])
    counts, shifts = doubles(record["counts"]), doubles([c["shift"] for c in record["if"]])
    require(len(counts) == len(target.classes) > 0, "a rule lacks a count for each class")
    rows = int(_whole([record["rows"]], "q")[0])
    return Rule(conditions, tuple(counts.tolist()), rows, tuple(shifts.tolist()))


def _to_condition(record: Record, lookup: Lookup) -> Condition:
    place, missing = lookup.places[record["feature"]], record["missing"]
    require(isinstance(missing, bool), "a condition's `missing` is neither true nor false")
    if not lookup.features[place].ordered:
        negated = "not_in" in record
        codes = lookup.codes(place, record["not_in" if negated else "in"])
        return Among(place, frozenset(codes), negated, missing)
    ends: list[Any] = []
    for low, high in record["spans"]:
        ends += [-math.inf if low is None else low, math.inf if high is None else high]
    ends = doubles(ends).tolist()
    require(ends == sorted(set(ends)), "a condition's spans are out of order")
    return Range(place, tuple(zip(ends[::2], ends[1::2], strict=True)), missing)
