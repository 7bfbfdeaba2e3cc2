"""An ordered list of rules, where the first that holds decides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.model.conditions import Among, Condition
from treegen.model.set_labels import UNSET, with_set_labels
from treegen.model.tree import Node, Tree


@dataclass(frozen=True)
class Rule:
    """One rule of a list. The last is the default, and only it has no conditions."""

    conditions: tuple[Condition, ...]  # one per feature
    # The weight of each class among the training rows that it decides; for amounts, of them all.
    counts: tuple[float, ...]
    rows: int
    # How far each condition raises the probability of this rule's label; this ranks its reasons.
    shifts: tuple[float, ...]
    # In proportion to the probabilities that it gives, where those are not the shares of `counts`.
    value: tuple[float, ...] | None = None
    label: int = UNSET  # the class that a person set, which stands whatever its rows say
    # In a list that predicts amounts: this rule's, and its mean squared error in training.
    amount: float | None = None
    variance: float = 0.0


def chain(rules: Sequence[Rule]) -> Tree:
    """The list in tree form, for routing: a failed test leads on to the next rule.

    Nodes are shared, so only the leaves, one per rule and in order, mean anything to a reader.
    The root holds the totals.
    """
    decisive = [rule for rule in rules if rule.rows] or rules  # the rest only repeat the totals
    totals = np.sum([rule.counts for rule in decisive], axis=0).tolist()
    all_rows = sum(rule.rows for rule in rules)
    nodes: list[Node] = []
    for rule in rules:
        failed = len(nodes) + len(rule.conditions) + 1
        for condition in rule.conditions:
            node = Node(totals, sum(totals), all_rows, feature=condition.feature)
            _set_routes(node, condition, len(nodes) + 1, failed)
            nodes.append(node)
        nodes.append(Node(rule.counts, sum(rule.counts) if rule.rows else 0.0, rule.rows))
    tree = Tree.from_nodes(nodes)
    if rules[0].amount is not None:
        return _with_amounts(tree, rules)
    labels = np.full(len(tree), UNSET, np.int32)
    labels[tree.leaves] = [rule.label for rule in rules]
    tree = with_set_labels(tree, labels)
    if all(rule.value is None for rule in rules):
        return tree
    value = tree.value.copy()
    value[tree.leaves] = [rule.value or rule.counts for rule in rules]
    return replace(tree, value=value, counts=tree.value)


def _with_amounts(tree: Tree, rules: Sequence[Rule]) -> Tree:
    amounts = np.array([rule.amount for rule in rules], float)
    errors = np.array([rule.variance for rule in rules])
    weights = tree.weight[tree.leaves]
    shares = weights / (weights.sum() or 1)
    mean = shares @ amounts
    value = np.full((len(tree), 1), mean)
    variance = np.full(len(tree), shares @ (errors + np.square(amounts - mean)))
    value[tree.leaves, 0], variance[tree.leaves] = amounts, errors
    return replace(tree, value=value, variance=variance)


def _set_routes(node: Node, condition: Condition, passed: int, failed: int) -> None:
    node.missing = passed if condition.missing else failed
    if isinstance(condition, Among):
        listed, node.other = (failed, passed) if condition.negated else (passed, failed)
        node.keys, node.children = sorted(condition.codes), [listed] * len(condition.codes)
        return
    routes: dict[float, int] = {}
    for low, high in condition.spans:
        routes |= {low: failed, high: passed}
    routes.pop(-math.inf, None)
    node.other = routes.pop(math.inf, failed)
    node.keys, node.children = list(routes), list(routes.values())
