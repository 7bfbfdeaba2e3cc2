"""Judging a column of many categories by what it would gain on rows that did not choose the split.

Each category's mean is its true mean plus noise, and the best subset gathers up the noise. So the
categories' true spread is estimated from how much more they differ than chance would make them,
and each tally is shrunk to what fresh rows of its category would be expected to show. This is
empirical Bayes. The usual search then runs on those tallies, and noise gains next to nothing.
"""

from treegen.jit.compiler import inlined
from treegen.learners.kernels.criteria import weight_of
from treegen.learners.kernels.state import NO_BUCKET, Node, Work

ALONE = 1.5  # a category with fewer rows cannot be checked against itself
NEVER_RARE = 20.0  # rows
LEAST_EXCESS = 0.1  # so that a split which seems to gain nothing can still be made, as in XOR
DOUBT = 2.0  # rows that are taken to vary within a category as much as the whole node does


def shrink_categories(node: Node, work: Work, first: int, count: int) -> int:
    """Merge the rare categories into one bucket, which is returned, and shrink the tallies.

    Buckets from `first` to `count` take part. Those that were merged are left empty.
    """
    rare, fewest, prior = NO_BUCKET, ALONE, 0.0
    for _ in range(2):  # how many rows are too few is only known once the spread is
        rare = _merge_rare(node, work, count, rare, fewest)
        prior = _prior_weight(node, work, first, count, rare)
        fewest = min(prior / node.row_weight / 2, NEVER_RARE)  # for a third of the trust
    _shrink(node, work, first, count, prior)
    return rare


@inlined
def _merge_rare(node: Node, work: Work, count: int, rare: int, fewest: float) -> int:
    tallies, width = work.tallies, node.width
    for bucket in range(1, count + 1):
        at = bucket * width
        weight = weight_of(node, tallies, at)
        rows = tallies[at + width - 1] if node.counted else weight / node.row_weight
        if bucket == rare or not 0 < rows < fewest:
            continue
        if rare == NO_BUCKET:
            rare = bucket
            continue
        for c in range(width):
            tallies[rare * width + c] += tallies[at + c]
            tallies[at + c] = 0.0
    return rare


@inlined
def _prior_weight(node: Node, work: Work, first: int, count: int, rare: int) -> float:
    """The weight at which a category's own mean earns half the trust, by analysis of variance."""
    tallies, total = work.tallies, weight_of(node, work.pooled, 0)
    between, reach, freedom = 0.0, 0.0, -1
    for bucket in range(first, count + 1):
        at = bucket * node.width
        weight = weight_of(node, tallies, at)
        if weight > 0:
            between += _squared_offset(node, work, at, weight) / weight
            freedom += 1
            if bucket != rare:  # whose many true means cancel out
                reach += weight * (1 - weight / total)
    # From here on, squares are in units of what one row adds by chance.
    between /= node.variance * node.row_weight
    rows = total / node.row_weight
    within = (max(rows - between, 0.0) + DOUBT) / (max(rows - freedom, 0.0) + DOUBT)
    return within * reach / max(between - freedom * within, LEAST_EXCESS)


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
def _shrink(node: Node, work: Work, first: int, count: int, prior: float) -> None:
    """Move each mean toward a centre, by `prior` against its own weight.

    The centre weighs each mean by its trust, which leaves the sum of the tallies as it was.
    """
    tallies, centre, all_trust = work.tallies, work.rest, 0.0
    for c in range(node.k):
        centre[c] = 0.0
    for bucket in range(first, count + 1):
        at = bucket * node.width
        weight = weight_of(node, tallies, at)
        if weight > 0:
            all_trust += weight / (weight + prior)
            for c in range(node.k):
                centre[c] += tallies[at + c] / (weight + prior)
    for bucket in range(first, count + 1):
        at = bucket * node.width
        weight = weight_of(node, tallies, at)
        if weight > 0:
            trust = weight / (weight + prior)
            for c in range(node.k):
                tallies[at + c] = trust * (tallies[at + c] + prior * centre[c] / all_trust)
