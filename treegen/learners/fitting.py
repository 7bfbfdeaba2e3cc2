"""From a table to a model, and from a model to a pruned one."""

from dataclasses import replace
from typing import Any

from treegen.dataset import Dataset
from treegen.errors import DataError, OptionError, UnsupportedError
from treegen.learners.forest import features_per_split, learn_forest
from treegen.learners.grower import Grower
from treegen.learners.learner import (
    Judge,
    Sample,
    cross_validation,
    learn_tree,
    prune_tree,
    validation_judge,
)
from treegen.learners.options import FIT_OPTIONS, LEARNERS, PruneOptions
from treegen.learners.preparation import Plan, plan, prepare, settle
from treegen.learners.pruning.losses import with_rows_counted
from treegen.learners.weighting import weighted
from treegen.model.model import Model, Provenance, require_model
from treegen.model.tree import Tree
from treegen.options import names_in, share_out
from treegen.progress import note
from treegen.tables import read_dataset, read_labelled
from treegen.tables.options import ReadOptions


def fit(data: Any, target: Any, algorithm: str = "cart", **options: Any) -> Model:
    """Learn a model that predicts `target`, a column's name or an array, from `data`.

    `data` is a path, a pandas, Polars or Arrow frame, a dict of columns or a 2-D array.
    `algorithm` is "cart", "c45", "id3", "forest" or "rules". docs/learning.md lists the options
    for learning, and docs/tables.md those for reading.
    """
    dataset, learning = read_for_learning(data, target, options | {"algorithm": algorithm})
    for message in dataset.notes:
        note(message)
    return fit_dataset(dataset, **learning)


def read_for_learning(
    data: Any, target: Any, options: dict[str, Any]
) -> tuple[Dataset, dict[str, Any]]:
    """The table, and the options left for `fit_dataset`, with any validation table read alike."""
    reading, *_ = share_out(options, ReadOptions, *FIT_OPTIONS)
    dataset, read_by = read_dataset(data, target, reading), names_in(ReadOptions)
    learning = {name: value for name, value in options.items() if name not in read_by}
    if (validation := learning.get("validation")) is not None:
        weights = reading.weights if isinstance(reading.weights, str) else None
        alike = replace(reading, db=None, table=None, query=None, sample=None, weights=weights)
        every = range(len(dataset.features))
        rows = read_labelled(validation, dataset.features, every, dataset.target, alike)
        dataset = replace(dataset, notes=dataset.notes + rows.notes)
        learning["validation"] = replace(rows, notes=())
    return dataset, learning


def fit_dataset(dataset: Dataset, **options: Any) -> Model:
    settled = plan(dataset, options)
    growth, pruning = settled.growth, settled.pruning
    dataset = prepare(dataset, settled)
    provenance = Provenance(growth.algorithm, settled.record(), len(dataset), dataset.fingerprint())
    model = Model(dataset.features, dataset.target, (), provenance)
    if growth.algorithm == "rules":
        from treegen.learners.rule_lists import learn_rules
        from treegen.model.rule_list import chain

        rules = learn_rules(dataset, growth)
        return replace(model, trees=(chain(rules),), rules=rules)
    validation = _rows_for(model, pruning.validation, ReadOptions(), growth.class_weight)
    grower = _grower(dataset, settled)
    grown = 1 + pruning.cv_folds * (pruning.prune in ("cv", "ccp") and pruning.alpha is None)
    if growth.algorithm == "forest":

        def learn(sample: Sample, seed: int) -> Tree:
            return learn_tree(grower, pruning, sample, validation, seed, threaded=False).tree

        threaded = grower.expect(0.63 * grown * settled.forest.n_trees)
        return learn_forest(model, dataset, settled.forest, learn, growth.seed, threaded)
    sample, threaded = Sample.whole(dataset), grower.expect(grown)
    tree, score, subtrees = learn_tree(grower, pruning, sample, validation, growth.seed, threaded)
    provenance = replace(provenance, estimate=score, subtrees=subtrees)
    return replace(model, trees=(tree,), provenance=provenance)


def _grower(dataset: Dataset, settled: Plan) -> Grower:
    wanted = settled.forest.max_features if settled.growth.algorithm == "forest" else "all"
    return Grower(dataset, settled.learner, settled.growth, features_per_split(wanted, dataset))


def _rows_for(model: Model, data: Any, reading: ReadOptions, class_weight: Any) -> Dataset | None:
    """A table read by the model's types, and weighted as its training rows were."""
    if data is None and reading.db is None:
        return None
    needed = model.used if model.trees else range(len(model.features))
    rows = read_labelled(data, model.features, needed, model.target, reading)
    for message in rows.notes:
        note(message)
    if model.classes and (rows.answers < 0).any():
        raise DataError(
            f"The table to prune on has labels in {model.target.name!r} that the model does not "
            "know. Remove those rows, or train on them too."
        )
    return weighted(rows, class_weight)


def prune(model: Model, data: Any = None, **options: Any) -> Model:
    """A pruned copy of a tree or forest. The options are those of `fit` for pruning and reading.

    `data` is the table that rep counts errors on and that ebp raises subtrees with. Without
    `alpha`, cv and ccp cross-validate on it if it is the training table, and otherwise validate.
    """
    require_model(model)
    if model.rules is not None or (model.ensemble and model.ensemble.combine == "sum"):
        raise UnsupportedError("Only trees and forests can be pruned. Fit a smaller model instead.")
    reading, pruning = share_out(options, ReadOptions, PruneOptions)
    data = pruning.validation if data is None else data
    has_rows = data is not None or reading.db is not None
    pruning = settle(pruning, "ccp" if has_rows or not model.classes else "ebp", model.target)
    origin, shared_gaps = model.provenance, "c45" in _learners(model)
    rows = _rows_for(model, data, reading, origin.options.get("class_weight"))
    judged = pruning.prune in ("cv", "ccp") and pruning.alpha is None
    if rows is None and (judged or pruning.prune == "rep"):
        cure = "Give data, or alpha." if judged else "Give data that the model was not trained on."
        raise OptionError(f"prune {pruning.prune!r} needs rows to measure errors on. {cure}")
    retried = _cross_validation(model, rows, pruning) if judged and rows is not None else None
    judge = retried or (None if rows is None else validation_judge(rows))
    pruned = [
        prune_tree(tree, bool(model.classes), pruning, rows, judge, shared_gaps)
        for tree in model.trees
    ]
    alone = pruned[0] if model.ensemble is None else None
    provenance = replace(
        origin,
        options=origin.options | {"pruned_again": pruning.prune},
        estimate=alone.estimate if alone else None,
        subtrees=alone.subtrees if alone else (),
    )
    return replace(model, trees=tuple(learned.tree for learned in pruned), provenance=provenance)


def _learners(model: Model) -> tuple[str, Any]:
    return model.provenance.algorithm, model.provenance.options.get("learner")


def _cross_validation(model: Model, dataset: Dataset, pruning: PruneOptions) -> Judge | None:
    """If these are a single tree's own training rows, a judge that grows it again in folds."""
    origin, tree = model.provenance, model.trees[0]
    if (
        origin.algorithm not in LEARNERS
        or (with_rows_counted(tree, dataset).rows != tree.rows).any()
    ):
        return None
    options = {name: value for name, value in origin.options.items() if name != "pruned_again"}
    settled = plan(dataset, options | {"algorithm": origin.algorithm})
    grower = _grower(dataset, settled)
    return cross_validation(grower, pruning, Sample.whole(dataset), settled.growth.seed, True)
