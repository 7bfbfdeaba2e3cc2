"""The target and the row weights: which rows can be learned from, and their answers."""

from typing import Any

import numpy as np

from treegen.base.errors import DataError, LimitError
from treegen.base.limits import MAX_CLASSES
from treegen.base.wording import counted
from treegen.dataset import Flags, Floats
from treegen.schema import Label, Target
from treegen.tables.column import Coded, Numbers, whole_if_possible
from treegen.tables.conversion import as_ordered
from treegen.tables.notes import Advised, quoted
from treegen.tables.sources import as_vector, is_column
from treegen.tables.table import Table

MOST_WHOLE_CLASSES = 20  # a target with more whole numbers than this is an amount
FEW_CLASSES = 5


def attach(table: Table, given: Any, role: str) -> tuple[Table, str]:
    """The column that a name picks, or that an array of values is added as."""
    if given is None:
        raise DataError(f"No {role} was given. Name a column, or give a value for each row.")
    if not is_column(given):
        return table, table.require(str(given))
    values = as_vector(given, role)
    if len(values) != table.length:
        raise DataError(
            f"There are {counted(table.length, 'row')} in {table.source.name}, but "
            f"{counted(len(values), 'value')} for the {role}. Give one for each row."
        )
    own_name = getattr(values, "name", None)
    name = own_name if own_name and isinstance(own_name, str) else role
    if name == own_name and name in table.columns and _same(table.columns[name], values):
        return table, name  # the frame still holds its target, which must not become a feature
    if name == own_name and name in table.columns and role == "target":
        table.source.notes.say(
            Advised(
                f"The target is named like the feature {quoted(name)}.",
                "If it was made from that column, leave the column out with --ignore.",
            )
        )
    while name in table.columns:
        name += "_"
    return table.with_column(name, values), name


def _same(column: Any, values: Any) -> bool:
    return type(column) is type(values) and bool(column.equals(values))


def without(table: Table, unwanted: Flags, reason: str) -> Table:
    """The table without some rows, which are counted in a note."""
    count = int(np.count_nonzero(unwanted))
    if count == len(table):
        rows = f"only rows {reason}" if count else "no rows"
        raise DataError(f"There are {rows} in {table.source.name}. Give rows with a label.")
    if not count:
        return table
    table.source.notes.say(f"Left out {counted(count, 'row')} {reason}.")
    return table.take(np.flatnonzero(~unwanted))


def sampled(table: Table) -> Table:
    size = table.source.options.sample
    if size is None or size >= len(table):
        return table
    table.source.notes.say(f"Used a random sample of {size:,} of the {len(table):,} rows.")
    return table.take(np.sort(np.random.default_rng(0).choice(len(table), size, replace=False)))


def weigh(table: Table, name: str | None) -> tuple[Table, Floats | None]:
    """The rows that weigh anything, and their weights."""
    if name is None:
        return table, None
    weights = as_ordered(table, name, "number").values.astype(np.float64)
    if (wrong := ~((weights >= 0) & (weights < np.inf))).any():
        row = int(wrong.argmax())
        shown = "missing" if np.isnan(weights[row]) else f"{weights[row]:g}"
        raise DataError(f"{table.place(name, row)}: the weight is {shown}. Give 0 or more.")
    table = without(table, weights == 0, "with a weight of zero")
    weights = weights[weights > 0]
    return table, None if (weights == 1).all() else weights


def amounts(column: Numbers, table: Table, name: str) -> Floats:
    """The answers of a regression."""
    values = np.ascontiguousarray(column.values, np.float64)
    if (infinite := np.isinf(values)).any():
        place = table.place(name, int(infinite.argmax()))
        raise DataError(f"{place}: the target is infinite. Correct it, or remove the row.")
    return values


def read_target(
    column: Numbers | Coded, table: Table, name: str, had_gaps: bool
) -> tuple[Target, Any]:
    """The target, and each row's answer."""
    task = table.source.options.task
    if isinstance(column, Numbers) and column.kind == "number":
        # The first rows settle it for most amounts, which spares sorting them all.
        first = np.unique(column.values[:1000])
        if task == "regression" or (task is None and not _are_classes(first, len(table))):
            return Target(name), amounts(column, table, name)
        coded = column.coded()
        if np.isinf(coded.levels).any() or (
            task is None and not _are_classes(coded.levels, len(table))
        ):
            return Target(name), amounts(column, table, name)  # which refuses infinity
    else:
        coded = column.coded()
    labels: list[Label] = list(coded.levels)
    # A text file has no float type, and pandas turns whole numbers into floats to hold a gap.
    if table.source.is_typed or had_gaps:
        whole = [whole_if_possible(label) for label in labels]
        labels = labels if any(isinstance(label, float) for label in whole) else whole
    if any(isinstance(label, float) for label in labels):
        labels = [float(label) + 0.0 for label in labels]
    coded = coded.relabelled(labels)
    if len(coded.levels) > MAX_CLASSES:
        raise LimitError(
            f"The target {quoted(name)} has {len(coded.levels):,} classes, and the limit is "
            f"{MAX_CLASSES:,}. Group the rare ones, or pass --task regression if it is an amount."
        )
    return Target(name, tuple(coded.levels)), coded.codes


def _are_classes(distinct: Any, n_rows: int) -> bool:
    if len(distinct) > MOST_WHOLE_CLASSES or any(float(label) % 1 != 0 for label in distinct):
        return False
    # Classes recur. Numbers that seldom do, and lie far apart, are a short table's amounts.
    scattered = float(distinct[-1]) - float(distinct[0]) > MOST_WHOLE_CLASSES
    return not (scattered and len(distinct) > max(FEW_CLASSES, n_rows / 2))
