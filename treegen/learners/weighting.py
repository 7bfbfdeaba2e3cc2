"""Row weights and class weights, on the scale of rows."""

from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from treegen.base.errors import OptionError, suggest
from treegen.dataset import Dataset, Floats
from treegen.schema import Target

MOST_COUNTED = 2.0**53  # above this every double is whole, so being whole says nothing
LIGHTEST = 1e-100  # as a share of the heaviest, so that no product of weights rounds to zero


@dataclass(frozen=True, eq=False)
class _ClassWeighted(Dataset):
    factors: Floats = field(kw_only=True)


def weighted(dataset: Dataset, class_weight: str | dict[Any, float] | None) -> Dataset:
    """Pruners and C4.5 read weight as a number of rows. So row weights that are not counts get a
    mean of 1, and class weights leave the total as it was."""
    weights = dataset.weights
    if weights is not None and ((weights % 1).any() or weights.max() > MOST_COUNTED):
        weights = _relative(weights)
        dataset = replace(dataset, weights=weights / weights.mean())
    if class_weight is None:
        return dataset
    totals = dataset.class_weights()
    if isinstance(class_weight, dict):
        factors = np.ones(len(totals))
        for label, factor in class_weight.items():
            factors[_place_of(label, dataset.target)] = factor
    else:
        factors = 1 / np.where(totals > 0, totals, 1)
    factors = _relative(factors)
    factors *= totals.sum() / (factors * totals).sum()
    own = 1.0 if dataset.weights is None else dataset.weights
    parts = {part.name: getattr(dataset, part.name) for part in fields(Dataset)}
    return _ClassWeighted(**parts | {"weights": own * factors[dataset.answers]}, factors=factors)


def class_factors(dataset: Dataset) -> Floats | None:
    """What `weighted` multiplied each class by. A reported accuracy must undo that."""
    return dataset.factors if isinstance(dataset, _ClassWeighted) else None


def _relative(weights: Floats) -> Floats:
    return np.maximum(weights / weights.max(), LIGHTEST)


def _place_of(label: Any, target: Target) -> int:
    if label in target.classes:
        return target.classes.index(label)
    # The command line and the model file give every label as text.
    spelt = [str(known) for known in target.classes]
    wanted = str(label).title() if isinstance(target.classes[0], bool) else str(label)
    if wanted not in spelt:
        raise OptionError(f"class_weight names no class: {label!r}. {suggest(label, spelt)}")
    return spelt.index(wanted)
