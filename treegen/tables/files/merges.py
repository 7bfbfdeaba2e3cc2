"""The merged cells of a sheet, which fastexcel gives only in their first row."""

import io

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook

from treegen.dataset import Ints
from treegen.tables.files.open_document import Span, merged_spans
from treegen.tables.files.page import rows_equal


def merged_rows(
    content: bytes, ods_markup: bytes, sheet: str, page: pl.DataFrame, left: int
) -> dict[int, Ints]:
    """For each column with merged cells, the row that holds each row's value.

    The page starts `left` columns into the sheet.
    """
    if not any(column.has_nulls() for column in page):
        return {}
    origins: dict[int, Ints] = {}
    spans = merged_spans(ods_markup, sheet) if ods_markup else _excel_spans(content, sheet)
    for column, top, bottom in spans:
        if 0 <= (place := column - left) < page.width and bottom > top:
            if place not in origins:
                origins[place] = np.arange(page.height)
            origins[place][top : bottom + 1] = top
    if origins:  # a tall title or note adds no rows
        blank = np.flatnonzero(rows_equal(page, [""] * page.width))
        for rows in origins.values():
            rows[blank] = blank
    return {at: rows for at, rows in origins.items() if (rows != np.arange(page.height)).any()}


def _excel_spans(content: bytes, sheet: str) -> list[Span]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    merged = book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
    return [(column, top, bottom) for (top, column), (bottom, _) in merged]
