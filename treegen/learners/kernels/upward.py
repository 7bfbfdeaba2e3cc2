"""Passes between the leaves and the root. In preorder, every child comes after its parent."""

import math

from treegen.jit.compiler import Array, kernel

NONE = -1


@kernel()
def add_up(parent: Array, amounts: Array) -> None:
    """Add each node's row of amounts to all its ancestors' rows."""
    for node in range(len(parent) - 1, 0, -1):
        for column in range(amounts.shape[1]):
            amounts[parent[node], column] += amounts[node, column]


@kernel()
def collapse(
    parent: Array, cost: Array, slack: Array, twigs_only: bool, below: Array, is_leaf: Array
) -> None:
    """Make a leaf of each node that costs at most `slack` more than the best tree under it.

    With `twigs_only`, a node is kept if any of its children is kept.
    """
    for node in range(len(parent) - 1, -1, -1):
        is_leaf[node] = is_leaf[node] or cost[node] <= below[node] + slack[node]
        if node:
            kept = -math.inf if twigs_only else below[node]
            below[parent[node]] += cost[node] if is_leaf[node] else kept


@kernel()
def weakest_links(
    parent: Array, risk: Array, alpha: Array, saved: Array, added: Array, links: Array
) -> None:
    """For each node, the price of a leaf at which its subtree stops paying for itself.

    `saved` and `added` become the risk that the subtree saves and the leaves that it adds, just
    before that price. A node first absorbs the descendants that would outlast it, which it takes
    from a skew heap. `links` holds each node's heap and its two children within a heap.
    """
    for node in range(len(parent) - 1, -1, -1):
        heap = links[node, 0]
        if added[node] > 0:
            saved[node] += risk[node]
            added[node] -= 1
            while heap != NONE and alpha[heap] * added[node] >= saved[node] * (1 - 1e-9):
                saved[node] += saved[heap]
                added[node] += added[heap]
                heap = _meld(links, alpha, links[heap, 1], links[heap, 2])
            alpha[node] = max(saved[node], 0.0) / added[node] if added[node] > 0 else 0.0
            heap = _meld(links, alpha, heap, node)
        if node:
            above = parent[node]
            links[above, 0] = _meld(links, alpha, links[above, 0], heap)
            saved[above] -= risk[node]
            added[above] += links[node, 3]


def _meld(links: Array, alpha: Array, one: int, another: int) -> int:
    top = last = NONE
    while one != NONE or another != NONE:
        if one == NONE or (another != NONE and alpha[another] > alpha[one]):
            one, another = another, one
        if last == NONE:
            top = one
        else:
            links[last, 1] = one
        if another == NONE:
            break
        last, one = one, links[one, 2]
        links[last, 2] = links[last, 1]
    return top


@kernel()
def least_on_path(parent: Array, amounts: Array) -> None:
    """Lower each node's amount to the least on its path from the root."""
    for node in range(1, len(parent)):
        amounts[node] = min(amounts[node], amounts[parent[node]])


@kernel()
def blend_down(parent: Array, trust: Array, amounts: Array) -> None:
    """Keep a share `trust` of each node's row of amounts, and take the rest from its parent's."""
    for node in range(1, len(parent)):
        for column in range(amounts.shape[1]):
            inherited = amounts[parent[node], column]
            amounts[node, column] = inherited + trust[node] * (amounts[node, column] - inherited)
