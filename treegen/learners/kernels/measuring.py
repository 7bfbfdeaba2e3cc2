"""Taking stock of a node before its splits are searched."""

from treegen.jit.compiler import inlined
from treegen.learners.kernels.criteria import SLACK, x_log_x
from treegen.learners.kernels.state import (
    NO_CLASS,
    Entries,
    Grown,
    Node,
    Settings,
    Table,
    Work,
)
from treegen.model.tree import LEAF

TIE = 1e-11  # of a node's weight or squared error: well above rounding, well below one row


@inlined
def measure_node(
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
    regression, positive = settings.n_classes == 0, NO_CLASS
    if regression:
        k = 2
        weight, scale, farthest = _centre_numbers(table, entries, work, grown, here, start, size)
        mixed = farthest > 0
    else:
        k, weight, bits = _weigh_classes(table, settings, entries, work, grown, here, start, size)
        mixed = k > 1 and bits >= settings.min_entropy * weight
        scale, farthest = weight, 1.0
        if grown.value[here, settings.positive] > 0:
            positive = int(work.place[settings.positive])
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
        positive=positive,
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
