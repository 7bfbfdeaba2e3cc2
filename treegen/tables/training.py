"""A table to learn from: its features chosen and typed, its rows labelled."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from treegen.base.errors import DataError, LimitError, OptionError
from treegen.base.limits import MAX_CATEGORIES
from treegen.dataset import Dataset, Flags, Floats
from treegen.schema import Feature
from treegen.tables.column import Coded, Numbers, whole_if_possible
from treegen.tables.conversion import as_shown, as_type
from treegen.tables.labels import attach, read_target, sampled, weigh, without
from treegen.tables.matching import Matcher, fold, fold_name
from treegen.tables.notes import listed, quoted
from treegen.tables.options import DEFAULTS, ReadOptions
from treegen.tables.orders import with_orders
from treegen.tables.readings import reading_of
from treegen.tables.sources import open_table
from treegen.tables.table import Table

FEW_ROWS = 50  # up to here, text that never repeats may still be a true category
CHANCE_ROWS = 10  # up to here, a true feature may equal the target by chance
NEARLY_ALL = 0.9
LONGEST_TRUE_RUN = 150
CELLS_AT_ONCE = 1 << 17
# Under these names, a count of the rows is known for what it is even if it is not the first column.
ROW_NAMES = (
    *("#", "id", "index", "no.", "row", "rowid", "rowname", "rownames", "rownumber"),
    *("序号", "编号", "序號", "編號"),
)
_ID_NAME = re.compile(r"(?i:[\W_]id|^id[\W_].*)$|[a-z]I[dD]$")  # such as user_id or PassengerId
_COPY = "a copy of the target"
_KEPT_COPY = "Kept as a feature, though it equals the target (--ignore leaves it out)"

Typed = Numbers | Coded


def read_dataset(data: Any, target: Any, options: ReadOptions = DEFAULTS) -> Dataset:
    """Read a table to learn from. `target` is a column's name, or a value for each row."""
    if isinstance(data, Dataset):
        return data
    whole = open_table(data, options, [target] if isinstance(target, str) else [])
    if not whole.length:
        raise DataError(f"There are no rows in {whole.source.name}. Give rows with a label.")
    types = {whole.require(str(name)): kind for name, kind in (options.types or {}).items()}
    for name in map(whole.require, options.order or ()):
        if types.setdefault(name, "category") not in ("category", "text"):
            raise OptionError(f"{quoted(name)} has an order, so it is no {types[name]}. Drop one.")
    table, target_name = attach(whole, target, "target")
    weights_name = None
    if options.weights is not None:
        table, weights_name = attach(table, options.weights, "weights")
        if weights_name == target_name:
            raise OptionError(f"{quoted(target_name)} is both target and weights. Change one.")
    names = _chosen(whole, {target_name, weights_name})
    if idle := set(map(whole.require, options.order or ())) - set(names):
        raise OptionError(f"order names {quoted(min(idle))}, which is not learned from. Drop it.")

    target_type = "number" if options.task == "regression" else types.get(target_name)
    labels = as_type(table, target_name, target_type)
    gaps = labels.gaps()
    table, weights = weigh(sampled(without(table, gaps, "without a label")), weights_name)
    table.source.learned_rows = table.kept
    if table.kept is not None:
        labels = labels.take(table.kept)
        if isinstance(labels, Numbers) and np.abs(labels.values).max() >= 2**53:
            labels = as_type(table, target_name, target_type)  # without gaps, no digit is lost
    described, answers = read_target(labels, table, target_name, bool(gaps.any()))
    _note_lookalikes(described.classes, table, target_name)

    # Labels that come apart from the table may still be in it.
    apart = None if target_name in whole.columns else labels
    array = whole.array
    if array is not None and array.dtype.kind in "iuf" and not (types or options.missing):
        features, values = _from_numbers(array, names, table)
        if isinstance(apart, Numbers):
            for at in np.flatnonzero(values[0] == apart.values[0]):
                if _is_copy(Numbers(values[:, at]), apart):
                    table.source.notes.name(_KEPT_COPY, quoted(names[at]))
    else:
        features, values = _from_columns(whole, table, names, types, apart)
        features = tuple(
            replace(feature, reading=reading_of(feature, values[:, place], table, feature.name))
            for place, feature in enumerate(features)
        )
    reading = reading_of(described.feature, answers, table, target_name)
    described = replace(described, reading=reading)
    dataset = Dataset(features, described, values, answers, weights, tuple(table.source.notes))
    return with_orders(dataset, whole)


def _chosen(table: Table, taken: set[str | None]) -> list[str]:
    options = table.source.options
    wanted = set(table.columns if options.columns is None else table.require_all(options.columns))
    wanted -= {*taken, *table.require_all(options.ignore or ())}
    if not wanted:
        raise DataError(
            f"There is no column to learn from in {table.source.name}. "
            "Give at least one besides the target."
        )
    return [name for name in table.columns if name in wanted]


def _from_numbers(array: Any, names: list[str], table: Table) -> tuple[tuple[Feature, ...], Floats]:
    """The features of a numeric array, which is not copied if it is already doubles."""
    if len(names) < array.shape[1]:
        array = array[:, [int(name[1:]) for name in names]]
    values = as_doubles(array if table.kept is None else array[table.kept])
    gaps = np.zeros(len(names), np.int64)
    step = max(1, CELLS_AT_ONCE // len(names))
    if array.dtype.kind == "f" and np.isnan(values.min()):  # one quick pass finds most have none
        for start in range(0, len(values), step):
            gaps += np.isnan(values[start : start + step]).sum(axis=0)
    counts = zip(names, gaps.tolist(), strict=True)
    return tuple(Feature(name, "number", n_missing=count) for name, count in counts), values


def as_doubles(array: Any) -> Floats:
    return np.asarray(array, np.float64, order="F" if array.flags.f_contiguous else "C")


def _from_columns(
    whole: Table, table: Table, names: list[str], types: dict[str, str], labels: Typed | None
) -> tuple[tuple[Feature, ...], Floats]:
    values = np.empty((len(table), len(names)), order="F")
    features: list[Feature] = []
    for name, column in _worth_keeping(whole, table, names, types, labels):
        held, gaps = values[:, len(features)], column.gaps()
        n_missing = int(np.count_nonzero(gaps))
        if isinstance(column, Coded):
            store(held, column.codes, gaps)
            features.append(Feature(name, "category", _categories(column, table, name), n_missing))
        else:
            store(held, column.values, gaps)
            _note_serial_dates(column, table, name)
            features.append(Feature(name, column.kind, n_missing=n_missing))
    return tuple(features), values[:, : len(features)]


def store(held: Floats, values: Any, gaps: Flags) -> None:
    """Copy a column with one zero and one NaN, so that every format gives the same bits."""
    np.add(values, 0.0, out=held, dtype=np.float64, casting="unsafe")
    held[gaps] = np.nan


def _worth_keeping(
    whole: Table, table: Table, names: list[str], types: dict[str, str], labels: Typed | None
) -> Iterator[tuple[str, Typed]]:
    """The columns, typed, without those that would poison a tree. One is always kept."""
    insisted = set(names if table.source.options.columns else types)
    dropped: list[tuple[str, Typed, str]] = []
    for name in names:
        column = as_type(table, name, types.get(name))
        if isinstance(column, Coded):
            column = column.relabelled(column.levels)
        is_copy = labels is not None and _is_copy(column, labels)
        if name not in insisted and (flaw := _flaw(column, whole, name, is_copy)):
            dropped.append((name, column, flaw))
        else:
            if is_copy and name not in insisted:
                table.source.notes.name(_KEPT_COPY, quoted(name))
            yield name, column
    if len(dropped) == len(names):
        best = max(reversed(dropped), key=lambda it: (not it[1].gaps().all(), it[2] != _COPY))
        if best[2] == _COPY:
            table.source.notes.name(_KEPT_COPY, quoted(best[0]))
        dropped = [each for each in dropped if each is not best]
        yield best[:2]
    for name, _, flaw in dropped:
        table.source.notes.name(f"Left out {flaw}", quoted(name))


def _flaw(column: Typed, whole: Table, name: str, is_copy: bool) -> str | None:
    if whole.array is not None and isinstance(column, Numbers):
        return None  # its columns go by position, so a later array must have them all
    if is_copy and len(whole) > CHANCE_ROWS:
        return _COPY
    if name in whole.source.unnamed:
        return "columns with no name"
    present = int(np.count_nonzero(~column.gaps()))
    if not present:
        return "columns with no values"
    is_first = name == next(iter(whole.columns))
    is_id = fold_name(name) in ROW_NAMES or bool(_ID_NAME.search(name))
    if (is_first or is_id) and _counts_rows(column, whole, name, is_id):
        return "the row number"
    if is_id and present > FEW_ROWS and _are_distinct_whole_numbers(column):
        return "identifiers, which differ in every row"
    if isinstance(column, Coded) and present > FEW_ROWS:
        textual = isinstance(column.levels[0], str)
        if textual and len(column.levels) >= NEARLY_ALL * present:
            return "text that differs in nearly every row"
    return None


def _are_distinct_whole_numbers(column: Typed) -> bool:
    if not isinstance(column, Numbers) or column.kind != "number":
        return False
    values = column.values[~column.gaps()]
    return bool((values == np.floor(values)).all()) and len(np.unique(values)) == len(values)


def _is_copy(column: Typed, labels: Typed) -> bool:
    """Whether a column holds the labels. The first rows spare most columns the whole comparison."""
    return all(np.array_equal(_raw(column, rows), _raw(labels, rows)) for rows in (20, None))


def _raw(column: Typed, rows: int | None) -> Any:
    if isinstance(column, Numbers):
        return column.values[:rows]
    return np.array([*column.levels, None], object)[column.codes[:rows]]


def _counts_rows(column: Typed, whole: Table, name: str, is_id: bool) -> bool:
    """Whether a column counts up by one, over the rows in use or over all of them."""
    if isinstance(column, Coded):  # such as 001, 002, 003
        if not all(isinstance(level, str) and level.isdecimal() for level in column.levels):
            return False
        values = column.spread([float(level) for level in column.levels])
    elif column.kind == "number":
        values = column.values
    else:
        return False
    if _counts_up(values, is_id):
        return True
    if len(values) == len(whole) or not (values[1:] > values[:-1]).all():
        return False
    try:
        unfiltered = as_shown(whole, name)
    except DataError:  # a word in a row that was left out
        return False
    return _counts_rows(unfiltered, whole, name, is_id)


def _counts_up(values: Any, is_id: bool) -> bool:
    if len(values) < 3:
        return False
    first = int((values == values).argmax())
    start = float(values[first]) - first
    # Under another name, a short run or one of years may be a true feature.
    is_long = len(values) > LONGEST_TRUE_RUN and not 1500 < start < 2100
    if start % 1 or not (start in (0, 1) or is_id or is_long):
        return False
    starts = values - np.arange(len(values))
    starts = starts[starts == starts]
    return 2 * len(starts) > len(values) and bool((starts == start).all())


def _categories(column: Coded, table: Table, name: str) -> tuple[Any, ...]:
    levels = column.levels
    if len(levels) > MAX_CATEGORIES:
        raise LimitError(
            f"Column {quoted(name)} has {len(levels):,} categories, and the limit is "
            f"{MAX_CATEGORIES:,}. Group the rare ones, or leave it out with --ignore."
        )
    if not levels or isinstance(levels[0], str):
        _note_lookalikes(levels, table, name)
        return tuple(levels)
    doubles = [float(level) for level in levels]
    if len(set(doubles)) < len(doubles) or np.isinf(doubles).any():
        raise DataError(
            f"Column {quoted(name)} has categories too large to match as numbers. "
            f"Pass --types {quoted(f'{name}=text')}."
        )
    return tuple(map(whole_if_possible, doubles))


def _note_serial_dates(column: Numbers, table: Table, name: str) -> None:
    if table.source.is_typed and column.kind == "number":
        days = column.values[:100]
        days = days[days == days]
        if len(days) and np.all(
            (days > 36_525) & (days < 47_484) & (days == days.round())
        ):  # 2000-2029
            heading = "Read as numbers, though they could be a spreadsheet's unformatted dates"
            table.source.notes.name(heading, quoted(name))


def _note_lookalikes(levels: Any, table: Table, name: str) -> None:
    """Name the values that were kept apart though they may be one."""
    if not levels or not isinstance(levels[0], str):
        return
    notes = table.source.notes
    for group in Matcher(levels, lambda text: fold(text).rstrip(".")).groups.values():
        if len(group) > 1:
            heading = f"In {quoted(name)}, kept apart values that differ only in case or form"
            notes.name(heading, " and ".join(map(quoted, group[:4])))
    words = [word for word in ("NA", "N/A", "n/a", "NULL", "null", "NaN", "nan") if word in levels]
    if words and table.source.is_typed:
        heading = f"Read {listed(map(quoted, words))} as text (--missing would make it a gap)"
        notes.name(heading, quoted(name))
