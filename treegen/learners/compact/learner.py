"""`algorithm="compact"`."""

from dataclasses import replace

from treegen.dataset import Dataset
from treegen.learners.compact import teachers
from treegen.learners.compact.assembly import assembled
from treegen.learners.compact.choice import chosen_tree
from treegen.learners.compact.lesson import lesson_from
from treegen.learners.decisions import asked_decision, meeting_share
from treegen.learners.preparation import Plan
from treegen.learners.stand_ins import agreement
from treegen.learners.stand_ins.reading import Taught
from treegen.learners.steering.monotone import Slopes, made_monotone
from treegen.measures.operating_points import wanted_share
from treegen.model.model import Model
from treegen.words import captions

FEWEST_REAL_ROWS = 2  # in a leaf, whatever was asked


def fit_compact(model: Model, dataset: Dataset, settled: Plan) -> Model:
    growth, options = settled.growth, dict(model.provenance.options)
    options.pop("criterion", None)  # it has none to choose
    least = max(growth.min_samples_leaf or 0, FEWEST_REAL_ROWS)
    is_told = growth.class_weight is not None or settled.deciding.points
    if isinstance(dataset, Taught) and dataset.target.classes and not is_told:
        taught = teachers.teacher_decision(dataset)
        model = replace(
            model, decision=asked_decision(settled.deciding, model.target, None, taught)
        )
    lesson = lesson_from(dataset, model.decision, least, growth.seed, slopes=Slopes.of(model))
    best = chosen_tree(lesson, growth.max_leaves, growth.max_depth)
    if isinstance(dataset, Taught):
        theirs = teachers.teacher_says(dataset, dataset.teacher_values)
        tree = assembled(best, lesson, dataset, model.decision, theirs.outputs)
        model = replace(model, trees=(made_monotone(tree, model),))
        model = meeting_share(model, wanted_share(model))
        options["teacher"] = captions.describe(dataset.teacher)
        options |= agreement.measured(model.score(dataset.values), theirs, dataset.weights)
    else:
        tree = assembled(best, lesson, dataset, model.decision)
        model = replace(model, trees=(made_monotone(tree, model),))
    return replace(model, provenance=replace(model.provenance, options=options))
