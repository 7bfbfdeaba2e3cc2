"""A category such as `NA` or `None`, which pandas and others load as a gap.

Where training had no gaps in that column, nothing says where one should go. It goes with that
category, so that the table gets the same answers however it was loaded.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from treegen.model.conditions import Among
from treegen.model.model import Model
from treegen.model.rule_list import Rule, chain
from treegen.model.tree import Tree
from treegen.reading import LOADED_AS_GAPS


def with_gaps_as_lost_words(model: Model) -> Model:
    if not (codes := _lost_words(model)):
        return model
    if model.rules is None:
        return replace(model, trees=tuple(_in_tree(tree, codes) for tree in model.trees))
    rules = tuple(_in_rule(rule, codes) for rule in model.rules)
    return replace(model, trees=(chain(rules),), rules=rules)


def _lost_words(model: Model) -> dict[int, int]:
    """By feature, the code of the one category that a gap could have been."""
    codes = {}
    for place, feature in enumerate(model.features):
        lost = [code for code, word in enumerate(feature.categories) if word in LOADED_AS_GAPS]
        if feature.n_missing == 0 and len(lost) == 1:
            codes[place] = lost[0]
    return codes


def _in_tree(tree: Tree, codes: Mapping[int, int]) -> Tree:
    missing, owners = tree.missing.copy(), tree.key_owner
    for feature, code in codes.items():
        testing = tree.feature == feature
        missing[testing] = tree.other[testing]
        listed = np.flatnonzero(testing[owners] & (tree.keys == code))
        missing[owners[listed]] = tree.children[listed]
    return replace(tree, missing=missing)


def _in_rule(rule: Rule, codes: Mapping[int, int]) -> Rule:
    conditions = tuple(
        replace(test, missing=(codes[test.feature] in test.codes) != test.negated)
        if isinstance(test, Among) and test.feature in codes
        else test
        for test in rule.conditions
    )
    return replace(rule, conditions=conditions)
