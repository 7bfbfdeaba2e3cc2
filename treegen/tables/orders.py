"""Categories that have an order, by an option or by the type of a frame's column."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.base.errors import DataError, OptionError
from treegen.dataset import Dataset
from treegen.schema import Feature, Label
from treegen.tables.column import spelt, whole_if_possible
from treegen.tables.matching import Matcher
from treegen.tables.memory import declared_order
from treegen.tables.notes import quoted
from treegen.tables.table import Table


def with_orders(dataset: Dataset, table: Table) -> Dataset:
    """A listed category that no row has still takes its place, for the rows to come."""
    options = table.source.options
    asked = {table.require(name): listed for name, listed in (options.order or {}).items()}
    for place, feature in enumerate(dataset.features):
        if feature.ordered:
            continue
        if feature.name in asked:
            order = _checked(feature, [label_for(feature, own) for own in asked[feature.name]])
        elif listed := declared_order(table.columns[feature.name]):
            # Reading may have merged two spellings, or taken a level for missing.
            order = list(dict.fromkeys(label_for(feature, level) for level in listed))
        else:
            continue
        labels = tuple(label for label in order if label is not None)
        if set(labels) >= set(feature.categories):
            dataset = with_categories(dataset, place, labels, order=labels)
    return dataset


def label_for(feature: Feature, given: Any) -> Label | None:
    """The category that a value means, which may be a new one; None if it can be none."""
    text = spelt(given)
    if not feature.holds_text:
        try:
            return whole_if_possible(float(text)) if np.isfinite(float(text)) else None
        except ValueError:
            return None
    if text in feature.aliases:
        return feature.aliases[text]
    return Matcher(map(str, feature.categories)).find(text) or text.strip() or None


def _checked(feature: Feature, order: list[Label | None]) -> list[Label | None]:
    labels = [label for label in order if label is not None]
    if len(set(labels)) < len(labels):
        twice = spelt(max(labels, key=labels.count))
        raise OptionError(
            f"The order of {quoted(feature.name)} has {quoted(twice)} twice. Drop one."
        )
    if lacking := [category for category in feature.categories if category not in labels]:
        raise DataError(
            f"Column {quoted(feature.name)} has {quoted(spelt(lacking[0]))}, which its order "
            "lacks. Add it to the order, or read it as a gap with --missing."
        )
    return order


def with_categories(
    dataset: Dataset, place: int, more: Iterable[Label], order: Sequence[Label] = ()
) -> Dataset:
    """The same rows, with more categories known to one feature."""
    feature, values = dataset.features[place], dataset.values
    categories = tuple(sorted({*feature.categories, *more}))
    if categories != feature.categories:
        codes = np.array([*map(categories.index, feature.categories), np.nan])
        values = values.copy("K")
        values[:, place] = codes[np.nan_to_num(values[:, place], nan=-1).astype(int)]
    features = list(dataset.features)
    features[place] = replace(feature, categories=categories, order=tuple(order))
    return replace(dataset, features=tuple(features), values=values)
