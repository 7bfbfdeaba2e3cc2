"""Adding up entries by bucket: the hottest loops of all.

A load may have to wait until the address of every earlier store is known. So each loop works out
four addresses before it stores to any, which more than doubles its speed.
"""

from treegen.jit.compiler import inlined
from treegen.learners.kernels.state import BINS, Entries, Node, Table, Work

AT_ONCE = 4
NOT_SURVEYED = -1  # in place of a feature's place in `work.surveys`


@inlined
def tally(node: Node, work: Work, first: int, count: int, n_buckets: int) -> None:
    """Set `work.tallies` from the buckets of some entries."""
    tallies, bucket, label, amount = work.tallies, work.bucket, work.label, work.amount
    width, stop = node.width, first + count
    for i in range((n_buckets + 1) * width):
        tallies[i] = 0.0
    for i in range(first, stop - 3, 4):
        a, b = bucket[i] * width + label[i], bucket[i + 1] * width + label[i + 1]
        c, d = bucket[i + 2] * width + label[i + 2], bucket[i + 3] * width + label[i + 3]
        tallies[a] += amount[i]
        tallies[b] += amount[i + 1]
        tallies[c] += amount[i + 2]
        tallies[d] += amount[i + 3]
    for i in range(stop - count % 4, stop):
        tallies[bucket[i] * width + label[i]] += amount[i]
    if node.regression:
        for i in range(first, stop):
            tallies[bucket[i] * width + 2] += work.weight[i]
    if node.counted:
        for i in range(first, stop):
            tallies[bucket[i] * width + width - 1] += 1.0


@inlined
def survey(table: Table, entries: Entries, node: Node, work: Work, place: int, stop: int) -> None:
    """Tally the whole node by bin, into `work.surveys`, for the next AT_ONCE features that fit."""
    columns, found = work.sizes, 0
    for ahead in range(place, stop):
        if found < AT_ONCE and table.n_bins[work.drawn[ahead]] <= BINS:
            for spare in range(found, AT_ONCE):
                columns[spare] = work.drawn[ahead] * table.n_rows
            found += 1
    tallies, bins, rows = work.surveys, table.bins, entries.rows
    width, start = node.width, node.start
    first, second, third, fourth = columns[0], columns[1], columns[2], columns[3]
    span, regression, counted = (BINS + 1) * width, node.regression, node.counted
    for i in range(AT_ONCE * span):
        tallies[i] = 0.0
    for i in range(node.size):
        row, label, amount = rows[start + i], work.label[i], work.amount[i]
        a, b = bins[first + row] * width, bins[second + row] * width + span
        c, d = bins[third + row] * width + 2 * span, bins[fourth + row] * width + 3 * span
        _add(work, a, b, c, d, label, amount)
        if regression:
            _add(work, a, b, c, d, 2, work.weight[i])
        if counted:
            _add(work, a, b, c, d, width - 1, 1.0)


@inlined
def _add(work: Work, a: int, b: int, c: int, d: int, column: int, amount: float) -> None:
    tallies = work.surveys
    tallies[a + column] += amount
    tallies[b + column] += amount
    tallies[c + column] += amount
    tallies[d + column] += amount
