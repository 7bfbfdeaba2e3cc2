"""What the workbook readers leave out of an .ods file."""

import io
import zipfile
from xml.etree import ElementTree

from treegen.base.errors import DataError

Span = tuple[int, int, int]  # a column, its first row and its last, all counted from 0
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_markup(archive: zipfile.ZipFile, name: str) -> bytes:
    """The XML of all the sheets, which is empty for a workbook of another format."""
    markup = archive.read("content.xml") if "content.xml" in archive.namelist() else b""
    if b'value-type="time"' in markup:  # fastexcel would give these as empty cells
        raise DataError(
            f"{name} holds times of day or durations, which cannot be read from an .ods file. "
            "Save it as .xlsx."
        )
    return markup


def merged_spans(markup: bytes, sheet: str) -> list[Span]:
    """An .ods file gives no addresses, so rows and cells are counted, with their repeats."""
    if b"number-rows-spanned" not in markup:
        return []
    spans: list[Span] = []
    row = 0
    for _, element in ElementTree.iterparse(io.BytesIO(markup)):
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
