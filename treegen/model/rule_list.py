"""An ordered list of rules, where the first that holds decides."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegen.model.conditions import Among, Condition
from treegen.model.tree import Node, Tree


@dataclass(frozen=True)
class Rule:
    """One rule of a list. The last is the default, and only it has no conditions."""

    conditions: tuple[Condition, ...]  # one per feature
    counts: tuple[float, ...]  # the weight of each class among the training rows that it decides
    rows: int
    # How far each condition raises the probability of this rule's label; this ranks its reasons.
    shifts: tuple[float, ...]
    # In proportion to the probabilities that it gives, where those are not the shares of `counts`.
    value: tuple[float, ...] | None = None


def chain(rules: Sequence[Rule]) -> Tree:
    """The list in tree form, for routing: a failed test leads on to the next rule.

    Nodes are shared, so only the leaves, one per rule and in order, mean anything to a reader.
    The root holds the totals.
    """
    totals = np.sum([rule.counts for rule in rules], axis=0).tolist()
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
    if all(rule.value is None for rule in rules):
        return tree
    value = tree.value.copy()
    value[tree.leaves] = [rule.value or rule.counts for rule in rules]
    return replace(tree, value=value, counts=tree.value)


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
