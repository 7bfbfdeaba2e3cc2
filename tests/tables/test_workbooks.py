"""Sheets as people lay them out, in each format of workbook."""

from datetime import date, timedelta
from itertools import groupby

import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from tests.tables.reading import columns_of, labels_of, noted, read, write_workbook
from treegen import TreegenError

ROWS = [["x", "y"], [0.1234567890123456, "a"], [1e-12, "b"]]
NOTES = [["Column", "Meaning"], ["y", "the label"]]


def test_the_sheet_is_found_or_named(tmp_path):
    other = [["x", "y"], [5, "a"]]
    sheets = {"Old": other, "Notes": NOTES, "Data": ROWS, "Other": other}
    path = write_workbook(tmp_path / "t.xlsx", sheets, hidden=["Old"])
    assert columns_of(read(path)) == {"x": [0.1234567890123456, 1e-12]}
    assert noted(read(path), "Read sheet 'Data'")
    for sheet in ("other", 4, "4", "Old"):
        assert columns_of(read(path, sheet=sheet)) == {"x": [5]}
    with pytest.raises(TreegenError, match="no sheet 'Dta'.*'Data'"):
        read(path, sheet="Dta")


def test_a_sheet_laid_out_by_hand(tmp_path):
    rows = [["Report"], [], ["x ", "day", "y"], [1.5, date(2024, 1, 31), "a"], []]
    rows += [["2.5", "2024-02-01", "b"], ["n/a", None, "a"], [4, None, "Total"]]
    path = write_workbook(tmp_path / "t.xlsx", {"S": [[None, *r] for r in rows]}, date_1904=True)
    days = [date(2024, 1, 31), date(2024, 2, 1), None]
    assert columns_of(read(path)) == {"x": [1.5, 2.5, None], "day": days}


def test_a_stray_word_in_a_sheet_names_the_sheets_row(tmp_path):
    path = write_workbook(tmp_path / "t.xlsx", {"S": [[], [], *ROWS, ["tbc", "a"]]})
    with pytest.raises(TreegenError, match="Row 6 .*'tbc'"):
        read(path)


def test_numbers_kept_as_text_in_a_sheet(tmp_path):
    rows = [["x", "w", "y"], ["4.050", "0,5", "a"], ["719", "2", "b"]]
    assert columns_of(read(write_workbook(tmp_path / "t.xlsx", {"S": rows})))["x"] == [4050, 719]
    with pytest.raises(TreegenError, match="--decimal"):
        read(write_workbook(tmp_path / "t.xlsx", {"S": [row[::2] for row in rows]}))


@pytest.mark.parametrize("date_1904", [False, True])
def test_a_sheets_durations_and_times_are_not_dates(tmp_path, date_1904, caplog):
    born = [date(1905, 3, 1), date(1950, 1, 1), date(1904, 6, 1)]
    columns = {
        "wait": ("[h]:mm", ["n/a", 1.5, 60.25]),
        "lap": ("[mm]:ss.0", [0, 61.3 / 86_400, 1 / 24]),
        "start": ("h:mm", [0, 0.25, 0.5]),
        "born": ("yyyy-mm-dd", born),
        "y": ("General", ["a", "b", "a"]),
    }
    with xlsxwriter.Workbook(tmp_path / "t.xlsx", {"date_1904": date_1904}) as book:
        sheet = book.add_worksheet()
        for at, (name, (shown, cells)) in enumerate(columns.items(), 1):
            sheet.write_column(2, at, [name, *cells], book.add_format({"num_format": shown}))
    assert columns_of(read(tmp_path / "t.xlsx")) == {
        "wait": [None, 36 * 3600, 1446 * 3600],
        "lap": [0, 61.3, 3600],
        "start": ["00:00:00", "06:00:00", "12:00:00"],
        "born": born,
    }
    assert caplog.messages == []


# Each cell is (row, column, value, height, width).
COVER = [(4, 3, "Survey", 5, 1)]
MERGED = [
    *[(2, 2, "A tall title", 2, 4), (4, 2, "town", 2, 1), (4, 3, "Sizes", 1, 2), (4, 5, "y", 2, 1)],
    *[(5, 3, "rate", 1, 1), (5, 4, "x", 1, 1), (6, 2, "Lyon", 3, 1), (9, 2, "Bonn", 1, 1)],
    *[(7, 3, 0.1234567890123456, 3, 1), (6, 4, 5, 1, 1), (8, 4, 7, 1, 1), (9, 4, 9, 1, 1)],
    *[(6, 5, "a", 2, 1), (8, 5, "b", 2, 1)],
]


def write_xlsx(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for row, column, value, height, width in cells:
                if height * width > 1:
                    sheet.merge_range(row, column, row + height - 1, column + width - 1, "")
                sheet.write(row, column, value)


def write_xls(path, sheets):
    book = xlwt.Workbook()
    for name, cells in sheets.items():
        sheet = book.add_sheet(name)
        for row, column, value, height, width in cells:
            sheet.write_merge(row, row + height - 1, column, column + width - 1, value)
    book.save(path)


def write_ods(path, sheets):
    """Like LibreOffice, it writes a run of equal rows or cells once."""
    book = opendocument.OpenDocumentSpreadsheet()
    for name, cells in sheets.items():
        grid = [[None] * 6 for _ in range(10)]
        for row, column, value, height, width in cells:
            for line in grid[row : row + height]:
                line[column : column + width] = ["covered"] * width
            grid[row][column] = value, height, width
        book.spreadsheet.addElement(sheet := table.Table(name=name))
        for line, repeats in groupby(grid):
            sheet.addElement(row := table.TableRow(numberrowsrepeated=len([*repeats])))
            for cell, run in groupby(line):
                row.addElement(ods_cell(cell, len([*run])))
    book.save(path)


def ods_cell(cell, repeats):
    if cell in (None, "covered"):
        return (table.CoveredTableCell if cell else table.TableCell)(numbercolumnsrepeated=repeats)
    value, height, width = cell
    typed = {"valuetype": "float", "value": value}
    if isinstance(value, str):
        typed = {"valuetype": "string"}
    elif isinstance(value, timedelta):
        typed = {"valuetype": "time", "timevalue": f"PT{value.seconds}S"}
    element = table.TableCell(numberrowsspanned=height, numbercolumnsspanned=width, **typed)
    element.addElement(text.P(text=str(value)))
    return element


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path, write):
    write(tmp_path / "book", {"Cover": COVER, "Rows & more": MERGED, "Back": COVER})
    dataset = read(tmp_path / "book")
    assert labels_of(dataset) == ["a", "a", "b", "b"] and noted(dataset, "merged")
    assert columns_of(dataset) == {
        "town": ["Lyon", "Lyon", "Lyon", "Bonn"],
        "rate": [None, *[0.1234567890123456] * 3],
        "x": [5, None, 7, 9],
    }


def test_times_in_an_ods_file_are_refused_and_not_lost(tmp_path):
    cells = [(0, 0, "x"), (0, 1, "y"), (1, 0, timedelta(seconds=5)), (1, 1, "a")]
    write_ods(tmp_path / "t.ods", {"S": [(*cell, 1, 1) for cell in cells]})
    with pytest.raises(TreegenError, match=r"t.ods holds times .* Save it as .xlsx"):
        read(tmp_path / "t.ods")


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
def test_a_workbook_that_was_cut_off_is_refused(tmp_path, write):
    write(path := tmp_path / "book", {"S": MERGED})
    whole = path.read_bytes()
    for size in range(100, len(whole) - 600, 250):
        path.write_bytes(whole[:size])
        with pytest.raises(TreegenError, match="book is damaged"):
            read(path)
