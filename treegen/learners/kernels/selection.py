"""Choosing the feature to split a node on."""

from treegen.jit.compiler import inlined
from treegen.learners.kernels.categories import search_categories
from treegen.learners.kernels.cuts import search_cut
from treegen.learners.kernels.state import (
    BINS,
    CUT,
    NO_SPLIT,
    Entries,
    Node,
    Settings,
    Table,
    Work,
    draw,
)
from treegen.learners.kernels.tallies import AT_ONCE, NOT_SURVEYED, survey

NO_FEATURE = -1
# In a node this large, first see every feature's coarse cuts, so that fewer buckets need opening.
SURVEYED_ROWS = 512
AVERAGE_SLACK = 1e-3  # C4.5's, in bits
SURVEY, SEARCH, REPEAT = range(3)


@inlined
def choose_feature(
    table: Table, settings: Settings, entries: Entries, node: Node, work: Work
) -> tuple[int, int]:
    """The best feature and, if it has categories, their number, with `work` as its search left it.

    The rounds share one loop so that each search is compiled only once.
    """
    n_features, drawn = table.n_features, work.drawn
    compared = not (settings.by_ratio or settings.c45)  # whether the highest gain simply wins
    surveyed = compared and node.size >= SURVEYED_ROWS and not settings.random
    stage = SURVEY if surveyed else SEARCH
    first, stop, place = 0, settings.max_features, 0
    floor, chosen, n_present, n_drawn, n_surveyed = 0.0, NO_FEATURE, 0, 0, 0
    while True:
        while n_drawn < stop:
            if settings.max_features < n_features:
                other = n_drawn + draw(work.random, n_features - n_drawn)
                drawn[n_drawn], drawn[other] = drawn[other], drawn[n_drawn]
            if settings.random:
                work.thresholds[drawn[n_drawn]] = draw(work.random, 1 << 30)
            n_drawn, n_surveyed = n_drawn + 1, 0
        feature = chosen if stage == REPEAT else drawn[place]
        if stage != SEARCH or not surveyed or work.hopes[feature] >= floor - node.tolerance:
            slot = NOT_SURVEYED
            if stage == SURVEY and table.n_bins[feature] <= BINS:
                slot, n_surveyed = n_surveyed % AT_ONCE, n_surveyed + 1
            if slot == 0:
                survey(table, entries, node, work, place, stop)
            if table.kinds[feature] == CUT:
                search_cut(table, settings, entries, node, work, feature, floor, slot)
            else:
                n_present = search_categories(table, settings, entries, node, work, feature, slot)
            floor = max(floor, work.gains[feature]) if compared else 0.0
            if settings.teamed:  # a race here loses only a chance to skip work
                work.floor[0] = floor = max(floor, work.floor[0])
        if stage == REPEAT:
            return chosen, n_present
        place += 1
        if place < stop:
            continue
        if stage == SURVEY:
            stage, place = SEARCH, first
            continue
        chosen = _best_searched(table, settings, node, work, stop)
        if chosen == NO_FEATURE and stop < n_features:  # a forest draws on until it can split
            first, stop, stage = stop, stop + 1, SURVEY if surveyed else SEARCH
        elif chosen == NO_FEATURE or table.kinds[chosen] == CUT:
            return chosen, 0
        else:
            stage = REPEAT


@inlined
def _best_searched(table: Table, settings: Settings, node: Node, work: Work, count: int) -> int:
    """The highest gain; or, among gains of at least the average, the highest gain ratio."""
    least, tolerance = 0.0, node.tolerance
    if settings.by_ratio:
        total, n_averaged = 0.0, 0
        for place in range(count):
            feature = work.drawn[place]
            if work.gains[feature] > NO_SPLIT and table.averaged[feature]:
                total += work.gains[feature]
                n_averaged += 1
        if n_averaged == 0:
            return NO_FEATURE
        least, tolerance = max(total / n_averaged - AVERAGE_SLACK * node.weight, 0.0), 1e-9
    chosen, best = NO_FEATURE, 0.0
    for place in range(count):
        feature = work.drawn[place]
        score = work.gains[feature]
        if score < least or (settings.c45 and score <= node.tolerance):
            continue
        if settings.by_ratio:
            score = score / work.split_info[feature] if work.split_info[feature] > 0 else 0.0
        tied = score >= best - tolerance and feature < chosen
        if chosen == NO_FEATURE or score > best + tolerance or tied:
            chosen, best = feature, score
    return chosen
