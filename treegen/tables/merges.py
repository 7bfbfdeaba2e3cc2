"""The merged cells of an .xlsx sheet, which fastexcel gives only in their first row."""

import io
import re
import zipfile
from xml.etree import ElementTree

import numpy as np
import polars as pl

from treegen.dataset import Ints
from treegen.tables.layout import rows_equal

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')


def column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - 64) * 26**at for at, letter in enumerate(letters[::-1]))


def merged_rows(content: bytes, sheet: str, page: pl.DataFrame, left: int) -> dict[int, Ints]:
    """For each column with merged cells, the row that holds each row's value.

    The page starts `left` columns into the sheet.
    """
    if not any(column.has_nulls() for column in page):
        return {}
    origins: dict[int, Ints] = {}
    for letters, top, bottom in _MERGED.findall(_sheet_xml(content, sheet)):
        place, start = column_number(letters) - 1 - left, int(top) - 1
        if 0 <= place < page.width and int(bottom) > int(top):
            if place not in origins:
                origins[place] = np.arange(page.height)
            origins[place][max(start, 0) : int(bottom)] = start
    if origins:  # a tall title or note adds no rows
        blank = np.flatnonzero(rows_equal(page, [""] * page.width))
        for rows in origins.values():
            rows[blank] = blank
    return {at: rows for at, rows in origins.items() if (rows != np.arange(page.height)).any()}


def _sheet_xml(content: bytes, sheet: str) -> bytes:
    """Empty for a workbook of another format."""
    if not content.startswith(b"PK"):
        return b""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        try:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            entry = {it.get("name"): it for it in book.iterfind(".//{*}sheet")}[sheet]
            [link] = [value for key, value in entry.items() if key.endswith("}id")]
            part = {it.get("Id"): it.get("Target", "") for it in links}[link]
            return archive.read(part[1:] if part.startswith("/") else f"xl/{part}")
        except KeyError:
            return b""
