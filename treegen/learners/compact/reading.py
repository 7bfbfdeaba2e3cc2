"""A table read twice over: for the new tree, and as its teacher was taught to read it."""

import os
from dataclasses import dataclass, field, replace
from typing import Any, Self

from treegen.base.errors import DataError, OptionError
from treegen.dataset import Dataset, Flags, Floats, Ints
from treegen.model.file import load
from treegen.model.model import Model, require_model
from treegen.tables import read_dataset, read_labelled
from treegen.tables.options import ReadOptions
from treegen.tables.scoring import column_hints
from treegen.tables.sources import open_table


@dataclass(frozen=True, eq=False)
class Taught(Dataset):
    """The teacher may use other columns than the new tree, or give them other types and codes."""

    teacher: Model = field(kw_only=True)
    teacher_values: Floats = field(kw_only=True)  # the same rows, by the teacher's features

    def take(self, rows: Ints | Flags) -> Self:
        return replace(super().take(rows), teacher_values=self.teacher_values[rows])


def read_with_teacher(data: Any, target: Any, options: ReadOptions, given: Any) -> Taught:
    teacher = load(given) if isinstance(given, str | os.PathLike) else given
    require_model(teacher)
    if isinstance(data, Dataset):
        if data.features != teacher.features:
            raise DataError("The teacher has other features than the dataset. Give the table.")
        return Taught(**vars(data), teacher=teacher, teacher_values=data.values)
    wanted, textual = column_hints(teacher.features, teacher.used)
    named = [target] if isinstance(target, str) else []
    options = replace(options, task=options.task or teacher.task)
    table = open_table(data, options, [*named, *wanted], textual)
    dataset = read_dataset(table, target, options)
    if dataset.target.task != teacher.task:
        raise OptionError(f"The teacher is for {teacher.task}. Leave task out.")
    seen = read_labelled(table, teacher.features, teacher.used, dataset.target, options, target)
    return Taught(**vars(dataset), teacher=teacher, teacher_values=seen.values)
