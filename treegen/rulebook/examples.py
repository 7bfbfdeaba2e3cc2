"""What a message about some rules shows: their lines, a row, and cuts that may be meant as one."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from treegen.base.wording import counted
from treegen.dataset import Dataset, Flags
from treegen.logic.witnesses import held_in_words, witness
from treegen.model.conditions import Range, Region
from treegen.words import phrasing

MOST_LINES = 8


def lines(numbers: Iterable[int]) -> str:
    """Such as `line 4` or `lines 4, 9 and 12 more`."""
    ordered = sorted(set(numbers))
    shown = ", ".join(map(str, ordered[:MOST_LINES]))
    more = f" and {len(ordered) - MOST_LINES:,} more" if len(ordered) > MOST_LINES else ""
    return f"{'line' if len(ordered) == 1 else 'lines'} {shown}{more}"


def rows_in(region: Region, dataset: Dataset) -> Flags:
    inside = np.ones(len(dataset), bool)
    for place, condition in region.items():
        inside &= condition.holds(dataset.values[:, place])
    return inside


def example(region: Region, dataset: Dataset, among: Flags | None = None) -> str:
    """A row of the region in words: one of the table's if it has any, or else a made-up one."""
    features = dataset.features
    inside = rows_in(region, dataset) if among is None else among
    if inside.any():
        held = {place: dataset.values[inside.argmax(), place] for place in region}
    else:
        held = {place: _round_witness(region, place, dataset) for place in region}
    cells = [
        f"{phrasing.name(features[place].name)} {'is' if _is_odd(words) else '='} {words}"
        for place, value in held.items()
        for words in [held_in_words(float(value), features[place])]
    ]
    row = f"a row where {', '.join(cells)}" if cells else "any row"
    count = int(inside.sum())
    return f"{row} ({counted(count, 'such row') if count else 'none'} in the table)"


def _is_odd(words: str) -> bool:
    return words in ("missing", "unseen")


def _round_witness(region: Region, place: int, dataset: Dataset) -> float:
    """A value that some row has, if any will do."""
    column, condition = dataset.values[:, place], region[place]
    passing = column[condition.holds(column) & ~np.isnan(column)]
    if len(passing):
        return float(passing[0])
    held = witness(condition, dataset.features[place])
    if (
        isinstance(condition, Range)
        and dataset.features[place].kind == "number"
        and condition.spans
    ):
        low, high = condition.spans[0]
        middle = high - 1 if low == -math.inf else low / 2 + high / 2
        short = (float(f"{x:.{digits}g}") for digits in range(1, 13) for x in (held, middle))
        return next((x for x in short if low < x <= high and math.isfinite(x)), held)
    return held


def slipped_cut(
    region: Region, dataset: Dataset, lines_of_cuts: Mapping[tuple[int, float], set[int]]
) -> str:
    """A sentence on the two cuts that hem in a gap or an overlap, if one may be a lone edit."""
    pairs: list[tuple[int, Sequence[float]]] = [
        (place, span)
        for place, condition in region.items()
        if isinstance(condition, Range)
        for span in condition.spans
        if all(map(math.isfinite, span))
    ]
    if not pairs:
        return ""
    place, span = min(pairs, key=lambda p: min(len(lines_of_cuts[p[0], end]) for end in p[1]))
    feature = dataset.features[place]
    if span[0] == math.nextafter(span[1], -math.inf):
        both = lines_of_cuts[place, span[0]] | lines_of_cuts[place, span[1]]
        return f" On {lines(both)}, just one side of the cut should have an = in its sign."
    low, high = (
        f"at {phrasing.comparison('>', end, feature)[1]} on {lines(lines_of_cuts[place, end])}"
        for end in span
    )
    return (
        f" {feature.name!r} is cut {low}, but {high}. "
        "If these are one cut, write it alike in every rule."
    )
