"""Whether one column gives the target away."""

from dataclasses import replace

import numpy as np

from treegen.dataset import Dataset, Floats, Ints
from treegen.model.model import Model
from treegen.model.tree import LEAF

MOST_ROWS = 5_000
# In fewer rows, or with fewer outside the commonest answer, a column can match by coincidence.
FEWEST_ROWS, FEWEST_UNUSUAL = 12, 4
FEWEST_AMOUNTS = 50
# The share of the target's variation that a column may leave unexplained and still nearly decide
# it. For two even classes, 0.1 is a column that is wrong in about one row of 40.
LEFT_OF_CLASSES, LEFT_OF_AMOUNTS = 0.1, 0.02
# Misses added to those counted, so that a small, easy table such as iris is not suspected.
BENEFIT_OF_DOUBT = 8
FEW_VALUES = 20


def with_leak_noted(model: Model, dataset: Dataset) -> Model:
    """The model, whose provenance now names any column that all but decides these answers."""
    if len(dataset) < FEWEST_ROWS:
        return model
    # Shuffled, or in a table sorted by its target every row would agree with the next.
    drawn = np.random.default_rng(0).choice(len(dataset), min(len(dataset), MOST_ROWS), False)
    answers = dataset.answers[drawn]
    for place in _asked_first(model):
        column = dataset.values[drawn, place]
        copies = _is_copy(column, answers, bool(model.classes))
        if copies or _nearly_decides(dataset, drawn, place):
            name = model.features[place].name
            origin = replace(model.provenance, leak=name, leak_is_copy=copies)
            return replace(model, provenance=origin)
    return model


def _asked_first(model: Model) -> list[int]:
    """A learner that is offered a deciding column starts with it, so no other need be tried."""
    if model.rules is not None:
        return [condition.feature for condition in model.rules[0].conditions]
    estimate = model.provenance.estimate
    if model.ensemble and estimate and max(estimate.auc or 0, estimate.r2 or 0) < 0.9:
        return []  # a forest starts with many columns, and a leak would have made it better
    return sorted({int(tree.feature[0]) for tree in model.trees} - {LEAF})


def _is_copy(column: Floats, answers: Floats | Ints, classifies: bool) -> bool:
    """Whether the column is the target under other names, or in another unit."""
    if not classifies:
        with np.errstate(all="ignore"):  # gaps and constants give NaN, which is no copy
            return bool(abs(np.corrcoef(column, answers)[0, 1]) > 1 - 1e-6)
    sizes = np.bincount(answers)
    n_classes = np.count_nonzero(sizes)
    if len(answers) - sizes.max() < FEWEST_UNUSUAL or len(answers) < 2 * n_classes:
        return False
    values, codes = np.unique(column, return_inverse=True)
    return len(values) == n_classes == len(np.unique(codes * len(sizes) + answers))


def _nearly_decides(dataset: Dataset, rows: Ints, place: int) -> bool:
    if len(dataset.features) == 1 or not _neighbours_agree(dataset, rows, place):
        return False
    if len(np.unique(dataset.values[rows, place])) <= FEW_VALUES:
        return True
    # Among many values, the neighbour of a repeated row is its own repeat, which proves nothing.
    _, firsts = np.unique(dataset.take(rows).values.view(np.uint64), axis=0, return_index=True)
    return _neighbours_agree(dataset, rows[np.sort(firsts)], place)


def _neighbours_agree(dataset: Dataset, rows: Ints, place: int) -> bool:
    """Whether rows that are next in a column's order differ far less than any two rows do."""
    rows = rows[np.argsort(dataset.values[rows, place], kind="stable")]
    answers, neighbours = dataset.answers[rows], _neighbours(dataset.values[rows, place])
    if dataset.target.classes:
        misses = np.count_nonzero(answers != answers[neighbours])
        by_chance = len(rows) - np.square(np.bincount(answers)).sum() / len(rows)
        return bool(misses + BENEFIT_OF_DOUBT <= LEFT_OF_CLASSES * by_chance)
    ranks = np.searchsorted(np.sort(answers), answers)  # so that no outlier settles it
    left = np.square(ranks - ranks[neighbours]).mean() / 2
    return len(rows) >= FEWEST_AMOUNTS and bool(left < LEFT_OF_AMOUNTS * ranks.var())


def _neighbours(ordered: Floats) -> Ints:
    """For each of some sorted values, the place of the next, or of the last if that is equal."""
    places = np.arange(len(ordered))
    looks_back = np.append(False, ordered[1:] == ordered[:-1])
    looks_back[-1] = True
    return np.where(looks_back, places - 1, places + 1)
