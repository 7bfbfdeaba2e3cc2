"""The Python module reads cells as training did."""

import datetime
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.exports.readings import WRITTEN, telling
from tests.exports.running import module_of
from treegen.schema import EPOCH

DAY = datetime.date(2024, 1, 13)
NUMBERS = [-1250.5, -90, 0.007, 0.5, 1.1, 1.25, 90, 1250, 1250.5, 1234567]


def read(column, cell):
    """The value that the module saw, as far as the leaf shows it."""
    feature = WRITTEN[column]
    if feature.kind == "number":
        keys = [key for x in NUMBERS for key in (math.nextafter(x, -math.inf), x)]
    elif feature.kind == "date":
        keys = [(DAY - EPOCH).days + step for step in (-13, -12, -1, 0)]
    else:
        keys = range(len(feature.categories)) or [0.5]
    module = module_of(telling(feature, keys))
    values = [False, True] if feature.kind == "boolean" else [*map(feature.decode, keys), "other"]
    return [*values, None][module.rule({column: cell}) - 1]


@pytest.mark.parametrize(
    ("column", "value", "cells"),
    [
        ("plain", 90, [90, " 90 ", "9e1", b"90", datetime.timedelta(seconds=90)]),
        ("marked", None, [-999, "-999", " -999.0", np.int16(-999), Decimal(-999), " refused "]),
        ("marked", 90, [90, "90", datetime.timedelta(seconds=90)]),
        ("price", 90, ["$90", " $90.00 ", "$ 90", "90", 90.0, np.float32(90)]),
        ("price", -90, ["($90)", "-$90", "$-90", -90]),
        ("price", 1234567, ["$1,234,567", "12,34,567", "1.234567e6"]),
        ("rate", 0.007, ["0.7 %", "0.7%", "0.007", 0.007]),  # 0.7 / 100 is another number
        ("rate", 90, ["9000%", 90]),
        ("rate", None, ["-9", "-9.0", -9]),
        ("german", 1250, ["1.250", "1250,0", b"1.250", 1250.0]),
        ("german", 1.25, ["1,250", "1.25", 1.25]),
        ("french", -1250.5, ["-1\u202f250,5", "-1 250,50", "-1250.5"]),
        ("wide", 1.1, ["１．１", "1.1"]),
        ("term", 36, ["36 months", "36months", "36", 36.0]),
        ("term", "other", ["48 months"]),
        ("flag", True, [True, " YES", "t", 1, 1.0, np.True_]),
        ("flag", None, ["unknown"]),
        ("day", DAY, ["13/01/2024", "13/1/24", "13/01/2024 11:59 PM", "Sat, 13th January 2024"]),
        ("day", DAY, ["2024年1月13日", "2024-01-13T23:30:00-08:00", DAY, pd.Timestamp(DAY)]),
        ("day", DAY.replace(day=1), ["2024-01"]),
        ("day", None, ["31/12/9999", "9999-12-31", datetime.date(9999, 12, 31)]),
        ("compact", DAY, ["20240113", 20240113, 20240113.0, np.int32(20240113), DAY]),
        ("iso", DAY, [" 2024-01-13", "2024-01-13 08:00", np.datetime64("2024-01-13T08:00")]),
        ("answer", "Yes", ["Yes", "true", True, np.True_, 1, 1.0, pd.array([True])[0]]),
        ("answer", "No", ["No", False, 0, np.float32(0)]),
        ("answer", None, ["?", "-999", -999, -999.0]),
        ("answer", "other", ["YES", "NA", "None", 2]),
        ("kind", "WD", ["WD", "WD ", b"WD "]),
        ("kind", "1", ["1", "1.0", 1, 1.0, np.int8(1), Decimal("1.00")]),
    ],
)
def test_a_cell_is_read(column, value, cells):
    assert [read(column, cell) for cell in cells] == [value] * len(cells)


@pytest.mark.parametrize("column", WRITTEN)
def test_gaps_stay_gaps(column):
    gaps = [None, "", math.nan, pd.NA, pd.NaT, np.float32("nan")]
    if not WRITTEN[column].holds_text:
        gaps += [" ", "N/A", " null ", "-", "?"]
    assert [read(column, gap) for gap in gaps] == [None] * len(gaps)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("plain", ["40 mm", "1,250", "$90", DAY]),
        ("marked", ["Refused", "50%"]),
        ("price", ["¥90", "$90k", "$", "$nan", "1,25", "$1,2345", "1 250", "($-90)", "90%"]),
        ("rate", ["20", "%", "1,250%"]),
        ("german", ["1,250.5", "1.25,5", "1,2,3"]),
        ("french", ["1.250", "1 250.5"]),
        ("term", ["3 years"]),
        ("flag", ["maybe", 2]),
        ("day", ["01/13/2024", "13/01/202", "13-01-2024", "13/01/2024 or so", 45304]),
        ("day", ["Sat, 13th Janu4ry 2024", "Sat, 13th Janvier 2024"]),
        ("compact", ["2024113", 2024113]),
        ("iso", ["13/01/2024", "20240113", "2024-01-131", "2024-02-30", "2024-W02-6"]),
    ],
)
def test_text_that_cannot_be_read_is_an_error(column, cells):
    for cell in cells:
        with pytest.raises(ValueError, match=f"Column '{column}'"):
            read(column, cell)


def test_an_alias_or_a_mark_is_not_unseen():
    module = module_of(telling(WRITTEN["answer"], [0]))
    cells = [True, "?", "Yes", "maybe"]
    assert [module.unseen({"answer": cell}) for cell in cells] == [None, None, None, "answer"]


@pytest.mark.parametrize("script", [True, False])
def test_the_header_says_what_a_column_expects(script):
    module = module_of(telling(WRITTEN["rate"], [0.5]), script=script)
    assert "\n    rate: 50 % or 0.5; -9 is missing\n" in module.__doc__


def test_only_columns_that_need_it_get_code_to_read_them():
    plain, marked = (
        treegen.export(telling(WRITTEN[c], [5]), "python") for c in ("plain", "marked")
    )
    assert "_reader" not in plain
    assert "_number_reader" in marked and "def parse" not in marked
