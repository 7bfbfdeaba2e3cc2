"""Which column of a table holds each of a model's features."""

from collections.abc import Sequence
from difflib import get_close_matches

from treegen.base.errors import DataError
from treegen.base.wording import counted
from treegen.schema import Feature
from treegen.tables.notes import listed, quoted
from treegen.tables.table import Table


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
