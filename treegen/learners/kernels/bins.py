"""Filling in the table's bins."""

from typing import NamedTuple

from treegen.jit.compiler import Array, bare, kernel
from treegen.learners.kernels.state import BINS, CUT, INTERVALS, Table, key_of

BLOCK = 256  # rows of a row-major table that stay in the cache while their columns are read
SQUARES = 1024


class Grid(NamedTuple):
    """SQUARES equal squares per feature, which leave little or nothing of a binary search."""

    origin: Array
    scale: Array
    first_edge: Array  # per square: how many edges lie in earlier squares
    depth: Array  # per feature: the steps of a search that covers any one square's edges


@kernel()
def fill_bins(source: Table, squares: Grid, start: int, stop: int, flags: Array) -> None:
    """Bin some rows, and flag each bin that holds a value other than its edge."""
    table, grid, mixed = bare(source), bare(squares), bare(flags)
    bins, edges, cells, bits = table.bins, table.edges, table.cells, table.bits
    for first in range(start, stop, BLOCK):
        for feature in range(table.n_features):
            ordered = table.kinds[feature] == CUT or table.kinds[feature] == INTERVALS
            origin, scale, depth = grid.origin[feature], grid.scale[feature], grid.depth[feature]
            lowest, column = feature * BINS, feature * table.n_rows
            for row in range(first, min(first + BLOCK, stop)):
                cell = row * table.row_step + feature * table.column_step
                x = cells[cell]
                if x != x:
                    bins[column + row] = 0
                elif ordered:
                    key, square = key_of(bits[cell]), (x - origin) * scale
                    square = square if square > 0 else 0.0
                    square = square if square < SQUARES - 1 else SQUARES - 1.0
                    at = lowest + grid.first_edge[feature * SQUARES + int(square)]
                    for level in range(depth - 1, -1, -1):  # a shift, so as not to be a branch
                        at += int(edges[at + (1 << level) - 1] < key) << level
                    if (edges[at] != key) > mixed[at]:  # a store every time would stall the loads
                        mixed[at] = 1
                    bins[column + row] = at - lowest + 1
                else:
                    bins[column + row] = int(x) + 1
