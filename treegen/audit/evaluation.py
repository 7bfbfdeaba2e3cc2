"""Testing a model on labelled rows, or an algorithm on rows held out from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.algorithms import ALGORITHMS
from treegen.audit.options import DEFAULT_FOLDS, TrialOptions
from treegen.base.errors import DataError, OptionError
from treegen.base.options import names_in, share_out
from treegen.base.progress import track
from treegen.base.wording import columns, counted
from treegen.dataset import Dataset, Ints
from treegen.learners.fitting import fit_dataset, read_for_learning
from treegen.learners.options import FIT_OPTIONS, GrowthOptions
from treegen.learners.preparation import plan
from treegen.measures.estimates import from_quality
from treegen.measures.findings import findings
from treegen.measures.fresh_rows import read_answered
from treegen.measures.quality import Quality, measure, quality_on
from treegen.model.model import Model
from treegen.model.parts import Estimate
from treegen.tables.options import LEARNING_ONLY, ReadOptions
from treegen.tables.sources import is_column

# An estimate that nobody asked for must be cheap. Above this many rows, one held-out share is
# about as precise as folds are on a small table.
MOST_ROWS_FOR_FOLDS = 2_000
QUICK_FOLDS, QUICK_HOLDOUT = 5, 0.25


class Comparison(dict[str, Quality]):
    """Each algorithm's quality on the same held-out rows."""

    @property
    def first(self) -> Quality:
        return next(iter(self.values()))

    def __repr__(self) -> str:
        header = ["Algorithm", *self.first.summary()]
        rows = [[name, *quality.summary().values()] for name, quality in self.items()]
        remarks = [self.first.baseline_sentence]
        for finding in dict.fromkeys(f for quality in self.values() for f in quality.findings):
            names = [name for name, quality in self.items() if finding in quality.findings]
            remarks.append(f"Warning ({', '.join(names)}): {finding}")
        return "\n\n".join([self.first.heading, columns([header, *rows]), "\n".join(remarks)])


def evaluate(
    subject: Any, /, data: Any = None, target: Any = None, **options: Any
) -> Quality | Comparison:
    """Measure a model, or what an algorithm learns from a table.

    `evaluate(model, data)` tests a model on labelled rows; give `target` if the answers are not
    in the column that the model is named for. `evaluate(table, target)` cross-validates, taking
    `folds` or `holdout` and the options of `fit`. A list as `algorithm` gives a `Comparison`.
    """
    if isinstance(subject, Model):
        return _evaluate_model(subject, data, target, options)
    if data is not None and target is not None:
        raise OptionError("Give a model and data, or a table and its target.")
    return _evaluate_learning(subject, data if target is None else target, options)


def held_out_estimate(model: Model, dataset: Dataset, **learning: Any) -> Estimate | None:
    """How `model`, fitted to `dataset` with these options, does on new rows; None for one row."""
    if model.provenance.estimate is not None or len(dataset) < 2:
        return model.provenance.estimate
    trial = TrialOptions(holdout=QUICK_HOLDOUT)
    if len(dataset) <= MOST_ROWS_FOR_FOLDS:
        trial = TrialOptions(folds=min(QUICK_FOLDS, len(dataset)))
    quality = _try_out(dataset, trial, {"algorithm": model.provenance.algorithm} | learning)
    return from_quality(quality)


def _evaluate_model(model: Model, data: Any, target: Any, options: dict[str, Any]) -> Quality:
    *_, reading = share_out(options, TrialOptions, *FIT_OPTIONS, ReadOptions)
    if idle := sorted(options.keys() - (names_in(ReadOptions) - set(LEARNING_ONLY))):
        raise OptionError(
            f"{idle[0]} is for learning, and a saved model is tested as it is. "
            "Leave it out, or give a table and its target instead of the model."
        )
    if data is None and reading.db is None:
        raise OptionError("There are no rows to test the model on. Give a labelled table.")
    quality = quality_on(model, read_answered(model, data, reading, target))
    return _with_findings(quality, [model])


def _with_findings(quality: Quality, models: list[Model]) -> Quality:
    """The quality, with the findings that hold for all the models that it measures."""
    first, *others = (findings(model, from_quality(quality)) for model in models)
    shared = [finding for finding in first if all(finding in found for found in others)]
    return replace(quality, findings=tuple(map(str, shared)))


def _evaluate_learning(data: Any, target: Any, options: dict[str, Any]) -> Quality | Comparison:
    asked: str | Sequence[str] = options.pop("algorithm", GrowthOptions.algorithm)
    algorithms = list(asked) if is_column(asked) else [str(asked)]
    for algorithm in algorithms or [""]:
        GrowthOptions(algorithm)  # a misspelt name is refused before any work is done
    trial, *_ = share_out(options, TrialOptions, ReadOptions, *FIT_OPTIONS)
    if target is None and not isinstance(data, Dataset):
        raise OptionError("No target is given. Name the column to predict.")
    rest = {name: options[name] for name in options.keys() - names_in(TrialOptions)}
    dataset, learning = read_for_learning(data, target, rest)
    trials = {}
    for algorithm in algorithms:
        foreign = _options_of_others(algorithm, algorithms)
        own = {name: value for name, value in learning.items() if name not in foreign}
        trials[algorithm] = own | {"algorithm": algorithm}
        plan(dataset, trials[algorithm])  # refuse now what would fail after other work
    results = Comparison((name, _try_out(dataset, trial, trials[name])) for name in trials)
    return results[asked] if isinstance(asked, str) else results


def _options_of_others(algorithm: str, compared: list[str]) -> set[str]:
    """In a comparison, an option that only some algorithms take is for them alone."""
    others = [ALGORITHMS[name] for name in compared if name != algorithm]
    if not others:
        return set()
    theirs = {option for other in others for option in other.own_options}
    return theirs | set(ALGORITHMS[algorithm].idle_options)


def _test_parts(dataset: Dataset, trial: TrialOptions, seed: int) -> tuple[str, list[Ints]]:
    """The method in words, and the rows of each part that it holds out."""
    if len(dataset) < (trial.folds or 2):
        cure = "Use fewer folds." if len(dataset) > 1 else "Give more rows."
        raise DataError(f"A table of {counted(len(dataset), 'row')} is too small to test. {cure}")
    if trial.holdout is not None:
        held = np.flatnonzero(dataset.held_out(trial.holdout, seed))
        return f"{trial.holdout * 100:g}% of rows held out", [held]
    count = trial.folds or min(DEFAULT_FOLDS, len(dataset))
    folds = dataset.folds(count, seed)
    return f"{count}-fold cross-validation", [np.flatnonzero(folds == n) for n in range(count)]


def _try_out(dataset: Dataset, trial: TrialOptions, learning: dict[str, Any]) -> Quality:
    """Fit without each test part in turn, and score all the held-out predictions together."""
    method, tests = _test_parts(dataset, trial, learning.get("seed", GrowthOptions.seed))
    models: list[Model] = []
    outputs, classes, leaves, fold_scores = [], [], [], []
    for rows in track(tests, f"Testing {learning['algorithm']}", len(tests)):
        training = np.ones(len(dataset), bool)
        training[rows] = False
        model, test = fit_dataset(dataset.take(training), **learning), dataset.take(rows)
        scored = model.score(test.recoded(model.features).values)
        outputs.append(scored.outputs)
        if scored.classes is not None:
            classes.append(scored.classes)
        leaves.append(model.n_leaves)
        fold_scores.append(measure(test, scored.outputs, scored.classes).main_score)
        models = [model] if model.ensemble else [*models, model]  # forests are too large to keep
    truth = replace(dataset, values=dataset.values[:, :0]).take(np.concatenate(tests))
    predicted = np.concatenate(classes) if classes else None
    folds = np.repeat(np.arange(len(tests)), [len(rows) for rows in tests])
    if learning.get("teacher") is not None:
        method += ", but the teacher may have seen them"
    quality = replace(
        measure(truth, np.concatenate(outputs), predicted, folds),
        method=method,
        leaves=float(np.mean(leaves)),
        fold_scores=tuple(fold_scores),
        notes=dataset.notes,
    )
    return _with_findings(quality, models)
