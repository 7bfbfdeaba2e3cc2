"""What happens to a dataset and the options before anything grows."""

from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from treegen.dataset import Dataset
from treegen.errors import DataError, OptionError
from treegen.learners.options import FIT_OPTIONS, ForestOptions, GrowthOptions, PruneOptions
from treegen.learners.weighting import weighted
from treegen.options import share_out
from treegen.schema import Feature, Target

FEW_VALUES = 10
FEWEST_TO_VALIDATE = 20  # with fewer rows, cross-validation is a coin toss
LARGEST_NUMBER = 1e100  # squared errors, and their squares, must stay finite
_CRITERION = {"cart": "gini", "c45": "gain_ratio", "id3": "entropy"}
_PRUNER = {"cart": "cv", "c45": "ebp"}
# The pruners that each option is for. Giving one without `prune` picks the first.
_SERVES = {
    "alpha": ("ccp", "cv"),
    "validation": ("rep", "ccp", "cv"),
    "validation_share": ("rep",),
    "entropy_threshold": ("entropy",),
    "confidence": ("ebp",),
    "cv_folds": ("cv", "ccp"),
}


class Plan(NamedTuple):
    """The options of a fit, with every default filled in."""

    learner: str
    growth: GrowthOptions
    pruning: PruneOptions
    forest: ForestOptions

    def record(self) -> dict[str, Any]:
        """What differs from the defaults, as JSON values that would repeat the fit."""
        given = _changed(self.growth) | _changed(self.pruning) | _changed(self.forest)
        given |= {"seed": self.growth.seed}
        if isinstance(given.get("class_weight"), dict):
            given["class_weight"] = {str(k): v for k, v in given["class_weight"].items()}
        return {name: given[name] for name in given if name not in ("algorithm", "validation")}


def plan(dataset: Dataset, keywords: dict[str, Any]) -> Plan:
    growth, pruning, forest = share_out(keywords, *FIT_OPTIONS)
    algorithm, target = growth.algorithm, dataset.target
    if algorithm != "forest" and (needless := _changed(forest)):
        raise OptionError(f"{next(iter(needless))} is for forests. Set algorithm to 'forest'.")
    learner = {"forest": forest.learner, "rules": "cart"}.get(algorithm, algorithm)
    criterion = growth.criterion or (_CRITERION[learner] if target.classes else "squared_error")
    if not target.classes:
        for name, value, allowed in (
            ("algorithm", algorithm if algorithm == "rules" else learner, "cart"),
            ("criterion", criterion, "squared_error"),
            ("class_weight", growth.class_weight, None),
            ("min_entropy", growth.min_entropy, 0),
        ):
            if value != allowed:
                raise _needs_classes(name, value, target)
    elif criterion == "squared_error":
        raise OptionError(
            f"squared_error is for regression, and {target.name!r} was read as classes. "
            "Set task to 'regression', or choose another criterion."
        )
    tiny = algorithm == "cart" and len(dataset) < FEWEST_TO_VALIDATE
    pruning = settle(pruning, "none" if tiny else _PRUNER.get(algorithm, "none"), target)
    if algorithm == "rules" and pruning.prune != "none":
        raise OptionError("A rule list is never pruned. To shorten it, set max_leaves.")
    usual = 2 if learner == "c45" else 3 if pruning.prune == "cv" else 1
    growth = replace(growth, criterion=criterion, min_samples_leaf=growth.min_samples_leaf or usual)
    return Plan(learner, growth, pruning, forest)


def settle(options: PruneOptions, default: str, target: Target) -> PruneOptions:
    """Fill in the pruner, and refuse an option that it would ignore."""
    given = [name for name in _SERVES if name in _changed(options)]
    method = options.prune or (_SERVES[given[0]][0] if given else default)
    for name in given:
        if method not in _SERVES[name]:
            raise OptionError(
                f"{name} has no effect when prune is {method!r}. "
                f"Set prune to {_SERVES[name][0]!r}, or leave {name} out."
            )
    if not target.classes and method in ("ebp", "pep", "mep", "entropy"):
        raise _needs_classes("prune", method, target)
    return replace(options, prune=method)


def _needs_classes(name: str, value: Any, target: Target) -> OptionError:
    return OptionError(
        f"{name} {value!r} needs classes, and {target.name!r} was read as a number to predict. "
        f"Leave {name} out, or set task to 'classification'."
    )


def _changed(options: Any) -> dict[str, Any]:
    values = ((part, getattr(options, part.name)) for part in fields(options))
    return {
        part.name: value
        for part, value in values
        if (value is not None if part.default is None else value != part.default)
    }


def prepare(dataset: Dataset, plan: Plan) -> Dataset:
    """The dataset as the learner takes it."""
    if not dataset.target.classes and np.abs(dataset.answers).max() > LARGEST_NUMBER:
        raise DataError(
            f"{dataset.target.name!r} holds numbers beyond {LARGEST_NUMBER:g}. Scale them down."
        )
    dataset = weighted(dataset, plan.growth.class_weight)
    return with_few_values_as_categories(dataset) if plan.learner == "id3" else dataset


def with_few_values_as_categories(dataset: Dataset) -> Dataset:
    """For ID3: a numeric column with a few whole values, which repeat, counts as categories."""
    features = list(dataset.features)
    for place, feature in enumerate(features):
        column = dataset.values[:, place]
        if feature.kind == "number" and len(np.unique(column[:200])) <= FEW_VALUES + 1:
            values = np.unique(column[~np.isnan(column)])
            whole = (values == np.floor(values)).all() and np.abs(values).max(initial=0) < 2**53
            if whole and 0 < len(values) <= min(FEW_VALUES, len(column) / 2):
                categories = tuple(values.astype(np.int64).tolist())
                features[place] = Feature(feature.name, "category", categories, feature.n_missing)
    return dataset.recoded(tuple(features))
