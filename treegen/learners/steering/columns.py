"""The columns that the options name, checked against a table."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from treegen.base.errors import OptionError, suggest
from treegen.dataset import Dataset
from treegen.learners.steering.options import SteerOptions
from treegen.schema import Feature
from treegen.tables.matching import Matcher, fold_name


def settled_steering(asked: SteerOptions, dataset: Dataset, positive: Any) -> SteerOptions:
    """The options with each column under its name in the dataset."""
    signs, steps = {}, {}
    for name, sign in (asked.monotone or {}).items():
        feature = _feature("monotone", name, dataset.features)
        if not (feature.ordered or feature.order):
            raise OptionError(
                f"monotone names {feature.name!r}, whose categories have no order. "
                "Give one with order, or leave the column out."
            )
        signs[feature.name] = sign
    for name, step in (asked.round_cuts or {}).items():
        feature = _feature("round_cuts", name, dataset.features)
        if feature.kind != "number":
            raise OptionError(
                f"round_cuts is for numbers, and {feature.name!r} was read as a {feature.kind}. "
                "Leave the column out."
            )
        steps[feature.name] = step
    if signs and dataset.target.classes and positive is None:
        raise OptionError(
            "monotone needs positive, the class whose probability it is about. "
            + suggest("", map(str, dataset.target.classes))
        )
    return replace(asked, monotone=signs, round_cuts=steps)


def _feature(option: str, name: str, features: Sequence[Feature]) -> Feature:
    by_name = {feature.name: feature for feature in features}
    found = Matcher(by_name, fold_name).find(name)
    if found is None:
        raise OptionError(
            f"{option} names {name!r}, which is not a column to learn from. "
            + suggest(name, by_name)
        )
    return by_name[found]
