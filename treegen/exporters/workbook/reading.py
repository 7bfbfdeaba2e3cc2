"""Formulas that read a pasted cell: as a number, or as one of three words.

A category is read as its place, from 1, in the sheet Values. So no formula holds a user's text.
"""

from collections.abc import Iterable

from treegen.exporters.plan import Input
from treegen.exporters.workbook import numbers
from treegen.exporters.workbook.cells import Cell
from treegen.exporters.workbook.package import VALUES, Sheet, Style
from treegen.reading import FALSE_WORDS, GAP_WORDS, TRUE_WORDS
from treegen.words import phrasing

MISSING, UNSEEN, UNREADABLE = '"missing"', '"unseen"', '"unreadable"'
GAP = -1  # the code of a mark for a missing value


class Readers:
    def __init__(self) -> None:
        self.sheet = Sheet(VALUES, [28, 28, 28, 8])
        titles = ("Column", "A cell that holds", "Is read as", "Code")
        self.sheet.add(*(Cell(title, Style.LEFT_HEADING) for title in titles))

    def formula(self, column: Input, cell: str) -> str:
        """An error in the cell, or a column that is not found, makes it unreadable."""
        read = self._text(column, cell) if column.kind == "text" else self._typed(column, cell)
        return f"IFERROR({read},{UNREADABLE})"

    def _text(self, column: Input, cell: str) -> str:
        codes = {known: at for at, known in enumerate(column.feature.categories, 1)}
        others = [(text, codes.get(to, GAP)) for text, to in column.aliases.items()]  # type: ignore[arg-type]
        texts, listed = self._list(column, [*codes.items(), *others])
        # A program turns a pasted "true" into a boolean, which each language spells its own way.
        text = f'IF(ISLOGICAL({cell}),IF({cell},"true","false"),{cell}&"")'
        code = f"SUMPRODUCT(EXACT({texts},{text})*{listed})"
        read = f"CHOOSE(SIGN({code})+2,{MISSING},{UNSEEN},{code})"
        return f"IF(LEN({cell})=0,{MISSING},{read})"

    def _typed(self, column: Input, cell: str) -> str:
        number = f"INT({cell})" if column.kind == "date" else cell
        if column.kind == "boolean":
            number = f"MATCH({cell}*1,{{0,1}},0)-1"
        elif column.kind == "code":
            known = [float(numbers.typed(own)) for own in column.feature.categories]  # type: ignore[arg-type]
            values, _ = self._list(column, [(own, at) for at, own in enumerate(known, 1)])
            place = f"MATCH({cell},{values},0)"  # to 15 digits, and DELTA then looks at the rest
            number = f"IFERROR({place}/DELTA({cell},INDEX({values},{place})),{UNSEEN})"
        if marks := _marks(column, cell):
            number = f"IF(OR({','.join(marks)}),{MISSING},{number})"
        is_number, text = f"ISNUMBER({cell})", f"LOWER(TRIM({cell}))"
        words = UNREADABLE
        if column.kind == "boolean":
            is_number = f"OR({is_number},ISLOGICAL({cell}))"
            words = f"IF({_among(text, TRUE_WORDS)},1,IF({_among(text, FALSE_WORDS)},0,{words}))"
        if own := [mark for mark in column.reading.missing if mark.lower() not in GAP_WORDS]:
            texts, _ = self._list(column, [(mark, GAP) for mark in own])
            words = f"IF(SUMPRODUCT(EXACT({texts},TRIM({cell}))*1)>0,{MISSING},{words})"
        is_gap = _among(text, ["", *sorted(GAP_WORDS)])
        return f"IF({is_number},{number},IF({is_gap},{MISSING},{words}))"

    def _list(self, column: Input, entries: Iterable[tuple[str | float, int]]) -> tuple[str, str]:
        """Add values and their codes to the sheet, and give the ranges of both."""
        first, categories = len(self.sheet.rows) + 1, column.feature.categories
        for value, code in entries:
            meaning = "missing" if code == GAP else phrasing.as_typed(categories[code - 1])
            self.sheet.add(*(Cell(own, Style.WORDS) for own in (column.name, value, meaning, code)))
        last = max(len(self.sheet.rows), first)
        return f"{VALUES}!$B${first}:$B${last}", f"{VALUES}!$D${first}:$D${last}"


def _marks(column: Input, cell: str) -> list[str]:
    marks = column.reading.missing_values
    if column.kind == "date":
        return [f"INT({cell})={numbers.date(mark)}" for mark in marks]
    return [f"DELTA({cell}*1,{numbers.typed(mark)})=1" for mark in marks]


def _among(text: str, words: Iterable[str]) -> str:
    """For treegen's own words only. MATCH would take a cell's * for a wildcard."""
    listed = ",".join(f'"{word}"' for word in words)
    return f"SUMPRODUCT(EXACT({{{listed}}},{text})*1)>0"
