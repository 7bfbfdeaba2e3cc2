"""A small booster on the search's own bins. It finds faint effects that a forest blurs."""

import numpy as np

from treegen.dataset import Floats
from treegen.learners.compact.cells import Branch, Cell, Problem
from treegen.learners.compact.goals import Amounts
from treegen.learners.compact.grid import Grid
from treegen.learners.compact.search import grown

ROUNDS = 40
RATE = 0.15
LEAVES, DEPTH = 10, 6
RIDGE = 5.0
MOST_ROWS = 2_500  # that choose the tests of one round
FEWEST_IN_A_LEAF = 5


def boosted(
    grid: Grid, targets: Floats, weights: Floats, classifies: bool, random: np.random.Generator
) -> Floats:
    """Outputs for all of the grid's rows, learned from the `targets` of the real ones."""
    n_real, every, truth = grid.n_real, np.arange(len(grid.values)), targets.T
    means = np.average(truth, axis=1, weights=weights)
    start = np.log(means + 1e-9) if classifies else means
    scores = np.repeat(start[:, np.newaxis], len(every), axis=1)
    # Probabilities add up to 1, so a step on every class would go too far (Friedman, 2001).
    rate = RATE * (1 - 1 / len(truth)) if classifies else RATE
    least = int(np.clip(n_real // 20, 1, FEWEST_IN_A_LEAF))
    for _ in range(ROUNDS):
        guesses = _outputs(scores[:, :n_real], classifies)
        slopes = weights * (truth - guesses)
        curves = weights * (guesses * (1 - guesses) if classifies else np.ones_like(guesses))
        # With two classes, one slope is the other's negative.
        tallies = np.vstack([curves.mean(axis=0), slopes[:1] if len(truth) == 2 else slopes])
        problem = Problem(grid, tallies, Amounts(RIDGE), price=0.0, least_real=least)
        chosen = np.flatnonzero(random.random(n_real) < min(0.5, MOST_ROWS / n_real))
        tree = grown(Branch(Cell(problem, chosen)), LEAVES, DEPTH)
        leaves = np.empty(len(every), np.intp)
        for number, (_, rows) in enumerate(tree.reached(every)):
            leaves[rows] = number
        for score, slope, curve in zip(scores, slopes, curves, strict=True):
            pull, give = (np.bincount(leaves[:n_real], own, LEAVES) for own in (slope, curve))
            score += (rate * pull / (give + RIDGE)).take(leaves)
    return _outputs(scores, classifies).T


def _outputs(scores: Floats, classifies: bool) -> Floats:
    if not classifies:
        return scores
    odds = np.exp(scores - scores.max(axis=0))
    return odds / odds.sum(axis=0)
