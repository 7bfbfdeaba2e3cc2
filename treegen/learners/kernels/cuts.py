"""The best cut on an ordered feature, found exactly without sorting the node's rows.

Rows are tallied into buckets, and the cuts between buckets are scored. A bucket is opened only if
its ceiling says that a cut inside it could do as well; its rows then go into finer buckets in the
same way. This is a radix sort that skips nearly all of its work.
"""

import math

from treegen.jit.compiler import inlined
from treegen.learners.kernels.criteria import (
    BITS_PER_NAT,
    SLACK,
    ceiling_of,
    excess_of,
    gain_of,
    pool_rows,
    size_of,
    split_information,
    weight_of,
)
from treegen.learners.kernels.state import (
    BINS,
    HIGHEST_KEY,
    LEARNED,
    LOWEST_KEY,
    NO_SPLIT,
    Entries,
    Node,
    Pool,
    Settings,
    Table,
    Work,
    draw,
    key_of,
)
from treegen.learners.kernels.tallies import NOT_SURVEYED, tally

FEW_ROWS = 16  # this many are ranked outright
ROWS_PER_BUCKET = 4
# Each level of buckets uses up at least seven of a key's 64 bits if it queues BINS of them.
MOST_QUEUED = 12 * BINS
CLOSED = -1


@inlined
def search_cut(
    table: Table,
    settings: Settings,
    entries: Entries,
    node: Node,
    work: Work,
    feature: int,
    floor: float,
    surveyed: int,
) -> None:
    """Record the feature's best cut, if it gains `floor` or more.

    Given its place in `work.surveys`, only the cuts between bins are scored, and `work.hopes` gets
    the highest ceiling.
    """
    thorough, shift, n_buckets = surveyed == NOT_SURVEYED, 0, table.n_bins[feature]
    if thorough:
        shift, n_buckets = _bucket_by_bin(table, settings, entries, node, work, feature)
    best, threshold, gaps_left, left_weight, n_cuts = NO_SPLIT, HIGHEST_KEY, 0, 0.0, 0
    # The first pass takes all entries. Later ones take a bucket's, copied in after the node's own.
    first, count, member, queued = 0, node.size, 0, 0
    pool, n_sides = Pool(0.0, 0.0, 0.0, 0.0), 1
    for c in range(node.width):
        work.bases[c] = 0.0
    work.hopes[feature] = NO_SPLIT
    while True:
        if thorough:
            tally(node, work, first, count, n_buckets)
        else:
            for i in range((n_buckets + 1) * node.width):
                work.tallies[i] = work.surveys[surveyed * (BINS + 1) * node.width + i]
        if first == 0:
            pool = pool_rows(settings, node, work, _least_side(settings, node, work))
            n_sides += settings.gaps == LEARNED and weight_of(node, work.gaps, 0) > 0
        _close_settled(table, settings, work, feature, shift, n_buckets, first > 0, count)
        for side in range(n_sides):
            gain, bucket, weight, valid = _scan(
                node,
                work,
                pool,
                queued,
                side,
                n_buckets,
                first > 0,
                max(floor, best),
                settings.c45,
                table.slopes[feature],
            )
            n_cuts += valid
            if gain > NO_SPLIT and gain >= best - node.tolerance:
                if first == 0 and not settings.random:
                    key = table.edges[feature * BINS + min(bucket << shift, BINS) - 1]
                else:
                    key = _highest_key(work, first, count, bucket)
                if gain > best + node.tolerance or key < threshold:
                    best, threshold, gaps_left, left_weight = gain, key, side, weight
        # C4.5 charges for the number of cuts, so it must see them all.
        wanted = 0.0 if settings.c45 else max(floor, best, 0.0) - node.tolerance
        hope = NO_SPLIT
        for bucket in range(1, n_buckets + 1):
            hope = max(hope, work.ceiling[bucket])
        if not thorough:
            work.hopes[feature] = hope
        elif hope >= wanted:
            queued = _queue(node, work, first, count, member, n_buckets, queued, wanted)
        n_buckets = 0
        while queued and n_buckets < 2:
            queued -= 1
            if work.ceilings[queued] >= wanted:
                first, member = node.size, work.bounds[2 * queued]
                count = work.bounds[2 * queued + 1] - member
                n_buckets = _bucket_by_key(table, entries, node, work, feature, member, count)
        if n_buckets < 2:
            break
    if settings.c45 and best > NO_SPLIT:
        best -= math.log(n_cuts) * BITS_PER_NAT if node.entropy else 0.0
        best = best if best > node.tolerance else NO_SPLIT
    work.gains[feature], work.thresholds[feature] = best, threshold
    work.gaps_left[feature] = gaps_left
    if settings.by_ratio:
        work.split_info[feature] = split_information(node, left_weight, pool.weight)


@inlined
def _least_side(settings: Settings, node: Node, work: Work) -> float:
    if not settings.c45:
        return settings.min_leaf
    known = node.weight - weight_of(node, work.tallies, 0)
    return max(settings.min_leaf, min(0.1 * known / settings.n_classes, 25.0))


@inlined
def _bucket_by_bin(
    table: Table, settings: Settings, entries: Entries, node: Node, work: Work, feature: int
) -> tuple[int, int]:
    """Bucket all entries by their bins, merging 2**shift bins into one for a small node."""
    n_bins, shift = table.n_bins[feature], 0
    if table.any_mixed[feature] or n_bins > 4 * node.size:
        wanted = node.size // ROWS_PER_BUCKET if node.size > FEW_ROWS else 1
        while (n_bins - 1) >> shift >= wanted:
            shift += 1
    column = feature * table.n_rows
    bins, rows, bucket = table.bins, entries.rows, work.bucket
    start, rounding = node.start, (1 << shift) - 1
    for i in range(node.size):
        bucket[i] = (bins[column + rows[start + i]] + rounding) >> shift
    if settings.random:
        _bucket_at_random(table, entries, node, work, feature)
        return 0, 2
    return shift, (n_bins + rounding) >> shift


@inlined
def _bucket_at_random(table: Table, entries: Entries, node: Node, work: Work, feature: int) -> None:
    """Two buckets, parted at a point drawn evenly between the least and greatest value."""
    low, high = math.inf, -math.inf
    for i in range(node.size):
        if work.bucket[i]:
            x = table.cells[cell_of(table, entries.rows[node.start + i], feature)]
            low, high = min(low, x), max(high, x)
    part = draw(work.random, 1 << 30) / (1 << 30)
    point = low * (1 - part) + high * part
    if not low <= point < high:
        point = low
    for i in range(node.size):
        if work.bucket[i]:
            cell = cell_of(table, entries.rows[node.start + i], feature)
            work.bucket[i] = 1 + (table.cells[cell] > point)
            work.key[i] = key_of(table.bits[cell])


@inlined
def cell_of(table: Table, row: int, feature: int) -> int:
    return table.source[row] * table.row_step + feature * table.column_step


@inlined
def _bucket_by_key(
    table: Table, entries: Entries, node: Node, work: Work, feature: int, member: int, count: int
) -> int:
    """Copy in an opened bucket's entries and bucket them finer. The last bucket is never empty."""
    key, bucket, first = work.key, work.bucket, node.size
    low, high = HIGHEST_KEY, LOWEST_KEY
    for j in range(count):
        i = work.member[member + j]
        key[j] = own = key_of(table.bits[cell_of(table, entries.rows[node.start + i], feature)])
        low, high = min(low, own), max(high, own)
        work.label[first + j], work.amount[first + j] = work.label[i], work.amount[i]
        if node.regression:
            work.weight[first + j] = work.weight[i]
    if low == high:
        return 0
    if count <= FEW_ROWS:
        last = 0
        for j in range(count):
            rank, own = 1, key[j]
            for other in range(count):
                rank += key[other] < own
            bucket[first + j] = rank
            last = max(last, rank)
        return last
    shift, wanted = 0, min(count, BINS)
    for step in (32, 16, 8, 4, 2, 1):
        if (high >> (shift + step)) - (low >> (shift + step)) >= wanted:
            shift += step
    if shift or high >= low + wanted:
        shift += 1
    for j in range(count):
        bucket[first + j] = (key[j] >> shift) - (low >> shift) + 1
    return (high >> shift) - (low >> shift) + 1


@inlined
def _close_settled(
    table: Table,
    settings: Settings,
    work: Work,
    feature: int,
    shift: int,
    n_buckets: int,
    by_key: bool,
    count: int,
) -> None:
    """Clear the ceilings, and mark as CLOSED each bucket that is known to hold a single value."""
    settled = count <= FEW_ROWS if by_key else settings.random
    by_bin = not (by_key or shift)
    for bucket in range(1, n_buckets + 1):
        single = settled or (by_bin and not table.mixed[feature * BINS + bucket - 1])
        work.slot[bucket] = CLOSED if single else 0
        work.ceiling[bucket] = NO_SPLIT


@inlined
def _scan(
    node: Node,
    work: Work,
    pool: Pool,
    base: int,
    gaps_left: int,
    n_buckets: int,
    skip_last: bool,
    floor: float,
    open_all: bool,
    slope: int,
) -> tuple[float, int, float, int]:
    """Score the cut after each bucket, and raise each bucket's ceiling.

    Returns the best gain, its bucket, the weight to its left, and how many cuts were allowed.
    """
    tallies, left, width, least = work.tallies, work.left, node.width, pool.least
    for c in range(width):
        left[c] = work.bases[base * width + c] + gaps_left * work.gaps[c]
    weight = weight_of(node, left, 0)
    size = size_of(node, left, 0, weight)
    best, best_bucket, best_weight, n_cuts = NO_SPLIT, 0, 0.0, 0
    floor -= node.tolerance
    steered_below = 0.0
    if slope:  # with every value on the left, a split only parts gaps from values, and has no slope
        steered_below = pool.weight - SLACK - (1 - gaps_left) * weight_of(node, work.gaps, 0)
    for bucket in range(1, n_buckets + 1):
        at = bucket * width
        inside = weight_of(node, tallies, at)
        if inside == 0:
            continue
        reached = size + size_of(node, tallies, at, inside)
        if work.slot[bucket] != CLOSED and reached > least and pool.size - size > least:
            if open_all:
                work.ceiling[bucket] = math.inf
            else:
                ceiling = ceiling_of(node, work, pool, at, weight, inside, floor)
                if ceiling >= floor and _may_hide_best(node, work, pool, at, inside, size, reached):
                    work.ceiling[bucket] = max(work.ceiling[bucket], ceiling)
        if skip_last and bucket == n_buckets:  # that cut was scored a level up
            break
        for c in range(width):
            left[c] += tallies[at + c]
        weight += inside
        size = reached
        if size >= least and pool.size - size >= least:
            n_cuts += 1
            gain = gain_of(node, work, pool, weight, floor)
            if gain >= floor and gain > best + node.tolerance and gain > NO_SPLIT:
                if weight < steered_below and slope * excess_of(node, work, weight) > 0:
                    continue
                best, best_bucket, best_weight = gain, bucket, weight
                floor = max(floor, gain - node.tolerance)
    return best, best_bucket, best_weight, n_cuts


@inlined
def _may_hide_best(
    node: Node, work: Work, pool: Pool, at: int, inside: float, size: float, reached: float
) -> bool:
    """Along a run of one class the gain is convex, so it peaks at an end, if both are allowed."""
    if node.regression:
        return reached - size > 1
    if 0 < size < pool.least or 0 < pool.size - reached < pool.least:
        return True
    heaviest = 0.0
    for c in range(node.k):
        heaviest = max(heaviest, work.tallies[at + c])
    return heaviest < inside


@inlined
def _highest_key(work: Work, first: int, count: int, bucket: int) -> int:
    highest = LOWEST_KEY
    for j in range(count):
        if 0 < work.bucket[first + j] <= bucket:
            highest = max(highest, work.key[j])
    return highest


@inlined
def _queue(
    node: Node,
    work: Work,
    first: int,
    count: int,
    member: int,
    n_buckets: int,
    queued: int,
    wanted: float,
) -> int:
    """Queue the buckets whose ceilings reach `wanted`, gathering each one's members together."""
    slot, bounds, left, width, before = work.slot, work.bounds, work.left, node.width, queued
    for c in range(width):
        left[c] = work.bases[queued * width + c]
    slot[0] = CLOSED
    for bucket in range(1, n_buckets + 1):
        slot[bucket] = CLOSED
        if work.ceiling[bucket] >= wanted:
            slot[bucket], work.ceilings[queued] = queued, work.ceiling[bucket]
            bounds[2 * queued + 1] = 0
            for c in range(width):
                work.bases[queued * width + c] = left[c]
            queued += 1
        for c in range(width):
            left[c] += work.tallies[bucket * width + c]
    picked, bucket_of, n_picked = work.branch, work.bucket, 0
    for j in range(count):
        picked[n_picked] = j
        n_picked += slot[bucket_of[first + j]] != CLOSED
    for place in range(n_picked):
        j = picked[place]
        bounds[2 * slot[bucket_of[first + j]] + 1] += 1
        work.key[place] = work.member[member + j] if first else j
    for waiting in range(before, queued):
        size = bounds[2 * waiting + 1]
        bounds[2 * waiting] = bounds[2 * waiting + 1] = member
        member += size
    for place in range(n_picked):
        end = 2 * slot[bucket_of[first + picked[place]]] + 1
        work.member[bounds[end]] = work.key[place]
        bounds[end] += 1
    return queued
