"""From the pieces that the growing kernel makes to one tree."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from treegen.dataset import Floats
from treegen.learners.growing.binning import cuts_between, from_keys
from treegen.learners.kernels.state import BINS, CUT, INTERVALS, Grown, Table
from treegen.model.tree import LEAF, Tree, starts
from treegen.schema import Feature


@dataclass
class Piece:
    """A subtree, some of whose nodes stand for the roots of further pieces."""

    nodes: Grown
    sequels: dict[int, "Piece"] = field(default_factory=dict)


def assemble(
    root: Piece, table: Table, features: Sequence[Feature], seen: dict[int, Floats] | None
) -> Tree:
    """Join the pieces and place the cuts: on a value in `seen` if given, else mid-gap."""
    pieces = [root]
    for piece in pieces:
        pieces += piece.sequels.values()
    node_start = starts(np.array([len(piece.nodes.feature) for piece in pieces]))
    key_start = starts(np.array([len(piece.nodes.keys) for piece in pieces]))
    grown = Grown(*map(np.concatenate, zip(*(piece.nodes for piece in pieces), strict=True)))
    real = np.arange(len(grown.feature), dtype=np.int32)
    stand_ins = [node_start[p] + node for p, piece in enumerate(pieces) for node in piece.sequels]
    real[stand_ins] = node_start[1:-1]
    grown.feature[stand_ins] = LEAF
    inner = grown.feature != LEAF
    n_keys = np.where(inner, grown.n_keys, 0)
    offset = np.repeat(node_start[:-1], np.diff(node_start))
    own_start = starts(n_keys)
    owner = np.repeat(np.arange(len(inner)), n_keys)
    first_key = grown.first_key + np.repeat(key_start[:-1], np.diff(node_start))
    picked = first_key[owner] + np.arange(len(owner)) - own_start[owner]
    return Tree(
        feature=grown.feature,
        key_start=own_start,
        keys=_keys(grown, owner, grown.keys[picked], table, features, seen),
        children=real[grown.children[picked] + offset[owner]],
        other=real[np.where(inner, grown.other + offset, 0)],
        missing=real[np.where(inner, grown.missing + offset, 0)],
        value=grown.value,
        weight=grown.weight,
        rows=grown.rows,
        variance=grown.variance,
    ).in_preorder()


def _keys(
    grown: Grown,
    owner: np.ndarray,
    bins: np.ndarray,
    table: Table,
    features: Sequence[Feature],
    seen: dict[int, Floats] | None,
) -> Floats:
    feature = grown.feature[owner]
    keys = bins - 1.0
    tops = table.kinds[feature] == INTERVALS
    keys[tops] = from_keys(table.edges[feature[tops] * BINS + bins[tops] - 1])
    cut = np.flatnonzero(table.kinds[feature] == CUT)
    feature = feature[cut]
    below, above = from_keys(grown.below[owner[cut]]), from_keys(grown.above[owner[cut]])
    is_date = np.array([each.kind == "date" for each in features])
    cuts = cuts_between(below, above, is_date[feature])
    for place, values in (seen or {}).items():
        own = np.flatnonzero((feature == place) & np.isfinite(below) & np.isfinite(above))
        middle = below[own] / 2 + above[own] / 2
        # A value that is the middle in decimal may lie a rounding above it in binary.
        middle += (above[own] / 2 - below[own] / 2) * 1e-9
        middle = np.clip(middle, below[own], np.nextafter(above[own], -np.inf))
        cuts[own] = values[np.searchsorted(values, middle, side="right") - 1] + 0.0
    keys[cut] = cuts
    return keys
