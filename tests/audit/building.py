"""Small models written out by hand."""

import math

from treegen.model.conditions import Range
from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.rule_list import Rule, chain
from treegen.schema import Feature, Target

NUMBERS = tuple(Feature(name, "number", n_missing=0) for name in "xyz")


def at_most(feature, cut, missing=False):
    return Range(feature, ((-math.inf, cut),), missing)


def above(feature, cut, missing=False):
    return Range(feature, ((cut, math.inf),), missing)


def rule_list(*rules, features=NUMBERS, classes=("no", "yes")):
    """Each rule is a label and then its conditions. The last has none."""
    made = tuple(
        Rule(tuple(tests), tuple(1.0 + 8 * (c == label) for c in classes), 10, (0.1,) * len(tests))
        for label, *tests in rules
    )
    return Model(features, Target("ok", classes), (chain(made),), Provenance("rules"), rules=made)


def as_rule_list(tree_model, order=reversed):
    """A tree's rules in another order, which changes no prediction."""
    labels, classes = tree_model.node_outputs().argmax(axis=1), tree_model.target.classes
    rules = [(classes[labels[n]], *region.values()) for n, region in tree_model.outline().rules()]
    *tried, (default, *_) = order(rules)
    return rule_list(*tried, (default,), features=tree_model.features, classes=classes)
