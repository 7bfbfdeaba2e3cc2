"""Classes that a person set at some leaves. They stand whatever the rows or the decision say."""

from dataclasses import dataclass, field, fields, replace

import numpy as np

from treegen.dataset import Ints
from treegen.model.tree import Tree

UNSET = -1  # for a node whose label is left to the model's decision


@dataclass(frozen=True, eq=False)
class LabelledTree(Tree):
    labels: Ints = field(kw_only=True)  # for each node, a place among the classes or UNSET

    def in_preorder(self) -> Tree:
        labels = Tree.in_preorder(replace(self, rows=self.labels)).rows
        return with_set_labels(Tree.in_preorder(self), labels)


def with_set_labels(tree: Tree, labels: Ints) -> Tree:
    parts = {part.name: getattr(tree, part.name) for part in fields(Tree)}
    return Tree(**parts) if (labels == UNSET).all() else LabelledTree(**parts, labels=labels)


def set_labels(tree: Tree) -> Ints:
    """For each node of any tree, the class that a person set there, or UNSET."""
    return tree.labels if isinstance(tree, LabelledTree) else np.full(len(tree), UNSET, np.int32)


def overruled(chosen: Ints, tree: Tree) -> Ints:
    """A label for each node, with those that a person set in place of the decision's."""
    if not isinstance(tree, LabelledTree):
        return chosen
    return np.where(tree.labels == UNSET, chosen, tree.labels)
