"""Filling in and copying the table's bins."""

from treegen.jit import Array, kernel
from treegen.learners.kernels.state import BINS, CUT, INFINITY_KEY, INTERVALS, Table, key_of

BLOCK = 256  # rows of a row-major table that stay in the cache while their columns are read


@kernel()
def fill_bins(table: Table, start: int, stop: int, mixed: Array) -> None:
    """Bin some rows, and flag in `mixed` each bin that holds a value other than its edge."""
    bins, edges, n_rows = table.bins, table.edges, len(table.source)
    for first in range(start, stop, BLOCK):
        for feature in range(len(table.kinds)):
            ordered = table.kinds[feature] in (CUT, INTERVALS)
            for row in range(first, min(first + BLOCK, stop)):
                cell = (row * table.row_step + feature * table.column_step) & 0x7FFFFFFFFFFFFFFF
                key = key_of(table.bits[cell])
                if abs(key) > INFINITY_KEY:
                    own = 0
                elif ordered:
                    at = (feature * BINS) & 0x7FFFFFFF
                    for half in (128, 64, 32, 16, 8, 4, 2, 1):
                        at += half & -(edges[at + half - 1] < key)
                    mixed[at] |= edges[at] != key
                    own = at - feature * BINS + 1
                else:
                    own = int(table.cells[cell]) + 1
                bins[(feature * n_rows + row) & 0x7FFFFFFFFFFFFFFF] = own
