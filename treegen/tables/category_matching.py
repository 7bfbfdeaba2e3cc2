"""Which of training's categories each cell stands for."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.dataset import Floats
from treegen.reading import GAP_MARKS
from treegen.schema import UNSEEN, Feature, Label
from treegen.tables.cells.categories import tidy
from treegen.tables.column import Numbers, spelt
from treegen.tables.conversion import as_ordered
from treegen.tables.marks import present_values
from treegen.tables.matching import Matcher
from treegen.tables.notes import quoted
from treegen.tables.table import Table

MOST_KEPT = 1000  # of a column's unseen values, for messages and reports to name


def places_among(
    table: Table, name: str, feature: Feature, known: Sequence[Label], heading: str
) -> Floats:
    """Each row's place among the known values: NaN if it is missing, and UNSEEN if it is new."""
    if feature.holds_text:
        places = _text_places(table, name, feature)
    else:
        kind = "boolean" if feature.kind == "boolean" else "number"
        column = as_ordered(table, name, kind, strict=False)
        places = _number_places(column, known)
        new = column.values[places == UNSEEN]
        examples = np.unique(new[np.isfinite(new)])[:MOST_KEPT].tolist()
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
    places: list[float] = [place_of(spelt(level), known) for level in column.levels]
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
            places[at] = place_of(match, known)
            source.notes.tally("Matched values despite case, spacing or Unicode form", name, count)
        elif meaning := feature.aliases.get(text):
            places[at] = place_of(meaning, known)
        elif text in feature.aliases or (source.is_typed and (not text or text in GAP_MARKS)):
            places[at] = np.nan
            source.notes.tally(f"Read {quoted(text)} as missing", name, count if text else 0)
        elif count:
            unseen[typed] = count
    source.strangers[feature.name] = [text for text, _ in unseen.most_common(MOST_KEPT)]
    return column.spread(places)


def place_of(text: str, known: Sequence[Any]) -> int:
    at = bisect_left(known, text)
    return at if at < len(known) and known[at] == text else UNSEEN
