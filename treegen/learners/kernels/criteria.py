"""Tallies of rows, and what a split of them gains. Gains are in weight times impurity."""

import math

from treegen.jit.compiler import Array, inlined
from treegen.learners.kernels.state import LEARNED, NO_CLASS, NO_SPLIT, Node, Pool, Settings, Work

BITS_PER_NAT = 1 / math.log(2)
SLACK = 1e-6  # fractional weights this close to a size count as reaching it


@inlined
def x_log_x(x: float) -> float:
    return x * math.log(x) * BITS_PER_NAT if x > 0 else 0.0


@inlined
def weight_of(node: Node, tallies: Array, at: int) -> float:
    if node.regression:
        return tallies[at + 2]
    weight = tallies[at] + tallies[at + 1]
    for c in range(2, node.k):
        weight += tallies[at + c]
    return weight


@inlined
def size_of(node: Node, tallies: Array, at: int, weight: float) -> float:
    return tallies[at + node.width - 1] if node.counted else weight


def impurity(node: Node, tallies: Array, at: int) -> float:
    """Weight times impurity, less a term that is the same however the rows are split."""
    weight = weight_of(node, tallies, at)
    if weight <= 0:
        return 0.0
    if node.regression:
        centred = tallies[at] + tallies[at + 1]
        return -centred * centred / weight
    purity = 0.0
    for c in range(at, at + node.k):
        purity += x_log_x(tallies[c]) if node.entropy else tallies[c] * tallies[c]
    return x_log_x(weight) - purity if node.entropy else -purity / weight


@inlined
def pool_rows(settings: Settings, node: Node, work: Work, least: float) -> Pool:
    """Note the tally of gaps in bucket 0, and set what a feature's splits are measured against."""
    for c in range(node.width):
        work.gaps[c] = work.tallies[c]
        work.pooled[c] = work.total[c] - (0.0 if settings.gaps == LEARNED else work.gaps[c])
    weight = weight_of(node, work.pooled, 0)
    if weight <= 0:
        return Pool(0.0, 0.0, 0.0, least - SLACK)
    if node.regression:
        work.share[0] = (work.pooled[0] + work.pooled[1]) / weight
    else:
        for c in range(node.k):
            work.share[c] = share = work.pooled[c] / weight
            work.scale[c] = BITS_PER_NAT / share if node.entropy and share > 0 else 1.0
    before = impurity(node, work.pooled, 0) if node.entropy else 0.0
    return Pool(weight, size_of(node, work.pooled, 0, weight), before, least - SLACK)


def entropy_gain(node: Node, pool: Pool, left: Array, rest: Array) -> float:
    return pool.impurity - impurity(node, left, 0) - impurity(node, rest, 0)


@inlined
def gain_of(node: Node, work: Work, pool: Pool, weight: float, floor: float) -> float:
    """The gain of parting `work.left`, which has this weight, from the rest of the pool.

    For entropy the sum of squares is chi-squared, which is never below the gain. That spares the
    logarithms of a split that cannot reach `floor`.
    """
    left, product = work.left, weight * (pool.weight - weight)
    if product <= 0:
        return NO_SPLIT
    if node.regression:
        centred = left[0] + left[1] - weight * work.share[0]
        return centred * centred * pool.weight / product
    squares = 0.0
    for c in range(node.k):
        centred = left[c] - weight * work.share[c]
        squares += centred * centred * work.scale[c]
    gain = squares * pool.weight / product
    if not node.entropy:
        return gain
    if gain < floor:
        return NO_SPLIT
    for c in range(node.k):
        work.rest[c] = work.pooled[c] - left[c]
    return max(entropy_gain(node, pool, left, work.rest), 0.0)


@inlined
def excess_of(node: Node, work: Work, weight: float) -> float:
    """How far `work.left`, which has this weight, is above the pool's amount or positive share."""
    if node.regression:
        return work.left[0] + work.left[1] - weight * work.share[0]
    if node.positive == NO_CLASS:
        return 0.0
    return work.left[node.positive] - weight * work.share[node.positive]


@inlined
def ceiling_of(
    node: Node, work: Work, pool: Pool, at: int, before: float, inside: float, floor: float
) -> float:
    """A gain that no cut inside a bucket can pass, whatever the order of its rows.

    `work.left` tallies the rows before the bucket. A centred sum strays furthest when all the
    rows that push it one way come first.
    """
    left, tallies = work.left, work.tallies
    if node.regression:
        centred = left[0] + left[1] - before * work.share[0]
        reach = max(-centred - tallies[at], centred + tallies[at + 1]) + inside * abs(work.share[0])
        squares, reaches = reach * reach, reach
    else:
        squares = reaches = 0.0
        for c in range(node.k):
            share, own = work.share[c], tallies[at + c]
            centred = left[c] - before * share
            reach = max(centred + own * (1 - share), (inside - own) * share - centred)
            squares += reach * reach * work.scale[c]
            reaches += reach * work.scale[c]
    after = pool.weight - before - inside
    product = min(before * (inside + after), (before + inside) * after)
    if product > 0:
        ceiling = squares * pool.weight / product
    elif before + after > 0:  # at either end, the sum also grows no faster than the weight
        ceiling = reaches * node.farthest * pool.weight / (before + after)
    else:
        return math.inf
    if node.entropy and ceiling >= floor:
        # Adding rows to a side never lowers its total entropy, so leave the bucket's rows out.
        for c in range(node.k):
            work.rest[c] = work.pooled[c] - left[c] - tallies[at + c]
        return min(ceiling, entropy_gain(node, pool, left, work.rest))
    return ceiling


def split_information(node: Node, left: float, pooled: float) -> float:
    """Weight times the entropy of a two-way split, with unpooled gaps as a third branch."""
    branches = x_log_x(left) + x_log_x(pooled - left) + x_log_x(node.weight - pooled)
    return x_log_x(node.weight) - branches
