"""Growing a subtree depth first."""

from treegen.jit.compiler import Array, bare, inlined, kernel
from treegen.learners.kernels.categories import sort_buckets
from treegen.learners.kernels.criteria import SLACK
from treegen.learners.kernels.cuts import cell_of
from treegen.learners.kernels.measuring import measure_node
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
        node, splittable = measure_node(table, settings, entries, work, grown, here, start, size)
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
