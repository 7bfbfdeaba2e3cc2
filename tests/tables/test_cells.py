"""The type that a file's column is given, and the values read from its cells."""

import random
from datetime import date

import pytest

from tests.tables.reading import column_csv, columns_of, noted, read
from treegen import TreegenError


@pytest.fixture
def column(saved):
    def values(cells, separator=",", **options):
        return columns_of(read(saved(column_csv(cells, separator)), **options))["x"]

    return values


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.5", "2e3", "-.5", "+4", " 7 "], [1.5, 2000, -0.5, 4, 7]),
        (["1,234.5", "1,234,567", "12"], [1234.5, 1234567, 12]),
        (["1.234,5", "1.234", "0,5"], [1234.5, 1234, 0.5]),
        (["1\xa0234,5", "2,25"], [1234.5, 2.25]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["1,234", "719"], [1234, 719]),
        (["１２．５", "3"], [12.5, 3]),
        (["−1.5", "(2.5)", "3.5-", "4"], [-1.5, -2.5, -3.5, 4]),
        (["$1,200.50", "-$3", "($4)", "$-5"], [1200.5, -3, -4, -5]),
        (["1,5 €", "2 €"], [1.5, 2]),
        (["7%", "12.3 %", "0.5"], [0.07, 0.123, 0.5]),
        (["39.1 mm", "40mm", "41"], [39.1, 40, 41]),
        (["1", "inf", "-Infinity"], [1, float("inf"), float("-inf")]),
        (["TRUE", "false", "True", "n/a"], [True, False, True, None]),
    ],
)
def test_numbers_and_booleans_as_people_write_them(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize("gap", ["", " ", "n/a", "NA", "?", "？", "#DIV/0!", "NaN", "null", "-"])
def test_a_gap_word_among_numbers_is_missing(column, gap):
    assert column(["1.5", gap, "3"]) == [1.5, None, 3]


def test_a_few_numbers_among_many_gap_words(column):
    assert column(["NA"] * 1000 + ["2.5", "7"])[-3:] == [None, 2.5, 7]


def test_floats_are_read_exactly(column):
    rng = random.Random(0)
    values = [rng.uniform(-1, 1) * 10.0 ** rng.randint(-300, 300) for _ in range(2000)]
    cells = list(map(repr, values))
    assert column(cells) == values
    assert column([cell.replace(".", ",") for cell in cells], ";") == values


@pytest.mark.parametrize("word", ["about 5", "tbc", "5 kg", "<0.1", "1.2.3", "1,5", "true"])
@pytest.mark.parametrize("at", [0, 4000])
def test_a_stray_word_among_numbers_names_its_row(column, word, at):
    cells = [f"{row % 90}.5" for row in range(5000)]
    cells[at] = word
    with pytest.raises(TreegenError, match=f"Row {at + 2} .*'x': '{word}' is not a number"):
        column(cells)


def test_a_stray_word_in_a_tiny_table(column):
    with pytest.raises(TreegenError, match="Row 4 .*'oops'"):
        column(["1", "2", "oops", "4"])


def test_the_cures_for_a_stray_word(column):
    cells = ["1", "2", "tbc", "4"]
    assert column(cells, missing="tbc") == [1, 2, None, 4]
    assert column(cells, types={"x": "category"}) == cells


def test_mixed_units_are_not_dropped(column):
    with pytest.raises(TreegenError, match="'300 g' is not a number"):
        column(["1.5 kg", "2 kg", "300 g"])


@pytest.mark.parametrize(
    "cells",
    [
        ["00501", "10001", "94110"],
        ["NA", "None", "EU", "n/a"],
        ["0", "1", "2", "3+"] * 5,
        ["2", "4", "more"] * 2,
        ["3G", "4G", "5G"],
        ["1st", "2nd", "3rd"],
        ["36 months", "60 months"],
        ["10-14", "15-19", "0-4"],
        ["<100", ">=1000", "100<=X<500"],
        ["1.2.10", "1.3.11"],
        ["192.168.100.200", "10.0.0.1", "10.0.0.2"],
        ["10+ years", "< 1 year", "1 year", *(f"{n} years" for n in range(2, 10))] * 3,
        ["true", "false", "maybe"],
        ["yes", "no"],
        [f"{at}" if at % 3 else f"PC {at}" for at in range(100, 170)] * 2,
    ],
)
def test_categories_stay_as_typed(column, cells):
    assert column(cells) == cells


def test_a_code_far_down_keeps_its_column_text(column):
    assert column(["10001"] * 500 + ["00501"])[-2:] == ["10001", "00501"]


def test_gaps_in_text(column):
    assert column(["red", "?", "", "#N/A", "NA"]) == ["red", None, None, None, "NA"]
    assert column(["red", " NA"], missing=["NA"]) == ["red", None]
    assert column(["1.5", "-999", "2"], missing=[-999]) == [1.5, None, 2]


@pytest.mark.parametrize(("cells", "mark"), [(["1,234", "719"], ","), (["1.234", "719"], ".")])
def test_a_mark_that_could_be_either_is_asked_about(column, cells, mark):
    with pytest.raises(TreegenError, match="Row 2 .*--decimal"):
        column(cells, ";")
    assert column(cells, ";", decimal=mark) == [1.234, 719]
    assert column(cells, ";", decimal=".,".replace(mark, "")) == [1234, 719]


def test_other_columns_settle_the_mark(saved):
    assert columns_of(read(saved("x;w;y\n1.234;0,5;a\n719;2;b\n")))["x"] == [1234, 719]
    assert columns_of(read(saved("x;w;y\n1.234;0.5;a\n719;2;b\n")))["x"] == [1.234, 719]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["2024/1/31", "2024/2/1"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/2024", "2/1/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "01.02.2024"],
        ["31 Jan 2024", "1 February 2024"],
        ["31-Jan-24", "01-FEB-24"],
        ["Jan 31, 2024", "Thursday, February 1st, 2024"],
        ["2024年1月31日", "2024年2月1日"],
        ["2024-01-31T23:59:59.5+02:00", "2024-02-01 00:00:00"],
        ["1/31/2024 1:05 PM", "2/1/2024 9:00 AM"],
    ],
)
def test_dates_in_their_usual_spellings(column, cells):
    assert column([*cells, "n/a"]) == [date(2024, 1, 31), date(2024, 2, 1), None]


def test_day_and_month_that_could_be_swapped_are_asked_about(column):
    cells = ["01/01/2024", "01/02/2024"]
    with pytest.raises(TreegenError, match="Row 3 .*--date-order"):
        column(cells)
    assert column(cells, date_order="dmy")[1] == date(2024, 2, 1)
    assert column(cells, date_order="mdy")[1] == date(2024, 1, 2)


@pytest.mark.parametrize("stray", ["30/02/2024", "01/31/2024", "soon"])
def test_a_stray_among_dates_names_its_row(column, stray):
    with pytest.raises(TreegenError, match="Row 4 .* is not a date"):
        column(["30/01/2024", "29/01/2024", stray])


def test_dropping_times_of_day_is_noted(saved):
    assert noted(read(saved(column_csv(["2024-01-31 08:30"]))), "time of day")
    assert not read(saved(column_csv(["2024-01-31 00:00:00"]))).notes


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("number", ["007", "08"], [7, 8]),
        ("text", ["1.10", "1.1"], ["1.10", "1.1"]),
        ("category", ["10", "9", "?"], [10, 9, None]),
        ("category", ["1.10", "1.1"], ["1.10", "1.1"]),
        ("boolean", ["1", "no"], [True, False]),
        ("date", ["20240131", "2024-02"], [date(2024, 1, 31), date(2024, 2, 1)]),
    ],
)
def test_a_type_can_be_set(column, kind, cells, values):
    assert column(cells, types={"x": kind}) == values


def test_changes_are_noted(saved):
    dataset = read(saved('p,q,r,y\nn/a, red,"1,5",a\n2,red,2,b\n3,Red,5,a\n'))
    assert noted(dataset, "'n/a' as missing", "'p' (1 row)")
    assert noted(dataset, "Tidied", "'q' (1 row)")
    assert noted(dataset, "'Red' and 'red'")
    assert noted(dataset, "decimal mark", "'r'")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["$5", "$7.50", "€5"], "Row 4 .*'€5' is not in \\$"),
        (["5%", "10", "20%"], "Row 3 .*10 has no % sign"),
        (["1.5k", "2.5k", "900", "800", "700.5"], "Row 2 .*'1.5k' is not a number"),
    ],
    ids=["currencies", "percentages", "thousands"],
)
def test_amounts_on_different_scales_are_refused(column, cells, message):
    with pytest.raises(TreegenError, match=message):
        column(cells)


@pytest.mark.parametrize("multiple", ["k", "M", "万"])
def test_a_multiple_is_a_unit_only_if_every_number_has_it(column, multiple):
    cells = [f"1.5{multiple}", f"2{multiple}", f"3{multiple}"]
    assert column(cells) == [1.5, 2, 3]
    assert column([*cells, "900"]) == [*cells, "900"]


@pytest.mark.parametrize("mark", "/-.")
def test_a_short_year_that_could_come_first_is_asked_about(column, mark):
    cells = [mark.join(["24", "01", "31"])]
    with pytest.raises(TreegenError, match="the day or the year first.*--date-order dmy or ymd"):
        column(cells)
    assert column(cells, date_order="ymd") == [date(2024, 1, 31)]
    assert column(cells, date_order="dmy") == [date(2031, 1, 24)]


@pytest.mark.parametrize(
    "cells", [["99/12/31", "24/01/05"], ["31/12/99", "05/01/24"], ["31.12.99", "05.01.24"]]
)
def test_a_year_that_is_no_day_shows_the_order(column, cells):
    assert column(cells) == [date(1999, 12, 31), date(2024, 1, 5)]


def test_one_mistyped_date_does_not_settle_the_order(column):
    with pytest.raises(TreegenError, match="Row 31 .*30/02/24"):
        column([f"{day:02}/02/24" for day in range(1, 31)])


@pytest.mark.parametrize("spelling", ["{d:02}/{m:02}/24", "{d:02}.{m:02}.24", "{m}/{d}/24"])
def test_a_year_of_dates_shows_where_its_two_digit_year_is(column, spelling):
    days = [date(2024, 1 + n % 12, 3 * n + 1) for n in range(10)]
    assert column([spelling.format(d=day.day, m=day.month) for day in days]) == days
