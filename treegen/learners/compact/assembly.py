"""From the search's tree to an ordinary one, counted on all the real rows."""

from dataclasses import replace

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.learners.compact.cells import Branch
from treegen.learners.compact.lesson import Lesson
from treegen.learners.compact.splits import split_of
from treegen.learners.smoothing import short_values
from treegen.model.decision import Decision
from treegen.model.tree import Node, Tree

# In a leaf's probabilities the teacher counts for this many rows, but never for over half.
TEACHER_ROWS = 20.0


def assembled(
    best: Branch, lesson: Lesson, dataset: Dataset, decision: Decision, taught: Floats | None = None
) -> Tree:
    """`taught` is what a given teacher says of each row, which the tree then repeats."""
    weights = np.ones(len(dataset)) if dataset.weights is None else dataset.weights
    n_classes, least = len(dataset.target.classes), lesson.real.problem.least_real
    wanted = dataset.answers if taught is None else taught
    nodes: list[Node] = []
    counts: list[Floats] = []

    def describe(branch: Branch, rows: Ints) -> Node:
        own, answers = weights[rows], dataset.answers[rows]
        if n_classes:
            counts.append(np.bincount(answers, own, n_classes).astype(float))
        if taught is not None:
            value = _mean(taught[rows], own)
        elif n_classes:
            cell = branch.cell.rows
            prior = np.average(lesson.outputs[cell], axis=0, weights=lesson.weights[cell])
            value = counts[-1] + min(TEACHER_ROWS, own.sum()) * prior
        else:
            value = _mean(answers[:, np.newaxis], own)
        variance = 0.0 if n_classes else np.average((answers - value[0]) ** 2, weights=own)
        return Node(value.tolist(), float(own.sum()), len(rows), float(variance))

    def add(branch: Branch, rows: Ints) -> int:
        place = len(nodes)
        if branch.test is None or (wanted[rows] == wanted[rows[0]]).all():
            nodes.append(describe(branch, rows))
            return place
        column = lesson.columns[branch.test.column]
        feature = dataset.features[column.feature]
        split = split_of(branch, column, feature)
        right = split.goes_right(dataset.values[rows, column.feature], feature.ordered)
        sides = rows[~right], rows[right]
        if min(map(len, sides)) < least:  # the finished test parts them a little differently
            return add(branch.children[len(sides[1]) > len(sides[0])], rows)
        node = describe(branch, rows)
        nodes.append(node)
        children = list(map(add, branch.children, sides))
        node.feature, node.keys = split.feature, split.keys.tolist()
        node.children = [children[1 - split.other]] * len(split.keys)
        node.other, node.missing = children[split.other], children[split.missing]
        return place

    # In an order of their own, so that sums round alike however the table is sorted.
    add(best, dataset.settled_order())
    tree = Tree.from_nodes(nodes)
    if n_classes:
        shares = tree.value / tree.value.sum(axis=1, keepdims=True)
        real = np.array(counts)
        # A label is that of the real rows, and the teacher only settles ties, unless it was given.
        labelled_by = shares + real if taught is None else shares
        tree = replace(tree, value=short_values(shares, labelled_by, decision), counts=real)
    return tree.in_preorder()


def _mean(outputs: Floats, weights: Floats) -> Floats:
    """Taken about the first row, so that equal rows give just their value."""
    return outputs[0] + np.average(outputs - outputs[0], axis=0, weights=weights)
