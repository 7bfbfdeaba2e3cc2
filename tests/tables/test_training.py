"""Which columns and rows are learned from, and how labels and weights are read."""

import numpy as np
import pytest

import treegen
from tests.paths import EXAMPLES
from tests.tables.reading import column_csv, columns_of, labels_of, noted, read
from treegen import TreegenError

Y = ["a", "b", "a", "b"]


def test_the_textbook_tables():
    fish = read(EXAMPLES / "fish.csv", "fish")
    assert list(columns_of(fish)) == ["no surfacing", "flippers"] and len(fish) == 6
    out = read(EXAMPLES / "go_out_zh.csv", "是否出门")
    assert list(columns_of(out)) == ["是否晴天", "湿度大小", "是否刮风"]
    assert len(out) == 6 and out.target.classes == ("不出门", "出门")
    assert noted(out, "1 row without a label") and noted(out, "row number", "序号")
    buys = read(EXAMPLES / "buys_computer_zh.csv", "购买")
    assert list(columns_of(buys)) == ["年龄", "收入", "学生", "信用"] and len(buys) == 14


def test_the_unlabelled_textbook_row_is_predicted():
    model = treegen.fit(EXAMPLES / "go_out_zh.csv", "是否出门", "id3")
    assert model.predict(EXAMPLES / "go_out_zh.csv")[6] == "出门"


@pytest.mark.parametrize(
    ("first", "kept"),
    [
        ([0, 1, 2, 3], False),
        ([1, 2, 3, 4], False),
        ([1, None, 3, 4], False),
        (["01", "02", "03", "04"], False),
        ([2, 3, 4, 5], True),
        ([1, 2, 4, 3], True),
    ],
)
def test_a_leading_row_number_is_left_out(first, kept):
    assert ("n" in columns_of(read({"n": first, "x": [5, 5, 6, 6], "y": Y}))) == kept


def test_a_row_number_is_known_though_a_row_has_no_label():
    dataset = read({"n": [1, 2, 3, 4], "x": [5, 5, 6, 6], "y": ["a", None, "a", "b"]})
    assert list(columns_of(dataset)) == ["x"]


def test_a_count_elsewhere_is_a_feature_unless_named_as_a_row_number():
    table = {"x": [5, 5, 6, 6], "n": [1, 2, 3, 4], "ID": [1, 2, 3, 4], "y": Y}
    assert list(columns_of(read(table))) == ["x", "n"]


@pytest.mark.parametrize(("rows", "kept"), [(50, True), (51, False)])
def test_text_that_never_repeats_is_left_out_above_fifty_rows(rows, kept):
    table = {"name": [f"p{at}" for at in range(rows)], "x": [1] * rows, "y": ["a"] * rows}
    assert ("name" in columns_of(read(table))) == kept


def test_the_last_feature_is_never_left_out():
    assert list(columns_of(read({"n": [1, 2, 3, 4], "empty": [None] * 4, "y": Y}))) == ["n"]


def test_columns_can_be_chosen_ignored_or_insisted_on():
    table = {"n": [1, 2, 3, 4], "p,q": [5, 5, 6, 6], "p": [7] * 4, "y": Y}
    assert list(columns_of(read(table, columns="p,n"))) == ["n", "p"]
    assert list(columns_of(read(table, ignore=["p,q"]))) == ["p"]
    assert list(columns_of(read(table, types={"n": "number"}))) == ["n", "p,q", "p"]
    with pytest.raises(TreegenError, match="no column 'pp'"):
        read(table, ignore="pp")


def test_rows_without_a_label_leave_no_trace(saved):
    dataset = read(saved("x,t,y\n1.5,red,a\noops,blue,\n2.5,,b\n"))
    assert columns_of(dataset) == {"x": [1.5, 2.5], "t": ["red", None]}
    assert dataset.features[1].categories == ("red",)
    assert [feature.n_missing for feature in dataset.features] == [0, 1]


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([30, 7, 100], (7, 30, 100)),
        (np.array([1.0, 0.0, 1.0]), (0.0, 1.0)),
        ([1.0, np.nan, 0.0], (0, 1)),
        ([True, False, True], (False, True)),
        (["30", "7", "100"], ("100", "30", "7")),
        ([2**62 + 1, 2**62, 0], (0, 2**62, 2**62 + 1)),
        ([0.5, 1.0, 2.0], ()),
    ],
)
def test_labels_keep_their_type(labels, classes):
    assert repr(read({"x": [5, 7, 9]}, labels).target.classes) == repr(classes)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("30 7.0 ?", (7, 30)),
        ("TRUE false true", (False, True)),
        ("01 02 10", ("01", "02", "10")),
        ("+ - +", ("+", "-")),
        ("None Mild None", ("Mild", "None")),
        (f"{2**62 + 1} {2**62} ?", (2**62, 2**62 + 1)),
    ],
)
def test_labels_in_a_file(saved, cells, classes):
    path = saved("x,y\n" + "".join(f"5,{cell}\n" for cell in cells.split()))
    assert repr(read(path).target.classes) == repr(classes)


def test_the_task():
    def task(count, **options):
        return read({"x": [1] * count, "y": range(count)}, **options).target.task

    assert (task(20), task(21)) == ("classification", "regression")
    assert task(21, task="classification") == "classification"
    assert task(2, task="regression") == task(21, types={"y": "number"}) == "regression"
    assert task(21, types={"y": "category"}) == "classification"
    with pytest.raises(TreegenError, match="Row 1 .*'a' is not a number"):
        read({"x": [1] * 4, "y": Y}, task="regression")
    with pytest.raises(TreegenError, match="Row 2 .*infinite"):
        read({"x": [1, 2], "y": [0.5, np.inf]})


def test_weights_by_name_or_as_an_array():
    table = {"x": [5, 6, 7, 8], "y": ["a", None, "c", "b"]}
    weights = [2, None, 0, 0.5]
    for dataset in (read(table | {"w": weights}, weights="w"), read(table, weights=weights)):
        assert columns_of(dataset) == {"x": [5, 8]} and dataset.weights.tolist() == [2, 0.5]
        assert dataset.target.classes == ("a", "b") and noted(dataset, "weight of zero")


@pytest.mark.parametrize("bad", [-1, None, np.inf, "heavy"])
def test_a_bad_weight_names_its_row(bad):
    with pytest.raises(TreegenError, match="Row 3 "):
        read({"x": [5, 6, 7, 8], "y": Y}, weights=[1, 1, bad, 1])


def test_a_sample_keeps_rows_with_their_labels():
    dataset = read({"x": range(100, 200), "y": [at % 3 for at in range(100, 200)]}, sample=10)
    assert len(dataset) == 10
    assert [x % 3 for x in columns_of(dataset)["x"]] == labels_of(dataset)


def test_options_on_the_command_line(cli, saved, tmp_path):
    path = saved("zip;a,b;c;d;y\n501;1;x;5;a\n502;2;tbc;6;b\n")
    options = ["--types", "zip=text,a,b=category", "--ignore", "d", "--missing", "tbc"]
    assert cli("fit", path, "--target", "y", "-o", tmp_path / "m.json", *options).status == 0
    features = treegen.load(tmp_path / "m.json").features
    assert [feature.categories for feature in features] == [("501", "502"), (1, 2), ("x",)]


@pytest.mark.parametrize(
    "options",
    [{"types": {"x": "float"}}, {"decimal": ";"}, {"separator": "::"}, {"table": "t"}],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(TreegenError, match=next(iter(options)).rstrip("s")):
        read({"x": [1], "y": [1]}, **options)


@pytest.mark.parametrize(
    ("name", "values", "is_kept"),
    [
        ("id", range(1001, 1021), False),
        ("PassengerId", [n * 37 % 101 for n in range(60)], False),
        ("ticket", range(1001, 1201), False),
        ("rownames", range(3, 180, 3), False),  # of a table that was filtered in R
        ("year", range(1850, 2025), True),
        ("age", range(18, 80), True),
        ("paid", [n * 37 % 101 for n in range(60)], True),
        ("store_id", [n % 7 for n in range(60)], True),
    ],
)
def test_an_id_is_left_out_wherever_it_starts(name, values, is_kept):
    others = [n % 3 for n in values]
    dataset = read({name: list(values), "x": others, "y": [str(n % 2) for n in values]})
    assert (name in columns_of(dataset)) == is_kept


@pytest.mark.parametrize(
    ("answers", "task"),
    [
        ([150_000 + 7_919 * n for n in range(15)], "regression"),
        ([150_000 + 7_919 * (n % 12) for n in range(15)], "regression"),
        ([100 * (n % 7) for n in range(70)], "classification"),
        (list(range(10)), "classification"),
    ],
)
def test_whole_numbers_that_seldom_recur_are_amounts(answers, task):
    assert read({"x": [n / 7 for n in range(len(answers))], "y": answers}).target.task == task


@pytest.mark.parametrize("first", [21, 840])
def test_masked_postcodes_are_categories(saved, first):
    codes = [f"{first + n:03}xx" for n in range(20)]
    assert read(saved(column_csv(codes * 2))).features[0].categories == tuple(codes)
