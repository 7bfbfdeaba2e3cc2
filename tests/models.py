"""Hand-built and seeded random models of every kind, for testing what consumes a model."""

import math
import random
from dataclasses import replace

from treegen.model.conditions import Among, Range
from treegen.model.ensemble import Ensemble
from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.rule_list import Rule, chain
from treegen.model.tree import Node, Tree
from treegen.schema import BOOLEAN_CUT, Feature, Target

PLAIN_FEATURES = (
    Feature("age", "number", n_missing=0),
    Feature("income", "number", n_missing=7),
    Feature("colour", "category", ("blue", "green", "grey", "pink", "red", "teal"), n_missing=0),
    Feature("grade", "category", (1, 2, 5, 30), n_missing=3),
    Feature("member", "boolean", n_missing=0),
    Feature("joined", "date", n_missing=2),
    Feature("dose", "category", (0.1, 0.5, 2.0)),
)
ODD_TEXT = (
    *("a,b", "a b", "a ", "A", "a", "á", "it's", 'say "hi"', "back\\slash", "\\N", "line\nbreak"),
    *("R&D", "<18", "&lt;", "{{ x }}", "${x}", "%s", "-- /*", "晴", "😀", "30", "missing", "or"),
    *("unseen", '"""', "cr\rlf", "tab\t", "\x01", "ﬁ", "fi", "true", "(x)", "x or y", "2020-01-01"),
)
ODD_FEATURES = (
    Feature('size"', "number", n_missing=0),
    Feature("row", "number", n_missing=1),
    Feature("it's a\\b, {c}", "category", tuple(sorted(ODD_TEXT)), n_missing=0),
    Feature("class", "category", (-3, 0, 10**12), n_missing=1),
    Feature("coding: latin-1\n#", "boolean"),
    Feature("天气 AND 1", "date", n_missing=0),
    Feature("missing", "category", ("0<=X<200", "<0", "no checking"), n_missing=4),
)
PLAIN_CUTS = (-2.5, 0.0, 0.1, 0.005754, 1.0, 2.45, 6.5, 30.0, 40.0, 1234567.2)
ODD_CUTS = (*PLAIN_CUTS, 3e-06, 0.1 + 0.2, 6.500000238418579, 1e22, -1e300, 1e-300, 2.0**53)

# Each kind's ensemble (less its base) and whether it classifies.
KINDS = {
    "tree": (None, True),
    "regression": (None, False),
    "rules": (None, True),
    "vote": (Ensemble("vote"), True),
    "mean": (Ensemble("mean"), True),
    "regression_forest": (Ensemble("mean"), False),
    "logistic": (Ensemble("sum", "logistic"), True),
    "softmax": (Ensemble("sum", "softmax"), True),
    "identity": (Ensemble("sum", "identity"), False),
    "exp": (Ensemble("sum", "exp"), False),
}


def random_model(kind="tree", seed=0, odd=False, n_trees=5, depth=4):
    """A model of one of KINDS. `odd` gives it awkward names, values and cuts.

    Its trees hold thresholds, unions of intervals, missing-only splits, subsets, multiway splits,
    fallback leaves, and leaves that no row can reach.
    """
    rng = random.Random(f"{kind} {seed}")
    features = ODD_FEATURES if odd else PLAIN_FEATURES
    ensemble, classifies = KINDS[kind]
    texts = ("<18", "R&D", 'it\'s "x"\\') if odd else ("high", "low", "mid")
    classes = [texts, (7, 30, 100), (False, True), texts[:2]][seed % 4] if classifies else ()
    classes = classes[:2] if kind == "logistic" else classes
    target = Target('the "answer"\\' if odd else "outcome", classes)
    cuts = ODD_CUTS if odd else PLAIN_CUTS
    if kind == "rules":
        rules = _random_rules(rng, features, cuts, len(classes))
        return Model(features, target, (chain(rules),), Provenance("rules"), rules=rules)
    width, count = len(classes), n_trees if ensemble else 1
    if ensemble and ensemble.combine == "sum":
        base = tuple(rng.uniform(-1, 1) for _ in range(width if kind == "softmax" else 1))
        ensemble, width, count = replace(ensemble, base=base), 0, n_trees * len(base)
    depths = [0 if index == 2 else depth for index in range(count)]  # one tree is a lone leaf
    trees = tuple(_random_tree(rng, features, cuts, width, limit) for limit in depths)
    return Model(features, target, trees, Provenance("forest" if ensemble else "cart"), ensemble)


def stump(cut=15.0, classes=("A", "B"), name="x"):
    """`x <= cut` or missing gives the first class."""
    nodes = [
        Node([3, 2], 5, 5, feature=0, keys=[cut], children=[1], other=2, missing=1),
        Node([3, 0], 3, 3),
        Node([0, 2], 2, 2),
    ]
    features = (Feature(name, "number", n_missing=0),)
    return Model(features, Target("y", classes), (Tree.from_nodes(nodes),), Provenance("cart"))


def lone_leaf():
    tree = Tree.from_nodes([Node([4], 4, 4)])
    return Model(PLAIN_FEATURES, Target("y", ("only",)), (tree,), Provenance("cart"))


def deep_tree(depth=1000):
    """Each test peels one leaf off, to the left and to the right by turns."""
    nodes = []
    for level in range(depth):
        leaf, rest = 2 * level + 1, 2 * level + 2
        below, above, cut = (rest, leaf, depth - level) if level % 2 else (leaf, rest, level)
        missing = leaf if level >= depth - 2 else rest
        nodes.append(Node([], 0, 0, 0, level % 2, [cut + 0.5], [below], above, missing))
        nodes.append(Node([1 + level % 3, 2], 3 + level % 3, 3 + level % 3))
    nodes.append(Node([1, 0], 1, 1))
    return _numeric_model(nodes, 2)


def wide_tree(leaves=20_000, n_features=6, seed=0):
    """A bushy tree on numbers, with every leaf within reach."""
    rng = random.Random(seed)
    nodes, stack = [None], [(0, leaves, [(0.0, 1000.0)] * n_features)]
    while stack:
        place, size, box = stack.pop()
        if size == 1:
            nodes[place] = _random_leaf(rng, 2)
            continue
        feature = rng.randrange(n_features)
        low, high = box[feature]
        cut = float(f"{low + (high - low) * rng.uniform(0.3, 0.7):.9g}")
        left, right = len(nodes), len(nodes) + 1
        nodes += [None, None]
        nodes[place] = Node([], 0, 0, 0, feature, [cut], [left], right, rng.choice([left, right]))
        share = min(max(round(size * rng.uniform(0.25, 0.75)), 1), size - 1)
        for child, count, span in (left, share, (low, cut)), (right, size - share, (cut, high)):
            stack.append((child, count, [*box[:feature], span, *box[feature + 1 :]]))
    return _numeric_model(nodes, n_features)


def many_categories(count=2000):
    """One subset split, with a third of the categories on its left."""
    features = (Feature("code", "category", tuple(f"c{n:05}" for n in range(count)), 0),)
    keys = list(range(0, count, 3))
    root = Node([], 0, 0, 0, 0, keys, [1] * len(keys), 2, 2)
    tree = _summed([root, Node([3, 1], 4, 4), Node([1, 5], 6, 6)])
    return Model(features, Target("y", ("no", "yes")), (tree,), Provenance("cart"))


def _numeric_model(nodes, n_features):
    features = tuple(Feature(f"x{i}", "number", n_missing=i % 2) for i in range(n_features))
    return Model(features, Target("y", ("no", "yes")), (_summed(nodes),), Provenance("cart"))


def _summed(nodes, means=False):
    """A tree whose inner nodes total their children. Children come later than their parents."""
    for node in reversed(nodes):
        if node.feature < 0:
            continue
        below = [nodes[child] for child in sorted({*node.children, node.other, node.missing})]
        full = [child for child in below if child.weight]
        node.weight, node.rows = sum(c.weight for c in full), sum(c.rows for c in full)
        if means:
            node.value = [sum(c.value[0] * c.weight for c in full) / node.weight]
        else:
            node.value = [sum(column) for column in zip(*(c.value for c in full), strict=True)]
        for child in below:
            child.value = child.value if child.weight else node.value
    return Tree.from_nodes(nodes).in_preorder()


def _random_leaf(rng, width):
    if not width:
        rows = rng.randint(1, 40)
        return Node([rng.choice([rng.uniform(-2, 2), 0.1, 1.0])], rows, rows, rng.random())
    counts = [rng.choice([0, 0, 1, 2, 2, 9, 2.5]) for _ in range(width)]
    counts[rng.randrange(width)] += 1
    return Node(counts, sum(counts), math.ceil(sum(counts)))


def _random_cuts(rng, feature, cuts, count):
    if feature.kind == "boolean":
        return [BOOLEAN_CUT]
    days = (-400.0, 0.0, 18_262.0, 18_263.0, 19_000.0, 20_000.0)
    return sorted(rng.sample(days if feature.kind == "date" else cuts, count))


def _random_tree(rng, features, cuts, width, depth):
    nodes, stack = [None], [(0, 0)]
    while stack:
        place, level = stack.pop()
        if level == depth or (level > 1 and rng.random() < 0.3):
            nodes[place] = _random_leaf(rng, width)
            continue
        index = rng.randrange(len(features))
        feature, shape = features[index], rng.random()
        codes = range(len(feature.categories))
        if shape < 0.07:  # missing or not
            keys, routes, other, missing = [], [], 0, 1
        elif feature.ordered:  # a threshold, intervals, or a union of them
            keys = _random_cuts(rng, feature, cuts, 1 if shape < 0.7 else rng.randint(2, 3))
            *routes, other = (n % (2 if shape < 0.85 else 4) for n in range(len(keys) + 1))
            missing = rng.choice([0, 1, 0, 1, max(*routes, other) + 1])
        elif shape < 0.7:  # a subset
            keys = sorted(rng.sample(codes, rng.randint(1, len(codes) - 1)))
            routes, other, missing = [0] * len(keys), 1, rng.randrange(2)
        else:  # a branch per value, and a fallback
            keys = sorted(rng.sample(codes, min(len(codes), rng.randint(2, 4))))
            routes, other, missing = range(len(keys)), len(keys), rng.randint(0, len(keys))
        first, count = len(nodes), max([*routes, other, missing]) + 1
        children = [first + route for route in routes]
        nodes[place] = Node([], 0, 0, 0, index, keys, children, first + other, first + missing)
        nodes += [Node([]) for _ in range(count)]
        has_fallback = not feature.ordered and shape >= 0.7
        stack += [(first + child, level + 1) for child in range(count - has_fallback)]
    return _summed(nodes, means=not width)


def _random_rules(rng, features, cuts, width):
    rules = []
    for size in [*(rng.randint(1, 3) for _ in range(7)), 0]:
        conditions = []
        for index in rng.sample(range(len(features)), size):
            feature, missing = features[index], rng.random() < 0.3
            if feature.ordered:
                ends = [-math.inf, *_random_cuts(rng, feature, cuts, 2), math.inf]
                low = rng.randrange(len(ends) - 1)
                conditions.append(Range(index, ((ends[low], ends[low + 1]),), missing))
            else:
                count = len(feature.categories)
                codes = frozenset(rng.sample(range(count), rng.randint(1, count - 1)))
                conditions.append(Among(index, codes, rng.random() < 0.4, missing))
        leaf = _random_leaf(rng, width)
        shifts = tuple(rng.uniform(-0.1, 0.4) for _ in conditions)
        rules.append(Rule(tuple(conditions), tuple(map(float, leaf.value)), leaf.rows, shifts))
    return tuple(rules)
