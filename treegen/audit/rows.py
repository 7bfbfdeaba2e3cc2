"""One table, read once, as each of several models holds it."""

from collections.abc import Mapping, Sequence
from typing import Any

from treegen.dataset import Dataset, Floats
from treegen.errors import OptionError, suggest
from treegen.model.model import Model
from treegen.progress import note
from treegen.tables.notes import Notes
from treegen.tables.options import ReadOptions
from treegen.tables.scoring import column_hints, encode_table
from treegen.tables.sources import open_table


def read_encoded(
    models: Sequence[Model], data: Any, reading: ReadOptions, changes: Mapping[str, Any]
) -> list[Floats]:
    """The rows encoded for each model, with the columns in `changes` set to one value each."""
    if isinstance(data, Dataset) and not changes:
        return [data.values for _ in models]
    hints = [column_hints(model.features, model.used) for model in models]
    table = open_table(data, reading, *(sum(names, []) for names in zip(*hints, strict=True)))
    known = [feature.name for model in models for feature in model.features]
    for name, value in changes.items():
        if name not in known:
            raise OptionError(f"The model has no column {name!r}. {suggest(name, known)}")
        table = table.with_column(table.find(name) or name, [value] * table.length)
    encoded = []
    notes: dict[str, None] = {}
    for model in models:
        encoded.append(encode_table(table, model.features, model.used))
        notes |= dict.fromkeys(table.source.notes)
        table.source.notes = Notes()
    for sentence in notes:
        note(sentence)
    return encoded
