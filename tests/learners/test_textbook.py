"""The trees and tables that the textbooks print."""

import numpy as np
import pytest

import treegen
from tests.paths import EXAMPLES

COMPUTERS = EXAMPLES / "buys_computer_zh.csv"


def questions_asked(model):
    return [model.features[place].name for place in model.trees[0].feature if place >= 0]


def test_fish():
    model = treegen.fit(EXAMPLES / "fish.csv", "fish", "id3")
    assert questions_asked(model) == ["no surfacing", "flippers"]
    assert (model.n_leaves, model.depth) == (4, 2)
    rows = {"no surfacing": [0, 3, 1, 1], "flippers": [1, 1, 0, 1]}
    assert model.predict(rows).tolist() == ["no", "maybe", "no", "yes"]
    assert treegen.splits(EXAMPLES / "fish.csv", "fish").entropy == pytest.approx(1.4591, abs=5e-5)


def test_going_out():
    model = treegen.fit(EXAMPLES / "go_out_zh.csv", "是否出门", "id3")
    assert [feature.name for feature in model.features] == ["是否晴天", "湿度大小", "是否刮风"]
    assert model.provenance.rows == 6
    assert model.predict(EXAMPLES / "go_out_zh.csv")[6] == "出门"


@pytest.mark.parametrize(
    "options",
    [{"algorithm": "id3"}, {"algorithm": "c45"}, {"algorithm": "id3", "criterion": "gini"}],
)
def test_buying_a_computer(options):
    model = treegen.fit(COMPUTERS, "购买", **options)
    assert questions_asked(model) == ["年龄", "信用", "学生"]
    assert model.n_leaves == 5
    assert "".join(model.predict(COMPUTERS)) == "否否是是是否是否是是是是是否"


def test_the_table_of_gains(cli):
    run = cli("splits", COMPUTERS, "--target", "购买")
    assert "Entropy 0.9403" in run.out
    assert [line.split()[-5:] for line in run.out.splitlines()[-4:]] == [
        ["0.6935", "0.2467", "1.5774", "0.1564", "0.3429"],
        ["0.9111", "0.0292", "1.5567", "0.0188", "0.4405"],
        ["0.7885", "0.1518", "1.0000", "0.1518", "0.3673"],
        ["0.8922", "0.0481", "0.9852", "0.0488", "0.4286"],
    ]


@pytest.mark.parametrize(
    "path", ["年龄=青年", ["年龄 = 青年"], {"年龄": "青年"}, "年龄!=中年, 年龄!=老年"]
)
def test_gains_under_a_path(path):
    found = treegen.splits(COMPUTERS, "购买", path)
    assert found.rows == 5
    assert found.columns["学生"].gain == pytest.approx(0.9710, abs=5e-5)
    assert found.columns["收入"].gain == pytest.approx(0.5710, abs=5e-5)


def test_gains_of_a_number_with_a_gap():
    found = treegen.splits({"x": [1.5, 2.5, 3.5, 4.5, None], "y": list("aabba")}, "y").columns["x"]
    assert (found.cut, found.gain) == (3, pytest.approx(0.8))
    assert found.split_information == pytest.approx(1.5219, abs=5e-5)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("年令=青年", "column=value"),
        ("年龄=少年", "not a value"),
        ("年龄<青年", "= or !="),
        ("学生=是,学生=否", "No row"),
    ],
)
def test_a_bad_path_is_explained(cli, path, cause):
    run = cli("splits", COMPUTERS, "--target", "购买", "--path", path)
    assert run.status == 2 and cause in run.err


@pytest.mark.parametrize(
    ("file", "target", "leaves", "accuracy"),
    [
        ("iris.csv", "class", 5, 0.98),
        ("penguins.csv", "species", 9, None),
        ("credit-g.csv", "class", 81, 0.855),
    ],
)
def test_c45_has_the_leaves_of_j48(file, target, leaves, accuracy):
    model = treegen.fit(EXAMPLES / file, target, "c45")
    assert model.n_leaves == leaves
    if accuracy:
        tree = model.trees[0]
        assert tree.value[tree.leaves].max(axis=1) @ (
            tree.weight[tree.leaves] > 0
        ) == pytest.approx(accuracy * tree.weight[0])


def test_c45_cuts_on_a_training_value_and_shares_out_gaps():
    table = {"x": [1.5] * 6 + [9.5] * 2 + [None], "y": list("aaaaaabbb")}
    tree = treegen.fit(table, "y", "c45", prune="none").trees[0]
    assert tree.keys.tolist() == [1.5]
    assert tree.value[1:].tolist() == [[6, 0.75], [0, 2.25]]
    assert tree.rows.tolist() == [9, 7, 2]  # in use, the gap follows the heavier branch


def test_id3_answers_an_unseen_value_with_the_majority_of_its_node():
    table = {"colour": ["red"] * 3 + ["green"] * 2 + ["blue"] * 2, "y": list("aaabbbb")}
    model = treegen.fit(table, "y", "id3")
    assert model.predict({"colour": ["purple", None]}).tolist() == ["b", "a"]


def test_id3_cuts_other_numbers_into_intervals():
    table = {"x": np.arange(12) + 0.5, "y": list("aaabbbcccddd")}
    assert treegen.fit(table, "y", "id3").trees[0].keys.tolist() == [3, 6, 9]
    assert treegen.fit(table, "y", "id3", intervals=2).trees[0].keys.tolist() == [6]
