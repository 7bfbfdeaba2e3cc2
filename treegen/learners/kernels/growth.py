"""Growing a subtree depth first."""

from treegen.jit.compiler import Array, bare, inlined, kernel
from treegen.learners.kernels.categories import sort_buckets
from treegen.learners.kernels.criteria import SLACK, x_log_x
from treegen.learners.kernels.cuts import cell_of
from treegen.learners.kernels.partition import scatter, weigh_branches
from treegen.learners.kernels.selection import NO_FEATURE, choose_feature
from treegen.learners.kernels.state import (
    BINS,
    CUT,
    HIGHEST_KEY,
    INTERVALS,
    LEARNED,
    LOWEST_KEY,
    MERGED,
    MULTIWAY,
    NO_BRANCH,
    NO_BUCKET,
    SHARED,
    SUBSET,
    Entries,
    Grown,
    Node,
    Settings,
    Table,
    Work,
    key_of,
)
from treegen.model.tree import LEAF

TIE = 1e-11  # of a node's weight or squared error: well above rounding, well below one row


@kernel(compile_seconds=6.0)
def grow(
    source: Table,
    settings: Settings,
    pending: Entries,
    buffer: Entries,
    scratch: Work,
    output: Grown,
    stack: Array,
    progress: Array,
    max_splits: int,
) -> bool:
    """Grow the nodes on `stack`. Each row is a node, its first and last entry, and its depth.

    `progress` holds the numbers of nodes, of keys and of rows on the stack. Returns whether it
    paused after `max_splits`, and so can go on. Otherwise it is done, or has run out of room.
    """
    node_room, entry_room = len(output.feature), len(pending.rows)
    table, entries, work, grown = bare(source), bare(pending), bare(scratch), bare(output)
    spare = bare(buffer)
    n_nodes, n_keys, height, n_splits = progress[0], progress[1], progress[2], 0
    while height and n_splits < max_splits:
        top = height - 1
        here, start, depth = stack[top, 0], stack[top, 1], stack[top, 3]
        size = stack[top, 2] - start
        node, splittable = _measure(table, settings, entries, work, grown, here, start, size)
        feature, n_present = NO_FEATURE, 0
        if splittable and depth < settings.max_depth:
            feature, n_present = choose_feature(table, settings, entries, node, work)
        least = settings.min_gain * node.weight - node.tolerance
        if feature == NO_FEATURE or work.gains[feature] < least:
            height -= 1
            continue
        kind = table.kinds[feature]
        if kind == CUT:
            count, heir = _branch_by_cut(table, settings, entries, node, work, grown, here, feature)
        else:
            count, heir = _branch_by_category(node, work, kind, n_present)
        n_gaps = weigh_branches(entries, start, size, work.branch, count, work.sizes, work.masses)
        n_entries = size
        if settings.gaps == SHARED:
            n_entries += n_gaps * (count - 1)
        full = n_nodes + count >= node_room or n_keys + n_present >= node_room
        if full or start + n_entries > entry_room:
            break
        heaviest = 0
        for b in range(count):
            if work.masses[b] > work.masses[heaviest] + SLACK:
                heaviest = b
        if n_gaps == 0 or heir == NO_BRANCH:
            heir = heaviest
        grown.feature[here], grown.gain[here] = feature, work.gains[feature]
        grown.first_key[here], grown.missing[here] = n_keys, n_nodes + heir
        n_keys = _link(work, grown, here, kind, n_present, count, heaviest, n_nodes, n_keys)
        if settings.gaps == SHARED:  # the heir only serves in use
            heir = NO_BRANCH
        scatter(
            entries,
            start,
            size,
            work.branch,
            count,
            work.sizes,
            work.masses,
            n_gaps,
            heir,
            spare,
            0,
        )
        for i in range(n_entries):
            entries.rows[start + i], entries.weights[start + i] = spare.rows[i], spare.weights[i]
        # The last branch goes on top, so the node in hand always ends the entries in use.
        for b in range(count):
            stack[top + b, 0], stack[top + b, 3] = n_nodes + b, depth + 1
            stack[top + b, 1] = start + (work.sizes[b - 1] if b else 0)
            stack[top + b, 2] = start + work.sizes[b]
        height += count - 1
        n_nodes += count + 1 if kind == MULTIWAY else count  # with its fallback leaf
        n_splits += 1
    progress[0], progress[1], progress[2] = n_nodes, n_keys, height
    return n_splits == max_splits


@inlined
def _measure(
    table: Table,
    settings: Settings,
    entries: Entries,
    work: Work,
    grown: Grown,
    here: int,
    start: int,
    size: int,
) -> tuple[Node, bool]:
    """Record a node as a leaf, ready its entries for tallying, and say whether it may split."""
    regression = settings.n_classes == 0
    if regression:
        k = 2
        weight, scale, farthest = _centre_numbers(table, entries, work, grown, here, start, size)
        mixed = farthest > 0
    else:
        k, weight, bits = _weigh_classes(table, settings, entries, work, grown, here, start, size)
        mixed = k > 1 and bits >= settings.min_entropy * weight
        scale, farthest = weight, 1.0
    width = k + regression + settings.counted
    if settings.counted:
        work.total[width - 1] = size
    grown.feature[here], grown.n_keys[here] = LEAF, 0
    grown.weight[here], grown.rows[here] = weight, size
    held = weight + SLACK if settings.c45 else float(size)
    large = held >= 2 * settings.min_leaf and held >= settings.min_split
    splittable, variance, row_weight = mixed and large, 0.0, 1.0
    if splittable and settings.shrinks:
        variance, row_weight = _noise(work, regression, k, size, weight)
    node = Node(
        start=start,
        size=size,
        k=k,
        width=width,
        regression=regression,
        entropy=settings.entropy,
        counted=settings.counted,
        weight=weight,
        variance=variance,
        row_weight=row_weight,
        farthest=farthest,
        tolerance=TIE * scale,
    )
    return node, splittable


@inlined
def _noise(work: Work, regression: bool, k: int, size: int, weight: float) -> tuple[float, float]:
    """The node's variance, and the weight that is worth one row of evidence.

    A row that was drawn twice, or weighted up, is no more evidence than any other.
    """
    purity = 0.0
    for c in range(0 if regression else k):
        work.share[c] = work.total[c] / weight
        purity += work.share[c] * work.share[c]
    squares = weighted_squares = 0.0
    for i in range(size):
        if regression:
            own = work.weight[i]
            square = work.amount[i] * work.amount[i] / own
        else:
            own = work.amount[i]
            square = own * (1 - 2 * work.share[work.label[i]] + purity)
        squares += square
        weighted_squares += square * own
    if squares <= 0 or weighted_squares <= 0:  # too small for a double
        return 0.0, 1.0
    return squares / weight, weighted_squares / squares


@inlined
def _weigh_classes(
    table: Table,
    settings: Settings,
    entries: Entries,
    work: Work,
    grown: Grown,
    here: int,
    start: int,
    size: int,
) -> tuple[int, float, float]:
    """The number of classes present, their weight and their total entropy, if that is wanted."""
    label, amount, total, place = work.label, work.amount, work.total, work.place
    for c in range(settings.n_classes):
        total[c] = 0.0
    rows, weights, labels = entries.rows, entries.weights, table.labels
    for i in range(size):
        label[i], amount[i] = labels[rows[start + i]], weights[start + i]
    if settings.n_classes == 2:  # sums in registers do not wait on one another as stores do
        first = second = 0.0
        for i in range(size):
            first += amount[i] * (1 - label[i])
            second += amount[i] * label[i]
        total[0], total[1] = first, second
    else:
        for i in range(size):
            total[label[i]] += amount[i]
    k, weight, purity = 0, 0.0, 0.0
    for c in range(settings.n_classes):
        grown.value[here, c] = total[c]
        if total[c] > 0:  # absent classes are dropped, which keeps deep tallies narrow
            weight += total[c]
            purity += x_log_x(total[c]) if settings.min_entropy > 0 else 0.0
            place[c], total[k] = k, total[c]
            k += 1
    if 1 < k < settings.n_classes:
        for i in range(size):
            label[i] = place[label[i]]
    grown.variance[here] = 0.0
    bits = x_log_x(weight) - purity if settings.min_entropy > 0 else 0.0
    return k, weight, bits


@inlined
def _centre_numbers(
    table: Table, entries: Entries, work: Work, grown: Grown, here: int, start: int, size: int
) -> tuple[float, float, float]:
    """The weight, the squared error and the greatest distance from the mean."""
    # Measuring from the first number makes the mean of equal numbers exactly that number.
    origin = table.numbers[entries.rows[start]]
    weight = offset = 0.0
    for i in range(size):
        work.weight[i] = own = entries.weights[start + i]
        work.amount[i] = table.numbers[entries.rows[start + i]] - origin
        weight += own
        offset += own * work.amount[i]
    shift = offset / weight
    below = above = squares = farthest = 0.0
    for i in range(size):
        distance = work.amount[i] - shift
        work.label[i] = distance > 0
        work.amount[i] = amount = distance * work.weight[i]
        below, above = below + min(amount, 0.0), above + max(amount, 0.0)
        squares += amount * distance
        farthest = max(farthest, abs(distance))
    work.total[0], work.total[1], work.total[2] = below, above, weight
    grown.value[here, 0] = (origin * weight + offset) / weight if farthest else origin
    grown.variance[here] = squares / weight
    return weight, squares, 2 * farthest


@inlined
def _branch_by_cut(
    table: Table,
    settings: Settings,
    entries: Entries,
    node: Node,
    work: Work,
    grown: Grown,
    here: int,
    feature: int,
) -> tuple[int, int]:
    """Give each entry its branch, and note the values on either side of the cut.

    Returns the number of branches, and the heir.
    """
    threshold, below, above = work.thresholds[feature], LOWEST_KEY, HIGHEST_KEY
    bins, rows, bucket, branch = table.bins, entries.rows, work.bucket, work.branch
    column, start, cut_bin = feature * table.n_rows, node.start, 1
    for level in range(7, -1, -1):  # a binary search for the bin that holds the cut
        probe = feature * BINS + cut_bin + (1 << level) - 2
        cut_bin += int(table.edges[probe] < threshold) << level
    # The bins settle most rows. Only those in or next to the cut's own bin need their values read.
    low, high = 1, BINS
    for i in range(node.size):
        bucket[i] = own = bins[column + rows[start + i]]
        branch[i] = int(own > cut_bin) + NO_BRANCH * (own == 0)
        # The nearest bins in use on either side, by arithmetic, as a branch would be mispredicted.
        low = max(low, own * (own < cut_bin))
        high = min(high, own + BINS * (own <= cut_bin))
    for i in range(node.size):
        if (bucket[i] - low) | (high - bucket[i]) >= 0:  # low <= bucket[i] <= high
            key = key_of(table.bits[cell_of(table, rows[start + i], feature)])
            branch[i] = key > threshold
            below = max(below, key if key <= threshold else LOWEST_KEY)
            above = min(above, key if key > threshold else HIGHEST_KEY)
    grown.below[here], grown.above[here] = below, above
    if settings.gaps != LEARNED:
        return 2, NO_BRANCH
    return 2, 0 if work.gaps_left[feature] else 1


@inlined
def _branch_by_category(node: Node, work: Work, kind: int, n_present: int) -> tuple[int, int]:
    """Give each entry its branch, and leave the buckets in `work.order`, sorted by category."""
    for bucket in range(1, n_present + 1):
        work.order[bucket - 1], work.masses[bucket] = bucket, 0.0
        if kind == SUBSET and work.side[bucket] == MERGED:
            work.side[bucket] = work.side[work.rare[0]]
    sort_buckets(work, n_present)
    flipped = work.side[work.order[0]]  # the first category's side comes first
    heir = work.side[0] ^ flipped if kind == SUBSET else NO_BRANCH
    for place in range(n_present):
        bucket = work.order[place]
        work.side[bucket] = work.side[bucket] ^ flipped if kind == SUBSET else place
    work.side[0] = NO_BRANCH
    for i in range(node.size):
        work.branch[i] = work.side[work.bucket[i]]
    n_branches = 2 if kind == SUBSET else n_present
    return n_branches, heir


@inlined
def _link(
    work: Work,
    grown: Grown,
    here: int,
    kind: int,
    n_present: int,
    count: int,
    heaviest: int,
    first_child: int,
    n_keys: int,
) -> int:
    """Write a node's keys and children, and return the new number of keys."""
    other = count - 1
    if kind == SUBSET:  # an unseen category is a rare one, if the node has any
        other = heaviest if work.rare[0] == NO_BUCKET else work.side[work.rare[0]]
    if kind == CUT:
        if grown.above[here] == HIGHEST_KEY:  # the split only parts gaps from values
            other = 0
        else:
            grown.keys[n_keys], grown.children[n_keys] = 0, first_child
            n_keys += 1
    elif kind == MULTIWAY:  # other values get a leaf of their own, with this node's answer
        other, fallback = count, first_child + count
        grown.feature[fallback], grown.n_keys[fallback] = LEAF, 0
        grown.weight[fallback], grown.rows[fallback] = 0.0, 0
        grown.variance[fallback] = grown.variance[here]
        for c in range(grown.value.shape[1]):
            grown.value[fallback, c] = grown.value[here, c]
    n_listed = n_present - 1 if kind == INTERVALS else n_present  # the last has no upper end
    for place in range(n_listed):
        bucket = work.order[place]
        if work.side[bucket] != other:
            grown.keys[n_keys] = work.present[bucket]
            grown.children[n_keys] = first_child + work.side[bucket]
            n_keys += 1
    grown.other[here], grown.n_keys[here] = first_child + other, n_keys - grown.first_key[here]
    return n_keys
