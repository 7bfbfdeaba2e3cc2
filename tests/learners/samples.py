"""Seeded tables, and trees built by hand."""

import numpy as np

from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.tree import Node, Tree
from treegen.schema import Feature, Target


def mixed_table(rows, seed=0, classes=3, gaps=0.0):
    """Columns of several kinds and a target `y` that depends on them; a number if no `classes`."""
    random = np.random.default_rng(seed)
    table = {
        "smooth": random.normal(size=rows),
        "steps": random.integers(12, size=rows).astype(float),
        # Not exp, whose last bit varies with the processor: folds follow the rows' exact content.
        "skewed": np.ldexp(1 + random.random(rows), random.integers(-20, 20, rows)),
        "colour": random.choice(["red", "green", "blue", "grey", "pink"], rows).astype(object),
    }
    signal = table["smooth"] + table["steps"] % 3 + (table["colour"] == "red")
    signal = signal + random.normal(size=rows)
    for column in table.values():
        column[random.random(rows) < gaps] = None
    return table | {"y": signal.argsort().argsort() * classes // rows if classes else signal}


def model_of(shape, regression=False):
    """A model from nested pairs, whose leaves are lists of class counts or of target values.

    It tests one number, x, so that a row with x = i reaches leaf i, counted from 0.
    """
    nodes, n_leaves = [], 0

    def add(part):
        nonlocal n_leaves
        place = len(nodes)
        nodes.append(None)
        if isinstance(part, list):
            n_leaves += 1
            held, links = part, {}
        else:
            left, first = add(part[0])
            cut = n_leaves - 0.5
            right, second = add(part[1])
            held = first + second if regression else np.add(first, second).tolist()
            links = {"feature": 0, "keys": [cut], "children": [left], "other": right}
            links["missing"] = left
        if regression:
            nodes[place] = Node([np.mean(held)], len(held), len(held), np.var(held), **links)
        else:
            nodes[place] = Node(held, sum(held), sum(held), **links)
        return place, held

    add(shape)
    target = Target("y", () if regression else tuple("ABC"[: len(nodes[0].value)]))
    return Model((Feature("x", "number"),), target, (Tree.from_nodes(nodes),), Provenance("hand"))


def leaf_values(model):
    tree = model.trees[0]
    return tree.value[tree.leaves].tolist()
