"""Who labels the rows: a model that the user gave, or else a forest learned for the purpose."""

from dataclasses import replace

import numpy as np

from treegen.base.errors import DataError
from treegen.dataset import Dataset, Floats, Ints
from treegen.learners.compact.blending import Blends
from treegen.learners.compact.columns import Column
from treegen.learners.fitting import fit_dataset
from treegen.learners.stand_ins.reading import Taught
from treegen.model.decision import Decision
from treegen.model.model import Model, Scored
from treegen.schema import Label

TREES = 30
MOST_COLUMNS = 24  # that the search looks at
SCREENING_TREES = 20


def forest_for(table: Dataset, seed: int) -> Model:
    return _forest(table, TREES, int(np.clip(len(table) // 50, 1, 3)), seed)


def useful_columns(table: Dataset, seed: int) -> Ints:
    """Large leaves keep a forest from crediting the columns that merely offer many cuts."""
    if len(table.features) <= MOST_COLUMNS:
        return np.arange(len(table.features))
    shares = _forest(table, SCREENING_TREES, len(table) // 200 + 2, seed, 1 / 3).importances
    ranked = np.argsort([-shares[feature.name] for feature in table.features], kind="stable")
    return np.sort(ranked[:MOST_COLUMNS])


def _forest(table: Dataset, trees: int, least: int, seed: int, tried: float | None = None) -> Model:
    return fit_dataset(
        table,
        algorithm="forest",
        voting="average",
        n_trees=trees,
        min_samples_leaf=least,
        max_features=tried,
        seed=seed,
    )


def favourite_cuts(model: Model) -> list[Floats]:
    """For each feature, the cuts that most rows pass through in the model's trees, best first."""
    features = np.concatenate([tree.feature[tree.key_owner] for tree in model.trees])
    passing = np.concatenate([tree.weight[tree.key_owner] + 1 for tree in model.trees])
    keys, favourites = np.concatenate([tree.keys for tree in model.trees]), []
    for place, feature in enumerate(model.features):
        own = (features == place) & feature.ordered
        cuts, which = np.unique(keys[own], return_inverse=True)
        favourites.append(cuts[np.argsort(-np.bincount(which, passing[own]), kind="stable")])
    return favourites


def teacher_cuts(rows: Taught, columns: list[Column]) -> list[Floats]:
    """The given teacher's favourite cuts, for each column of the search."""
    cuts = dict(zip(rows.teacher_columns, favourite_cuts(rows.teacher), strict=True))
    return [cuts.get(column.feature, np.empty(0)) for column in columns]


def teacher_says(rows: Taught, values: Floats) -> Scored:
    """What the given teacher says of rows in its encoding, by the classes of the new tree."""
    scored = rows.teacher.score(values)
    if scored.classes is None:
        return scored
    places, outputs = _class_places(rows), np.zeros((len(values), len(rows.target.classes)))
    outputs[:, places] = scored.outputs
    return Scored(outputs, np.take(places, scored.classes), None)


def _class_places(rows: Taught) -> list[int]:
    """Where each of the teacher's classes stands among the table's."""
    places: dict[Label, int] = {str(label): at for at, label in enumerate(rows.target.classes)}
    places |= {label: at for at, label in enumerate(rows.target.classes)}
    for label in rows.teacher.classes:
        if label not in places and str(label) not in places:
            raise DataError(
                f"The teacher predicts {label!r}, which is not a label in {rows.target.name!r}. "
                "Give a table with each of the teacher's classes, spelt as the teacher has them. "
                "If it was imported without its labels, import it again with --classes."
            )
    return [places[label if label in places else str(label)] for label in rows.teacher.classes]


def teacher_decision(rows: Taught) -> Decision:
    """The given teacher's way of choosing a label, by the classes of the new tree."""
    decision, places = rows.teacher.decision, _class_places(rows)
    if decision.positive is not None:
        decision = replace(decision, positive=places[decision.positive])
    if decision.costs:
        costs = np.ones(len(rows.target.classes))
        costs[places] = decision.costs
        decision = replace(decision, costs=tuple(costs.tolist()))
    return decision


def blended_for_teacher(rows: Taught, columns: list[Column], made: Blends) -> Floats:
    """The made-up rows in the teacher's encoding. What the new tree cannot see stays as it is."""
    values = rows.teacher_values[made.bases]
    searched = {column.feature for column in columns}
    for place, feature in enumerate(rows.teacher_columns):
        if feature in searched:
            values[:, place] = made.column(feature, rows.teacher_values[:, place])
    return values
