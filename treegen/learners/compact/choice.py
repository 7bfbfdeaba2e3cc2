"""The choice between the teacher's tree and the real rows' own."""

import numpy as np

from treegen.dataset import Floats
from treegen.learners.compact.cells import Branch, Cell
from treegen.learners.compact.lesson import Lesson
from treegen.learners.compact.search import best_tree

# What a search on real rows gains for each leaf by fitting their noise, in variances.
CHANCE = 9.0


def chosen_tree(lesson: Lesson, max_leaves: int | None, max_depth: int | None) -> Branch:
    """A teacher removes noise but blurs. Where the signal is strong, the blur costs more."""
    direct = best_tree(lesson.real, max_leaves, max_depth)
    if not lesson.has_noise and all(leaf.is_uniform for leaf in direct.leaves()):
        return direct
    taught = best_tree(lesson.taught, max_leaves, max_depth)
    by_leaf = [_squared_errors(leaf) for leaf in taught.on(lesson.real).leaves()]
    errors = np.concatenate(by_leaf)
    if not errors.any():
        return taught
    gain = errors.sum() - sum(_squared_errors(leaf).sum() for leaf in direct.leaves())
    variance = np.mean([own.mean() for own in by_leaf])
    # A leaf can also pick out a row that stands out, such as one of a rare class.
    outlier = np.average(errors, weights=errors)
    luck = (CHANCE * variance + outlier) * max(direct.size, taught.size)
    return direct if gain > luck else taught


def _squared_errors(leaf: Cell) -> Floats:
    """Each row's, times its weight."""
    goal, tallies = leaf.problem.goal, leaf.problem.tallies.take(leaf.rows, axis=1)
    weights = goal.weight(tallies)
    expected = np.outer(leaf.sums / goal.weight(leaf.sums), weights)
    return np.square(tallies - expected).sum(axis=0) / weights
