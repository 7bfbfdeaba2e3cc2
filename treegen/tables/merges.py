"""The merged cells of a sheet, which fastexcel gives only in their first row."""

import io
import zipfile
from xml.etree import ElementTree

import numpy as np
import polars as pl
from python_calamine import CalamineWorkbook, MergedCellsNotSupported

from treegen.dataset import Ints
from treegen.tables.layout import rows_equal

Span = tuple[int, int, int]  # a column, its first row and its last, all counted from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_rows(content: bytes, sheet: str, page: pl.DataFrame, left: int) -> dict[int, Ints]:
    """For each column with merged cells, the row that holds each row's value.

    The page starts `left` columns into the sheet.
    """
    if not any(column.has_nulls() for column in page):
        return {}
    origins: dict[int, Ints] = {}
    for column, top, bottom in _spans(content, sheet):
        if 0 <= (place := column - left) < page.width and bottom > top:
            if place not in origins:
                origins[place] = np.arange(page.height)
            origins[place][top : bottom + 1] = top
    if origins:  # a tall title or note adds no rows
        blank = np.flatnonzero(rows_equal(page, [""] * page.width))
        for rows in origins.values():
            rows[blank] = blank
    return {at: rows for at, rows in origins.items() if (rows != np.arange(page.height)).any()}


def _spans(content: bytes, sheet: str) -> list[Span]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    try:
        merged = book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges
    except MergedCellsNotSupported:
        return _open_document_spans(content, sheet)
    return [(column, top, bottom) for (top, column), (bottom, _) in merged]


def _open_document_spans(content: bytes, sheet: str) -> list[Span]:
    """An .ods file gives no addresses, so rows and cells are counted, with their repeats."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        text = archive.read("content.xml")
    if b"number-rows-spanned" not in text:
        return []
    spans: list[Span] = []
    row = 0
    for _, element in ElementTree.iterparse(io.BytesIO(text)):
        if element.tag == f"{_TABLE}table-row":
            column = 0
            for cell in element:
                if (height := _count(cell, "rows-spanned")) > 1:
                    spans.append((column, row, row + height - 1))
                column += _count(cell, "columns-repeated")
            row += _count(element, "rows-repeated")
            element.clear()
        elif element.tag == f"{_TABLE}table":
            if element.get(f"{_TABLE}name") == sheet:
                break
            spans, row = [], 0
    return spans


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
