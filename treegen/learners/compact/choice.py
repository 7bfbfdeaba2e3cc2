"""The choice between the teacher's tree and the real rows' own."""

from treegen.learners.compact.cells import Branch, Cell
from treegen.learners.compact.lesson import Lesson
from treegen.learners.compact.search import best_tree

# The most that a search on real rows gains by fitting their noise, in variances for each leaf.
CHANCE = 11.0


def chosen_tree(lesson: Lesson, max_leaves: int | None, max_depth: int | None) -> Branch:
    """A teacher removes noise but blurs. Where the signal is strong, the blur costs more."""
    taught = best_tree(lesson.taught, max_leaves, max_depth)
    direct = best_tree(lesson.real, max_leaves, max_depth)
    recounted = list(taught.on(lesson.real).leaves())
    gain = sum(map(_impurity, recounted)) - sum(map(_impurity, direct.leaves()))
    variance = sum(_impurity(leaf) / len(leaf.rows) for leaf in recounted) / len(recounted)
    return direct if gain > CHANCE * variance * max(direct.size, taught.size) else taught


def _impurity(leaf: Cell) -> float:
    purity, tallies = leaf.problem.goal.purity, leaf.problem.tallies
    return float(purity(tallies.take(leaf.rows, axis=1)).sum() - purity(leaf.sums))
