"""C4.5's error-based pruning with subtree raising, which sends the rows down the tree again."""

import math
from typing import NamedTuple

from treegen.jit.compiler import Array, inlined, kernel
from treegen.learners.kernels.criteria import SLACK
from treegen.learners.kernels.partition import scatter, weigh_branches
from treegen.learners.kernels.state import NO_BRANCH, Entries
from treegen.model.routing import MISSING, OTHER, RECORD, Routes, follow
from treegen.model.tree import LEAF

ALLOWANCE = 0.1  # errors that a simpler tree may add
NO_ROOM = -1
# What a frame of the stack is to do next.
PRUNE, TRY_RAISING, DECIDE, ESTIMATE, KEEP = range(5)
# A frame's fields: its branch, its entries, where free entries begin, and whom it reports to.
STEP, BRANCH, START, STOP, FREE, OWNER, HEAVIEST = range(7)
AS_LEAF, AS_IS, AS_RAISED = range(3)


class Shape(NamedTuple):
    """The tree's structure. A branch is a node, or past the nodes, a category with no node yet."""

    routes: Routes
    feature: Array
    stands_for: Array  # the node raised into this one's place, or itself
    sprouts: Array  # whether each category without a branch here gets a leaf of its own


class Rows(NamedTuple):
    cells: Array
    row_step: int
    column_step: int
    labels: Array
    shared: bool  # whether gaps go down every branch


class Scratch(NamedTuple):
    frames: Array
    errors: Array
    branch: Array
    slot_of: Array
    branch_of: Array
    sizes: Array
    masses: Array
    # The pruned tree: for each of its nodes, its parent and branch, and its class weights.
    records: Array
    counts: Array


@inlined
def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """The upper confidence limit of the errors among `weight` rows."""
    if weight <= 0:
        return 0.0
    whole = max(errors, 1.0)
    limit = max(weight, whole)
    if whole + 0.5 < weight:
        rate, spread = (whole + 0.5) / weight, z * z / weight
        root = z * math.sqrt(rate * (1 - rate) / weight + spread / (4 * weight))
        limit = weight * (rate + spread / 2 + root) / (1 + spread)
    if errors >= 1:
        return limit
    flawless = weight * (1 - math.exp(math.log(confidence) / weight))
    return flawless + errors * (limit - flawless)


@kernel(compile_seconds=1.5)
def prune_and_raise(
    shape: Shape,
    rows: Rows,
    entries: Entries,
    size: int,
    scratch: Scratch,
    confidence: float,
    z: float,
) -> int:
    """Prune `shape`, record the tree that is left, and return its number of nodes or NO_ROOM."""
    frames, errors, n_records = scratch.frames, scratch.errors, 0
    _push(frames, 0, KEEP, 0, 0, size, size, LEAF)
    _push(frames, 1, PRUNE, 0, 0, size, size, 0)
    height = 2
    while height:
        top = height - 1
        step, branch, owner = frames[top, STEP], frames[top, BRANCH], frames[top, OWNER]
        start, stop, free = frames[top, START], frames[top, STOP], frames[top, FREE]
        node = _node_of(shape, branch)
        if height + len(scratch.sizes) >= len(frames) or n_records == len(scratch.records):
            return NO_ROOM
        if step == TRY_RAISING:
            frames[top, STEP], errors[top, AS_RAISED] = DECIDE, errors[top, AS_LEAF]
            if _node_of(shape, frames[top, HEAVIEST]) != LEAF:
                errors[top, AS_RAISED] = 0.0
                _push(frames, height, ESTIMATE, frames[top, HEAVIEST], start, stop, free, top)
                height += 1
            continue
        if step == DECIDE:
            as_leaf, as_is, raised = (
                errors[top, AS_LEAF],
                errors[top, AS_IS],
                errors[top, AS_RAISED],
            )
            if as_leaf <= min(as_is, raised) + ALLOWANCE + SLACK:
                shape.feature[node], as_is = LEAF, as_leaf
            elif raised <= as_is + ALLOWANCE + SLACK:
                shape.stands_for[branch] = shape.stands_for[frames[top, HEAVIEST]]
                frames[top, STEP] = PRUNE
                continue
            errors[owner, AS_IS] += as_is
            height -= 1
            continue
        as_leaf = 0.0
        if node == LEAF or step != ESTIMATE:
            weight, right = _weigh_classes(rows, entries, start, stop, scratch.counts, n_records)
            as_leaf = estimated_errors(weight, weight - right, confidence, z)
        if step == KEEP:
            scratch.records[n_records, 0], scratch.records[n_records, 1] = owner, branch
            owner = n_records
            n_records += 1
        elif node == LEAF:
            errors[owner, AS_IS if step == PRUNE else AS_RAISED] += as_leaf
        if step == PRUNE and node != LEAF:
            frames[top, STEP], owner = TRY_RAISING, top
            errors[top, AS_LEAF], errors[top, AS_IS] = as_leaf, 0.0
        else:
            height -= 1
        if node == LEAF:
            continue
        count = _share_out(shape, rows, entries, scratch, node, start, stop - start, free)
        if count == NO_ROOM:
            return NO_ROOM
        heaviest, end = 0, scratch.sizes[count - 1]
        for b in range(count):
            first = scratch.sizes[b - 1] if b else free
            _push(
                frames, height + b, step, scratch.branch_of[b], first, scratch.sizes[b], end, owner
            )
            lead = scratch.masses[b] - scratch.masses[heaviest]
            later = scratch.branch_of[b] > scratch.branch_of[heaviest]
            heaviest = b if lead > SLACK or (lead > -SLACK and later) else heaviest
        frames[top, HEAVIEST] = scratch.branch_of[heaviest]
        height += count
    return n_records


@inlined
def _push(
    frames: Array, at: int, step: int, branch: int, start: int, stop: int, free: int, owner: int
) -> None:
    frames[at, STEP], frames[at, BRANCH], frames[at, OWNER] = step, branch, owner
    frames[at, START], frames[at, STOP], frames[at, FREE] = start, stop, free


@inlined
def _node_of(shape: Shape, branch: int) -> int:
    """The node whose test is made on this branch, or LEAF."""
    if branch >= len(shape.feature) or shape.feature[shape.stands_for[branch]] == LEAF:
        return LEAF
    return shape.stands_for[branch]


@inlined
def _weigh_classes(
    rows: Rows, entries: Entries, start: int, stop: int, counts: Array, at: int
) -> tuple[float, float]:
    for c in range(counts.shape[1]):
        counts[at, c] = 0.0
    for i in range(start, stop):
        counts[at, rows.labels[entries.rows[i]]] += entries.weights[i]
    weight = right = 0.0
    for c in range(counts.shape[1]):
        weight, right = weight + counts[at, c], max(right, counts[at, c])
    return weight, right


@inlined
def _share_out(
    shape: Shape,
    rows: Rows,
    entries: Entries,
    scratch: Scratch,
    node: int,
    start: int,
    size: int,
    free: int,
) -> int:
    """Copy a node's entries, branch by branch, to `free`. Returns the number of branches taken."""
    feature, count, slot_of = shape.feature[node], 0, scratch.slot_of
    other = shape.routes.steps[RECORD * node + OTHER]
    for i in range(size):
        x = rows.cells[entries.rows[start + i] * rows.row_step + feature * rows.column_step]
        scratch.branch[i] = NO_BRANCH
        if x == x or not rows.shared:
            branch = follow(shape.routes, node, feature, x)
            if shape.sprouts[node] and branch == other and x >= 0:
                branch = len(shape.feature) + int(x)
            if slot_of[branch] == NO_BRANCH:
                slot_of[branch], scratch.branch_of[count] = count, branch
                count += 1
            scratch.branch[i] = slot_of[branch]
    for b in range(count):
        slot_of[scratch.branch_of[b]] = NO_BRANCH
    if count == 0:
        scratch.branch_of[0], count = shape.routes.steps[RECORD * node + MISSING], 1
    taken, sizes, masses = scratch.branch, scratch.sizes, scratch.masses
    n_gaps = weigh_branches(entries, start, size, taken, count, sizes, masses)
    if free + size + n_gaps * (count - 1) > len(entries.rows):
        return NO_ROOM
    scatter(entries, start, size, taken, count, sizes, masses, n_gaps, NO_BRANCH, entries, free)
    return count
