"""Classes that a person set at some leaves. They stand whatever the rows or the decision say."""

from dataclasses import replace

import numpy as np

from treegen.dataset import Ints
from treegen.model.tree import Tree

WRITTEN = "written rules"  # the origin of a model that was imported from a file of rules
UNSET = -1  # for a node whose label is left to the model's decision


def with_set_labels(tree: Tree, labels: Ints) -> Tree:
    """`labels` has, for each node, a place among the classes or UNSET."""
    return replace(tree, labels=None if (labels == UNSET).all() else labels)


def set_labels(tree: Tree) -> Ints:
    """For each node of any tree, the class that a person set there, or UNSET."""
    return np.full(len(tree), UNSET, np.int32) if tree.labels is None else tree.labels


def overruled(chosen: Ints, tree: Tree) -> Ints:
    """A label for each node, with those that a person set in place of the decision's."""
    return chosen if tree.labels is None else np.where(tree.labels == UNSET, chosen, tree.labels)
