"""Sharing out a node's entries among its branches."""

from treegen.jit import Array, inlined
from treegen.learners.kernels.state import NO_BRANCH, Entries


@inlined
def weigh_branches(
    entries: Entries, start: int, size: int, branch: Array, count: int, sizes: Array, masses: Array
) -> int:
    """Count and weigh the entries of each branch, and return how many have NO_BRANCH."""
    for b in range(count):
        sizes[b], masses[b] = 0, 0.0
    n_gaps = 0
    for i in range(size):
        b = branch[i]
        if b < 0:
            n_gaps += 1
        else:
            sizes[b] += 1
            masses[b] += entries.weights[start + i]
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
