"""Short ways to read a table and to look at what was read."""

from dataclasses import replace

import xlsxwriter

from treegen.tables import read_dataset
from treegen.tables.options import ReadOptions


def read(data, target="y", **options):
    return read_dataset(data, target, ReadOptions(**options))


def columns_of(dataset):
    """Each feature's raw values."""
    return {
        feature.name: [feature.decode(held) for held in dataset.values[:, place]]
        for place, feature in enumerate(dataset.features)
    }


def labels_of(dataset):
    return [dataset.target.classes[answer] for answer in dataset.answers]


def content_of(dataset):
    """All that a tree depends on, with the types of labels and the bits of numbers."""
    columns = [replace(column, reading=None) for column in (*dataset.features, dataset.target)]
    return repr(columns), dataset.fingerprint()


def noted(dataset, *words):
    return any(all(word in note for word in words) for note in dataset.notes)


def column_csv(cells, separator=","):
    """A column x, with a label beside each cell."""
    rows = (f'{"ab"[at % 2]}{separator}"{cell}"\n' for at, cell in enumerate(cells))
    return f"y{separator}x\n" + "".join(rows)


def write_workbook(path, sheets, hidden=(), **options):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd", **options}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
            if name in hidden:
                sheet.hide()
            else:
                sheet.activate()
    return path
