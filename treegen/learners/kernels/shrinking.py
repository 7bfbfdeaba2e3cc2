"""Judging a column of many categories by what it would gain on rows that did not choose the split.

Each category's mean is its true mean plus noise, and the best subset gathers up the noise. So the
categories' true spread is estimated from how much more they differ than chance would make them,
and each tally is shrunk to what fresh rows of its category would be expected to show. This is
empirical Bayes. The usual search then runs on those tallies, and noise gains next to nothing.
"""

import math

from treegen.jit.compiler import inlined
from treegen.learners.kernels.criteria import size_of, weight_of
from treegen.learners.kernels.state import MERGED, NO_BUCKET, Node, Work

ALONE = 1.5  # a category with fewer rows cannot be checked against itself
NEVER_RARE = 20.0  # rows
LEAST_EXCESS = 0.1  # so that a split which seems to gain nothing can still be made, as in XOR
DOUBT = 2.0  # rows that are taken to vary within a category as much as the whole node does


def shrink_categories(node: Node, work: Work, n_listed: int) -> int:
    """Merge the rare among the buckets in `work.order`, and shrink the tallies of those left.

    Returns how many are left in that list. One of them, `work.rare[0]`, stands for all the rare.
    """
    n_listed = _merge_rare(node, work, n_listed, ALONE)
    if n_listed < 2:
        return n_listed
    prior = _prior_weight(node, work, n_listed)
    fewest = min(prior / node.row_weight / 2, NEVER_RARE)  # rows that earn a third of the trust
    n_left = _merge_rare(node, work, n_listed, fewest)
    if 1 < n_left < n_listed:
        prior = _prior_weight(node, work, n_left)
    _shrink(node, work, n_left, prior)
    return n_left


@inlined
def _merge_rare(node: Node, work: Work, n_listed: int, fewest: float) -> int:
    tallies, width, rare, n_left = work.tallies, node.width, work.rare[0], 0
    least = fewest if node.counted else fewest * node.row_weight
    for place in range(n_listed):
        bucket = work.order[place]
        at = bucket * width
        is_rare = bucket > 0 and size_of(node, tallies, at, weight_of(node, tallies, at)) < least
        if is_rare and rare == NO_BUCKET:
            rare = bucket
        if is_rare and bucket != rare:
            work.side[bucket] = MERGED
            for c in range(width):
                tallies[rare * width + c] += tallies[at + c]
        else:
            work.order[n_left] = bucket
            n_left += 1
    work.rare[0] = rare
    return n_left


@inlined
def _prior_weight(node: Node, work: Work, n_listed: int) -> float:
    """The weight at which a category's own mean earns half the trust, by analysis of variance."""
    tallies, total = work.tallies, weight_of(node, work.pooled, 0)
    between, reach, freedom = 0.0, 0.0, n_listed - 1
    for place in range(n_listed):
        at = work.order[place] * node.width
        weight = weight_of(node, tallies, at)
        between += _squared_offset(node, work, at, weight) / weight
        if work.order[place] != work.rare[0]:  # whose many true means cancel out
            reach += weight * (total - weight) / total
    # From here on, squares are in units of what one row adds by chance.
    between /= node.variance * node.row_weight
    rows = total / node.row_weight
    within = (max(rows - between, 0.0) + DOUBT) / (max(rows - freedom, 0.0) + DOUBT)
    # Chance is given a standard deviation to spare, since many columns and nodes try their luck.
    by_chance = within * (freedom + math.sqrt(2.0 * freedom))
    return within * reach / max(between - by_chance, LEAST_EXCESS)


@inlined
def _squared_offset(node: Node, work: Work, at: int, weight: float) -> float:
    """The squared distance from a tally to what the pool's mean would make of its weight."""
    if node.regression:
        offset = work.tallies[at] + work.tallies[at + 1] - weight * work.share[0]
        return offset * offset
    squares = 0.0
    for c in range(node.k):
        offset = work.tallies[at + c] - weight * work.share[c]
        squares += offset * offset
    return squares


@inlined
def _shrink(node: Node, work: Work, n_listed: int, prior: float) -> None:
    """Move each mean toward a centre, by `prior` against its own weight.

    The centre weighs each mean by its trust, which leaves the sum of the tallies as it was.
    """
    tallies, centre, all_trust = work.tallies, work.rest, 0.0
    for c in range(node.k):
        centre[c] = 0.0
    for place in range(n_listed):
        at = work.order[place] * node.width
        weight = weight_of(node, tallies, at)
        all_trust += weight / (weight + prior)
        for c in range(node.k):
            centre[c] += tallies[at + c] / (weight + prior)
    for place in range(n_listed):
        at = work.order[place] * node.width
        weight = weight_of(node, tallies, at)
        trust = weight / (weight + prior)
        for c in range(node.k):
            tallies[at + c] = trust * (tallies[at + c] + prior * centre[c] / all_trust)
