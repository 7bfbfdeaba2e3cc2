"""Sharing out a node's entries among its branches."""

from treegen.jit.compiler import Array, inlined
from treegen.learners.kernels.state import NO_BRANCH, Entries


@inlined
def weigh_branches(
    entries: Entries, start: int, size: int, branch: Array, count: int, sizes: Array, masses: Array
) -> int:
    """Count and weigh the entries of each branch, and return how many have NO_BRANCH."""
    weights, n_gaps = entries.weights, 0
    if count == 2:  # sums in registers do not wait on one another as stores do
        n_right, left, right = 0, 0.0, 0.0
        for i in range(size):
            b = branch[i]
            n_gaps, n_right = n_gaps + (b < 0), n_right + (b > 0)
            left, right = left + weights[start + i] * (b == 0), right + weights[start + i] * (b > 0)
        sizes[0], sizes[1], masses[0], masses[1] = size - n_gaps - n_right, n_right, left, right
        return n_gaps
    for b in range(count):
        sizes[b], masses[b] = 0, 0.0
    for i in range(size):
        b = branch[i]
        if b < 0:
            n_gaps += 1
        else:
            sizes[b] += 1
            masses[b] += weights[start + i]
    return n_gaps


@inlined
def scatter(
    entries: Entries,
    start: int,
    size: int,
    branch: Array,
    count: int,
    sizes: Array,
    masses: Array,
    n_gaps: int,
    heir: int,
    into: Entries,
    at: int,
) -> None:
    """Write the branches' entries end to end from `at`, leaving in `sizes` where each one stops.

    Gaps go to branch `heir` or, if that is NO_BRANCH, to all, weighted by their known weights.
    """
    known = 0.0
    for b in range(count):
        known += masses[b]
        own = sizes[b] + (n_gaps if heir in (b, NO_BRANCH) else 0)
        sizes[b] = at
        at += own
    if count == 2 and not n_gaps:
        left, right = sizes[0], sizes[1]
        for i in range(size):
            b = branch[i]
            place = left + b * (right - left)
            into.rows[place], into.weights[place] = (
                entries.rows[start + i],
                entries.weights[start + i],
            )
            left, right = left + 1 - b, right + b
        sizes[0], sizes[1] = left, right
        return
    for i in range(size):
        row, weight = entries.rows[start + i], entries.weights[start + i]
        b = heir if branch[i] < 0 else branch[i]
        if b >= 0:
            place = sizes[b]
            into.rows[place], into.weights[place] = row, weight
            sizes[b] = place + 1
            continue
        for b in range(count):
            into.rows[sizes[b]] = row
            into.weights[sizes[b]] = weight * (masses[b] / known if known > 0 else 1 / count)
            sizes[b] += 1
