"""A page: a frame with a column c0, c1, ... for each of its own, and a last one of row numbers."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from treegen.dataset import Flags
from treegen.tables.matching import fold

ROW = "row"

_AMOUNT = re.compile(r"\W{0,3}\d[\d.,' ]*(?:e[+-]?\d+)?\W{0,3}")


def is_amount(text: str) -> bool:
    return bool(_AMOUNT.fullmatch(text))


def texts(page: pl.DataFrame, at: int) -> list[str]:
    """The cells of a row, folded for comparing."""
    return ["" if cell is None else fold(str(cell)) for cell in page.row(at)[:-1]]


def rows_equal(page: pl.DataFrame, cells: Sequence[str]) -> Flags:
    """The rows that hold just these cells, spaces aside. Most are ruled out by one column."""
    left = None
    for place, cell in enumerate(cells):
        column = page.to_series(place) if left is None else page.to_series(place).gather(left)
        if column.dtype == pl.String:
            same = column.str.strip_chars().fill_null("") == cell.strip()
        else:
            same = column.is_null() & (not cell.strip())
        found = same.arg_true().to_numpy()
        left = found if left is None else left[found]
        if not len(left):
            break
    flags = np.zeros(page.height, bool)
    flags[left] = True
    return flags
