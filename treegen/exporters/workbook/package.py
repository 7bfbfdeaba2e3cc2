"""The zip file that holds a workbook's sheets."""

import io
import posixpath
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum, auto
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

from treegen.base.templating import render
from treegen.exporters.workbook.cells import Cell, read_cells, read_text, sheet_data

SCORE, RULES, GUIDE, VALUES = "Score", "Rules", "Guide", "Values"
LAST_HEADING = "problem"  # on the sheet Score, the user's table starts to the right of this
# What reading a file that is no workbook may raise.
DAMAGE = (BadZipFile, zlib.error, ElementTree.ParseError, LookupError, ValueError, EOFError)


class Style(IntEnum):
    """In the order of templates/workbook/styles.xml.j2."""

    PLAIN = 0
    TITLE = auto()
    REMARK = auto()
    HEADING = auto()
    INPUT_HEADING = auto()
    ANSWER = auto()
    OUTPUT = auto()
    OUTPUT_SHARE = auto()
    PROBLEM = auto()
    WORDS = auto()
    ENTRY = auto()
    ENTRY_SHARE = auto()
    LEFT_HEADING = auto()


@dataclass
class Sheet:
    name: str
    widths: list[float]
    rows: dict[int, dict[int, Cell]] = field(default_factory=dict)
    heights: dict[int, float] = field(default_factory=dict)
    frozen: tuple[int, int] = (0, 1)  # the columns and rows that do not scroll
    hidden: range = range(0)  # columns
    selected: str = "A2"
    gridlines: bool = False

    def add(self, *cells: Cell) -> int:
        """A further row, and its number."""
        self.rows[len(self.rows) + 1] = dict(enumerate(cells, 1))
        return len(self.rows)


def workbook(sheets: Sequence[Sheet]) -> bytes:
    names = [sheet.name for sheet in sheets]
    skeletons = {
        "[Content_Types].xml": "types",
        "_rels/.rels": "root",
        "xl/workbook.xml": "workbook",
        "xl/_rels/workbook.xml.rels": "links",
        "xl/styles.xml": "styles",
    }
    parts = {path: render(f"workbook/{own}.xml.j2", names=names) for path, own in skeletons.items()}
    for number, sheet in enumerate(sheets, 1):
        data = sheet_data(sheet.rows, sheet.heights)
        text = render("workbook/sheet.xml.j2", sheet=sheet, data=data, is_first=number == 1)
        parts[f"xl/worksheets/sheet{number}.xml"] = text
    return zipped({path: text.encode() for path, text in parts.items()})


def zipped(parts: Mapping[str, bytes]) -> bytes:
    """With no dates, so that one model always gives the same bytes."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for path, part in parts.items():
            archive.writestr(ZipInfo(path), part, ZIP_DEFLATED)
    return content.getvalue()


class Opened:
    """A workbook as treegen wrote it, or as a spreadsheet program has saved it since."""

    def __init__(self, content: bytes) -> None:
        with ZipFile(io.BytesIO(content)) as archive:
            self.parts = {path: archive.read(path) for path in archive.namelist()}
        links = ElementTree.fromstring(self.parts["xl/_rels/workbook.xml.rels"])
        targets = {link.get("Id"): posixpath.join("/xl", link.attrib["Target"]) for link in links}
        self.paths = {
            sheet.attrib["name"]: targets[link][1:]
            for sheet in ElementTree.fromstring(self.parts["xl/workbook.xml"]).iterfind(
                "*/{*}sheet"
            )
            for attribute, link in sheet.items()
            if attribute.endswith("}id")
        }
        strings = ElementTree.fromstring(self.parts.get("xl/sharedStrings.xml", "<none/>"))
        self._strings = list(map(read_text, strings))

    def rows(self, sheet: str) -> dict[int, dict[int, Cell]]:
        rows: dict[int, dict[int, Cell]] = {}
        tree = ElementTree.fromstring(self.parts[self.paths[sheet]])
        for row, column, cell in read_cells(tree, self._strings):
            rows.setdefault(row, {})[column] = cell
        return rows

    def scorer(self) -> dict[int, dict[int, Cell]]:
        """The sheet Score, less the table that is pasted into it."""
        rows = self.rows(SCORE)
        last = min(column for column, cell in rows[1].items() if cell.content == LAST_HEADING)
        own = ({c: cell for c, cell in cells.items() if c <= last} for cells in rows.values())
        return {row: cells for row, cells in zip(rows, own, strict=True) if cells}
