"""Filling in and copying the table's bins."""

from treegen.jit import Array, bare, kernel
from treegen.learners.kernels.state import BINS, CUT, INFINITY_KEY, INTERVALS, Table, key_of

BLOCK = 256  # rows of a row-major table that stay in the cache while their columns are read


@kernel()
def fill_bins(source: Table, start: int, stop: int, flags: Array) -> None:
    """Bin some rows, and flag each bin that holds a value other than its edge."""
    table, mixed = bare(source), bare(flags)
    bins, edges, n_rows = table.bins, table.edges, table.n_rows
    for first in range(start, stop, BLOCK):
        for feature in range(table.n_features):
            ordered = table.kinds[feature] in (CUT, INTERVALS)
            for row in range(first, min(first + BLOCK, stop)):
                cell = row * table.row_step + feature * table.column_step
                key = key_of(table.bits[cell])
                if abs(key) > INFINITY_KEY:
                    own = 0
                elif ordered:
                    at = feature * BINS
                    for half in (128, 64, 32, 16, 8, 4, 2, 1):
                        at += half & -(edges[at + half - 1] < key)
                    mixed[at] |= edges[at] != key
                    own = at - feature * BINS + 1
                else:
                    own = int(table.cells[cell]) + 1
                bins[feature * n_rows + row] = own
