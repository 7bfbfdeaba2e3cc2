"""Testing a model on labelled rows, or an algorithm on rows held out from it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.audit.options import DEFAULT_FOLDS, TrialOptions
from treegen.base.errors import DataError, OptionError
from treegen.base.options import names_in, share_out
from treegen.base.progress import track
from treegen.base.wording import columns, counted
from treegen.dataset import Dataset
from treegen.learners.fitting import fit_dataset, read_for_learning
from treegen.learners.options import FIT_OPTIONS, ForestOptions, GrowthOptions
from treegen.learners.preparation import plan
from treegen.measures.estimates import from_quality
from treegen.measures.fresh_rows import read_answered
from treegen.measures.quality import Quality, measure, quality_on
from treegen.model.model import Estimate, Model
from treegen.tables.options import LEARNING_ONLY, ReadOptions
from treegen.tables.sources import is_column

# An estimate that nobody asked for must be cheap. Above this many rows, one held-out share is
# about as precise as folds are on a small table.
MOST_ROWS_FOR_FOLDS = 2_000
QUICK_FOLDS, QUICK_HOLDOUT = 5, 0.25
_OWN = {"forest": names_in(ForestOptions), "id3": {"intervals"}}


class Comparison(dict[str, Quality]):
    """Each algorithm's quality on the same held-out rows."""

    def __repr__(self) -> str:
        first = next(iter(self.values()))
        rows = [[name, *quality.summary().values()] for name, quality in self.items()]
        return f"{first.heading}\n\n{columns([['Algorithm', *first.summary()], *rows])}"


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
    labelled = read_answered(model, data, reading, target)
    return quality_on(model, labelled)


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
        # In a comparison, one algorithm's own options are for it alone.
        foreign = {name for other in {*algorithms} - {algorithm} for name in _OWN.get(other, ())}
        own = {name: value for name, value in learning.items() if name not in foreign}
        trials[algorithm] = own | {"algorithm": algorithm}
        plan(dataset, trials[algorithm])  # refuse now what would fail after other work
    results = Comparison((name, _try_out(dataset, trial, trials[name])) for name in trials)
    return results[asked] if isinstance(asked, str) else results


def _try_out(dataset: Dataset, trial: TrialOptions, learning: dict[str, Any]) -> Quality:
    """Fit without each test part in turn, and score all the held-out predictions together."""
    seed = learning.get("seed", GrowthOptions.seed)
    if len(dataset) < (trial.folds or 2):
        cure = "Use fewer folds." if len(dataset) > 1 else "Give more rows."
        raise DataError(f"A table of {counted(len(dataset), 'row')} is too small to test. {cure}")
    if trial.holdout is not None:
        method = f"{trial.holdout * 100:g}% of rows held out"
        tests = [np.flatnonzero(dataset.held_out(trial.holdout, seed))]
    else:
        count = trial.folds or min(DEFAULT_FOLDS, len(dataset))
        method, folds = f"{count}-fold cross-validation", dataset.folds(count, seed)
        tests = [np.flatnonzero(folds == fold) for fold in range(count)]
    scored, leaves, fold_scores = [], [], []
    for rows in track(tests, f"Testing {learning['algorithm']}", len(tests)):
        training = np.ones(len(dataset), bool)
        training[rows] = False
        model, test = fit_dataset(dataset.take(training), **learning), dataset.take(rows)
        scored.append(model.score(test.recoded(model.features).values))
        leaves.append(model.n_leaves)
        fold_scores.append(next(iter(measure(test, *scored[-1][:2]).scores.values())))
    outputs = np.concatenate([part.outputs for part in scored])
    classes = [part.classes for part in scored if part.classes is not None]
    truth = replace(dataset, values=dataset.values[:, :0]).take(np.concatenate(tests))
    return replace(
        measure(truth, outputs, np.concatenate(classes) if classes else None),
        method=method,
        leaves=float(np.mean(leaves)),
        fold_scores=tuple(fold_scores),
        notes=dataset.notes,
    )
