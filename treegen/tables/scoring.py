"""A table read as the model's training read its own, never guessed again."""

import contextlib
import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np

from treegen.base.errors import DataError
from treegen.base.progress import note, warn
from treegen.base.wording import counted
from treegen.dataset import Dataset, Floats
from treegen.reading import GAP_MARKS, PLAIN
from treegen.schema import UNSEEN, Feature, Label, Target
from treegen.tables.cells.categories import tidy
from treegen.tables.cells.matching import Matcher
from treegen.tables.column import Numbers, spelt
from treegen.tables.conversion import as_ordered
from treegen.tables.labels import amounts, attach, sampled, weigh, without
from treegen.tables.marks import present_values
from treegen.tables.notes import listed, quoted
from treegen.tables.options import DEFAULTS, ReadOptions
from treegen.tables.sources import is_column, open_source
from treegen.tables.table import Source, Table
from treegen.tables.training import as_doubles, store
from treegen.tables.unseen import strangers

EXAMPLES = 3
_SCALARS = {str, int, float}


def encode(
    data: Any, features: Sequence[Feature], used: Collection[int], options: ReadOptions = DEFAULTS
) -> Floats:
    """Rows by all the features. Only those in `used` need be there, and the rest may come as NaN.

    What was tidied in a file is noted, and a column with many unseen values is warned of.
    """
    if isinstance(data, Dataset):
        return data.recoded(tuple(features)).values
    array = data.to_numpy() if _is_frame_of_doubles(data, features) else data
    if type(array) is np.ndarray and _passes_through(array, features, options):
        return as_doubles(array)
    if type(data) is dict and options is DEFAULTS and (row := _plain_row(data, features, used)):
        return np.array([row])
    table = sampled(open_source(data, source_for(features, used, options)))
    values = encode_table(table, features, used)
    if table.source.is_file:
        for sentence in table.source.notes:
            note(sentence)
    for doubt in doubts_about(table, values, features, used):
        warn(doubt)
    return values


def doubts_about(
    table: Table, values: Floats, features: Sequence[Feature], used: Collection[int]
) -> list[str]:
    """Signs that a table which was read without error is not what the model expects."""
    unseen = strangers(values, features, sorted(used), table.source.strangers)
    return [*table.source.doubts, *map(str, unseen)]


def read_labelled(
    data: Any,
    features: Sequence[Feature],
    used: Collection[int],
    target: Target,
    options: ReadOptions = DEFAULTS,
    answers: Any = None,
) -> Dataset:
    """Rows with their true answers, where a label that the model lacks is -1.

    `answers` names their column, or gives them, if the table has none named after the target.
    """
    if isinstance(data, Dataset):
        return data.recoded(tuple(features))
    table = open_source(data, source_for(features, used, options, target))
    table, name = attach(table, target.name if answers is None else answers, "target")
    weights_name = None
    if options.weights is not None:
        table, weights_name = attach(table, options.weights, "weights")
    _read_as(table, {name: target.feature})
    if target.classes:
        truth = _places(table, name, target.feature, target.classes, "Labels that the model lacks")
    else:
        truth = amounts(as_ordered(table, name, "number"), table, name)
    labelled = sampled(without(table, np.isnan(truth), "without a label"))
    table, weights = weigh(labelled, weights_name)
    truth = truth if table.kept is None else truth[table.kept]
    values = encode_table(table, features, used, spare=True)
    truth = truth.astype(np.int32) if target.classes else truth
    return Dataset(tuple(features), target, values, truth, weights, tuple(table.source.notes))


def encode_table(
    table: Table, features: Sequence[Feature], used: Collection[int], spare: bool = False
) -> Floats:
    """With `spare`, features that are not used are read too, where they can be."""
    array = table.array
    if array is not None and _passes_through(array, features, table.source.options):
        return as_doubles(array if table.kept is None else array[table.kept])
    values = np.empty((len(table), len(features)), order="F")
    if not table.columns and not table.length:
        return values
    needed = set(used)
    names = column_names(table, features, needed)
    _read_as(table, {name: it for name, it in zip(names, features, strict=True) if name})
    for place, name in enumerate(names):
        if name is not None and place in needed:
            _encode_into(values[:, place], table, name, features[place])
            continue
        values[:, place] = np.nan
        if name is not None and spare:
            with contextlib.suppress(DataError):
                _encode_into(values[:, place], table, name, features[place])
    return values


def _read_as(table: Table, features: Mapping[str, Feature]) -> None:
    """Have each of these columns read as its feature was in training."""
    source = table.source
    for name, feature in features.items():
        if source.readings.get(name) != feature.reading:  # what it showed was for another model
            for shown in (source.readings, source.decimal_marks, source.date_orders, source.units):
                shown.pop(name, None)
        if feature.reading is not None:
            source.readings[name] = feature.reading


def source_for(
    features: Sequence[Feature],
    used: Collection[int],
    options: ReadOptions,
    target: Target | None = None,
) -> Source:
    """A source that knows which columns to look for, and which of them hold text."""
    answers = [] if target is None else [target.feature]
    wanted = [feature.name for feature in (*answers, *(features[place] for place in used))]
    textual = [feature.name for feature in (*features, *answers) if feature.holds_text]
    return Source(options, wanted=wanted, textual=textual, features=features)


def _plain_row(
    data: dict[Any, Any], features: Sequence[Feature], used: Collection[int]
) -> list[float] | None:
    """The quick way for one row of floats, integers and text. Anything else takes the long way."""
    row = [math.nan] * len(features)
    for place in used:
        feature = features[place]
        value = data.get(feature.name, ())
        if isinstance(value, int | float) and _takes_any_number(feature) and not abs(value) > 1e308:
            row[place] = value + 0.0
        elif type(value) is str and value and feature.holds_text:
            row[place] = float(_place(value, feature.categories))
            if row[place] == UNSEEN:
                return None
        elif value is not None:
            return None
    plain = used and all(type(value) in _SCALARS or not is_column(value) for value in data.values())
    return row if plain else None


def _takes_any_number(feature: Feature) -> bool:
    reading = feature.reading or PLAIN
    return feature.kind == "number" and not (reading.missing_values or reading.largest_fraction)


def _place(text: str, known: Sequence[Any]) -> int:
    at = bisect_left(known, text)
    return at if at < len(known) and known[at] == text else UNSEEN


def _is_frame_of_doubles(data: Any, features: Sequence[Feature]) -> bool:
    """Whether this is a pandas frame of just these features, which it often holds as one array."""
    return (
        hasattr(data, "iloc")
        and list(getattr(data, "columns", ())) == [feature.name for feature in features]
        and all(dtype == np.float64 for dtype in data.dtypes)
    )


def _passes_through(array: Any, features: Sequence[Feature], options: ReadOptions) -> bool:
    return (
        array.dtype.kind in "fiub"
        and array.shape[1:] == (len(features),)
        and not (options.missing or options.sample)
        and all(map(_takes_any_number, features))
    )


def column_names(table: Table, features: Sequence[Feature], needed: set[int]) -> list[str | None]:
    """The column that holds each feature."""
    own = [feature.name for feature in features]
    if table.array is not None:
        return _by_position(table, own)
    if all(name == f"x{at}" for at, name in enumerate(own)):
        numbered: list[str | None] = [str(at) for at in range(len(own))]
        if list(table.columns) == numbered:  # a frame made from an array
            return numbered
    names = [table.find(name) for name in own]
    claims: dict[str | None, list[str]] = {}
    for feature, name in zip(own, names, strict=True):
        claims.setdefault(name, []).append(feature)
    for place, (feature, name) in enumerate(zip(own, names, strict=True)):
        if name != feature and len(claims[name]) > 1:  # it could as well be another's column
            names[place] = name = None
        if name not in (None, feature) and place in needed:
            table.source.notes.name("Matched columns", f"{quoted(name)} as {quoted(feature)}")
    if lacking := [own[place] for place in sorted(needed) if names[place] is None]:
        near = get_close_matches(lacking[0], table.columns.keys() - set(names), n=1)
        add = f"Add {'it' if len(lacking) == 1 else 'them'}, even if empty"
        cure = f"Rename {quoted(near[0])} if that is the one" if near else add
        raise DataError(
            f"The model needs {'column' if len(lacking) == 1 else 'columns'} "
            f"{listed(map(quoted, lacking))}, which {table.source.name} lacks. {cure}."
        )
    return names


def _by_position(table: Table, own: list[str]) -> list[str | None]:
    assert table.array is not None
    width = table.array.shape[1]
    names: list[str | None] = [f"x{place}" for place in range(width)]
    if width == len(own):
        return names
    # Learning may have left out some columns of an array like this one.
    if set(own) < set(names) and (own != names[: len(own)] or table.array.dtype.kind not in "fiub"):
        return list(own)
    raise DataError(
        f"The array has {counted(width, 'column')}, but the model has "
        f"{counted(len(own), 'feature')}. Give one column for each, in the model's order."
    )


def _encode_into(held: Floats, table: Table, name: str, feature: Feature) -> None:
    if feature.ordered:
        values = as_ordered(table, name, feature.kind).values
    else:
        values = _places(table, name, feature, feature.categories, "Values that training never saw")
    store(held, values, values != values)


def _places(
    table: Table, name: str, feature: Feature, known: Sequence[Label], heading: str
) -> Floats:
    """Each row's place among the known values: NaN if it is missing, and UNSEEN if it is new."""
    if feature.holds_text:
        places = _text_places(table, name, feature)
    else:
        kind = "boolean" if feature.kind == "boolean" else "number"
        column = as_ordered(table, name, kind, strict=False)
        places = _number_places(column, known)
        new = column.values[places == UNSEEN][:1000]
        examples = np.unique(new[np.isfinite(new)])[:EXAMPLES].tolist()
        table.source.strangers[feature.name] = list(map(spelt, examples))
    table.source.notes.tally(heading, name, np.count_nonzero(places == UNSEEN))
    return places


def _number_places(column: Numbers, known: Sequence[Label]) -> Floats:
    keys = np.array(known)
    found = np.searchsorted(keys, column.values).clip(max=len(keys) - 1)
    places = np.where(keys[found] == column.values, found, UNSEEN)
    return np.where(column.gaps(), np.nan, places)


def _text_places(table: Table, name: str, feature: Feature) -> Floats:
    column, known = present_values(table, name).coded(), feature.categories
    places: list[float] = [_place(spelt(level), known) for level in column.levels]
    if UNSEEN not in places:
        return column.spread(places)
    source, matcher = table.source, Matcher(map(str, known))
    unseen: Counter[str] = Counter()
    for at, count in enumerate(column.counts().tolist()):
        if places[at] != UNSEEN:
            continue
        typed = spelt(column.levels[at])
        text = tidy(typed) if source.is_file and typed not in feature.aliases else typed
        if source.is_file and typed not in feature.aliases and (match := matcher.find(text)):
            places[at] = _place(match, known)
            source.notes.tally("Matched values despite case, spacing or Unicode form", name, count)
        elif meaning := feature.aliases.get(text):
            places[at] = _place(meaning, known)
        elif text in feature.aliases or (source.is_typed and (not text or text in GAP_MARKS)):
            places[at] = np.nan
            source.notes.tally(f"Read {quoted(text)} as missing", name, count if text else 0)
        elif count:
            unseen[typed] = count
    source.strangers[feature.name] = [text for text, _ in unseen.most_common(EXAMPLES)]
    return column.spread(places)
