"""Rows as models hold them: those of a table, and values that someone typed in."""

from collections.abc import Collection, Sequence
from typing import Any

from treegen.base.errors import DataError, OptionError, suggest
from treegen.base.progress import note
from treegen.dataset import Dataset, Floats
from treegen.model.model import Model
from treegen.schema import UNSEEN, Feature, Target
from treegen.tables.matching import Matcher
from treegen.tables.notes import Notes
from treegen.tables.options import ReadOptions
from treegen.tables.scoring import encode_table, source_for
from treegen.tables.sources import open_source, open_table
from treegen.words.expectations import examples

_EXAMPLES = {
    "number": "a number such as 1250 or 0.5",
    "date": "a date such as 2024-01-31",
    "boolean": "true or false",
    "category": "one value",
}


def read_encoded(
    models: Sequence[Model], data: Any, reading: ReadOptions, unread: Collection[str] = ()
) -> list[Floats]:
    """One table, read once and encoded for each model. It need not have the `unread` columns."""
    return read_with_answers(models, data, reading, None, unread)[0]


def read_with_answers(
    models: Sequence[Model],
    data: Any,
    reading: ReadOptions,
    target: Target | None,
    unread: Collection[str] = (),
) -> tuple[list[Floats], Floats | None]:
    """As `read_encoded`, and the target's column if it is there, held as a feature's would be."""
    if isinstance(data, Dataset):
        answers = data.answers.astype(float) if data.target == target else None
        return [data.recoded(model.features).values for model in models], answers
    needs = [(m.features, [i for i in m.used if m.features[i].name not in unread]) for m in models]
    features = [feature for model in models for feature in model.features]
    wanted = {own[place].name for own, used in needs for place in used}
    used = [place for place, feature in enumerate(features) if feature.name in wanted]
    table = open_source(data, source_for(features, used, reading, target))
    encoded = []
    notes: dict[str, None] = {}
    for need in needs:
        encoded.append(encode_table(table, *need))
        notes |= dict.fromkeys(table.source.notes)
        table.source.notes = Notes()
    for sentence in notes:
        note(sentence)
    if target and table.find(target.name) is not None:
        try:
            return encoded, encode_table(table, [target.feature], [0])[:, 0]
        except DataError as error:
            note(f"The answers are left out. {error}")
    return encoded, None


def read_typed(feature: Feature, value: Any, reading: ReadOptions) -> float:
    """One value, encoded. It is spelt as the table's cells are, but is no part of the table."""
    if feature.holds_text and isinstance(value, str):
        value = Matcher(map(str, feature.categories)).find(value) or value
    spelling = ReadOptions(
        missing=reading.missing, decimal=reading.decimal, date_order=reading.date_order
    )
    try:
        cell = open_table({feature.name: [value]}, spelling)
        held = float(encode_table(cell, [feature], [0])[0, 0])
    except DataError:
        raise OptionError(
            f"{feature.name!r} cannot be set to {value!r}. "
            f"Give {examples(feature) or _EXAMPLES[feature.kind]}, or nothing for a missing value."
        ) from None
    if not feature.ordered and held == UNSEEN:
        hint = suggest(value, map(str, feature.categories))
        note(f"Training never saw {value!r} in {feature.name!r}, so it counts as unseen. {hint}")
    return held
