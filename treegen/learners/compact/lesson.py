"""What the search learns from: a sample of real rows, made-up rows, and a teacher's labels."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from treegen.dataset import Dataset, Flags, Floats, Ints
from treegen.learners.compact import teachers
from treegen.learners.compact.blending import blends
from treegen.learners.compact.boosting import boosted
from treegen.learners.compact.cells import Cell, Problem
from treegen.learners.compact.columns import Column, searchable
from treegen.learners.compact.goals import Amounts, Classes, Goal
from treegen.learners.compact.grid import GAP, Grid
from treegen.learners.stand_ins.reading import Taught
from treegen.learners.steering.monotone import NO_SLOPES, Slopes
from treegen.learners.weighting import Tilt
from treegen.model.decision import Decision

MOST_ROWS = 30_000
FEWEST_MADE_UP, MOST_MADE_UP = 3_000, 10_000
MADE_UP_SHARE = 0.75  # of all the weight
# A column with more categories has too many subsets for noisy labels to choose among, unless it
# has this many rows for each.
FEW_CATEGORIES, ROWS_PER_CATEGORY = 12, 100
MOST_CLASSES = 64  # the search ignores any rarer ones
# A leaf must earn this many times a row's noise, and this share of a row's whole variance.
PRICE_IN_NOISE, PRICE_IN_VARIANCE = 1.5, 0.05


class Lesson(NamedTuple):
    taught: Cell  # all the rows, with the teacher's labels
    real: Cell  # the real rows alone, with their own
    columns: list[Column]  # those of the grid
    outputs: Floats  # the teacher's, for each row of the grid
    weights: Floats
    has_noise: bool  # in the real rows' labels; a given teacher's have none


def lesson_from(
    dataset: Dataset,
    decision: Decision,
    least_real: int,
    seed: int,
    most_rows: int = MOST_ROWS,
    slopes: Slopes = NO_SLOPES,
) -> Lesson:
    random = np.random.default_rng(seed)
    rows = _sample(dataset, most_rows, random)
    classifies = bool(rows.target.classes)
    real_weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    targets = _targets(rows)
    centre, spread = (0.0, 1.0) if classifies else _centre_and_spread(targets, real_weights)
    targets = (targets - centre) / spread

    table, columns = _table(rows, targets, seed)
    count = min(max(FEWEST_MADE_UP, len(rows)), MOST_MADE_UP)
    made = blends(table, {c.feature: _moves(rows, c.feature) for c in columns}, count, random)
    blended = [made.column(c.feature, own) for c, own in zip(columns, table.values.T, strict=True)]
    values = np.hstack([table.values.T, blended]).T

    if isinstance(rows, Taught):
        grid = Grid(values, table.features, len(rows), teachers.teacher_cuts(rows, columns))
        said = teachers.teacher_says(rows, teachers.blended_for_teacher(rows, columns, made))
        outputs = np.vstack([targets, (said.outputs - centre) / spread])
    else:
        forest = teachers.forest_for(table, seed)
        grid = Grid(values, table.features, len(rows), teachers.favourite_cuts(forest))
        outputs = forest.score(values).outputs
        if targets.shape[1] <= MOST_CLASSES:
            outputs = (outputs + boosted(grid, targets, real_weights, classifies, random)) / 2

    copied = real_weights[made.bases]
    made_weights = copied * (MADE_UP_SHARE * real_weights.sum() / copied.sum())
    weights = np.concatenate([(1 - MADE_UP_SHARE) * real_weights, made_weights])
    problem = Problem(
        grid,
        _tallies(outputs, weights, classifies, decision),
        Classes() if classifies else Amounts(),
        price=_price(targets, outputs[: len(rows)], real_weights),
        least_real=least_real,
        signatures=(targets * np.sqrt(np.arange(targets.shape[1]) + 1)).sum(axis=1),
    )
    if slopes.signs and targets.shape[1] <= MOST_CLASSES:
        signs = np.array([slopes.signs.get(column.feature, 0) for column in columns])
        tally = slopes.positive if classifies else 1
        problem = problem._replace(is_barred=partial(_goes_against, signs, problem.goal, tally))
    real = problem._replace(tallies=_tallies(targets, real_weights, classifies, decision))
    cells = Cell(problem, np.arange(len(values))), Cell(real, np.arange(len(rows)))
    return Lesson(*cells, columns, outputs, weights, not isinstance(rows, Taught))


def _goes_against(
    signs: Ints, goal: Goal, tally: int, columns: Ints, left: Floats, right: Floats
) -> Flags:
    rise = right[tally] / goal.weight(right) - left[tally] / goal.weight(left)
    return signs[columns, np.newaxis] * rise < -1e-9


def _sample(dataset: Dataset, most: int, random: np.random.Generator) -> Dataset:
    """About `most` rows at most, shuffled. Rare classes are drawn more often, and weigh less."""
    order = random.permutation(dataset.settled_order())
    if len(order) <= most:
        return dataset.take(order)
    weights = np.ones(len(order)) if dataset.weights is None else dataset.weights[order]
    chances = weights / weights.sum()
    if dataset.target.classes:
        answers = dataset.answers[order]
        totals = np.bincount(answers, weights)
        chances = 0.75 * chances + 0.25 * weights / totals[answers] / np.count_nonzero(totals)
    chances = np.minimum(most * chances, 1)
    drawn = random.random(len(order)) < chances
    weights = weights[drawn] / chances[drawn]
    return replace(dataset.take(order[drawn]), weights=weights / weights.mean())


def _table(rows: Dataset, targets: Floats, seed: int) -> tuple[Dataset, list[Column]]:
    """The columns that the search looks at. A given teacher's labels have no noise to fit."""
    telling = len(rows)
    if rows.target.classes:  # the commonest class tells no more than the others can match
        telling = min(telling, 2 * (telling - int(np.bincount(rows.answers).max())))
    few = min(max(telling // ROWS_PER_CATEGORY, FEW_CATEGORIES), GAP)
    table, columns = searchable(rows, targets, GAP if isinstance(rows, Taught) else few)
    useful = teachers.useful_columns(table, seed)
    features = tuple(table.features[place] for place in useful)
    table = replace(table, features=features, values=table.values[:, useful])
    return table, [columns[place] for place in useful]


def _targets(rows: Dataset) -> Floats:
    """What the tree should say of the real rows: a column for each class, or one of amounts."""
    if isinstance(rows, Taught):
        return teachers.teacher_says(rows, rows.teacher_values).outputs
    if rows.target.classes:
        return np.eye(len(rows.target.classes))[rows.answers]
    return rows.answers[:, np.newaxis]


def _centre_and_spread(amounts: Floats, weights: Floats) -> tuple[float, float]:
    centre = float(np.average(amounts[:, 0], weights=weights))
    return centre, float(np.average(np.abs(amounts[:, 0] - centre), weights=weights)) or 1.0


def _moves(rows: Dataset, feature: int) -> bool:
    """Whether a made-up value may lie between two real ones, for everyone who reads it."""
    kinds = {rows.features[feature].kind}
    if isinstance(rows, Taught):
        theirs = zip(rows.teacher.features, rows.teacher_columns, strict=True)
        kinds |= {own.kind for own, place in theirs if place == feature}
    return kinds == {"number"}


def _price(targets: Floats, outputs: Floats, weights: Floats) -> float:
    """What a leaf must earn. Noise is what the teacher's outputs leave unexplained."""
    noise, variance = (
        np.average(np.square(targets - guess).sum(axis=1), weights=weights)
        for guess in (outputs, np.average(targets, axis=0, weights=weights))
    )
    return float(PRICE_IN_NOISE * noise + PRICE_IN_VARIANCE * variance)


def _tallies(outputs: Floats, weights: Floats, classifies: bool, decision: Decision) -> Floats:
    """Classes are tilted, so that the heaviest in a leaf is the one that the decision picks."""
    if not classifies:
        return np.array([weights, weights * outputs[:, 0]])
    tallies = weights * outputs.T
    if (factors := Tilt.of(decision, tallies.sum(axis=1)).factors) is not None:
        tallies *= factors[:, np.newaxis]
    heaviest = np.argsort(-tallies.sum(axis=1), kind="stable")[:MOST_CLASSES]
    return np.ascontiguousarray(tallies[np.sort(heaviest)])
