"""Small inputs that break tools of this kind, with their right answers."""

import math
import re

import pytest

import treegen
from tests import models
from tests.exports.running import WITH_SQL, assert_agree, fit_fully, module_of
from treegen.model.ensemble import Ensemble
from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.tree import Node, Tree
from treegen.schema import Target


def assert_all_give(model, rows, expected):
    assert model.predict(rows).tolist() == expected
    assert_agree(model, WITH_SQL, rows)


def test_the_cut_and_the_doubles_beside_it():
    model = fit_fully({"x": [10, 20], "y": ["A", "B"]})
    rows = {"x": [math.nextafter(15, 0), 15.0, math.nextafter(15, 99)]}
    assert_all_give(model, rows, ["A", "A", "B"])
    edges = re.findall(r'-> rule(\d) \[label=" ([^\\"]*)', treegen.export(model, "dot"))
    assert edges == [("1", "≤ 15"), ("2", "> 15")]


@pytest.mark.parametrize(
    ("pair", "cut"), [([0.000002, 0.000004], "0.000003"), ([1234567.1, 1234567.3], "1234567.2")]
)
def test_close_values_stay_apart(pair, cut):
    model = fit_fully({"x": pair, "y": ["A", "B"]})
    assert_all_give(model, {"x": pair}, ["A", "B"])
    assert f"x <= {cut}\n" in treegen.export(model, "rules")


def test_numeric_classes_keep_their_values():
    model = fit_fully({"x": [1.5, 2.5, 3.5], "y": [30, 7, 100]})
    assert_all_give(model, {"x": [1.5, 2.5, 3.5]}, [30, 7, 100])
    module = module_of(model)
    assert repr(module.predict({"x": 1.5})) == "30"
    assert module.predict_proba({"x": 1.5}) == {7: 0, 30: 1, 100: 0}


def test_an_unseen_value_gets_its_nodes_majority():
    table = {
        "shape": ["round"] * 3 + ["flat"] * 6,
        "colour": ["red", "red", "green", "red", "red", "red", "green", "blue", "blue"],
        "y": ["a", "a", "b", "c", "c", "c", "c", "c", "c"],
    }
    model = fit_fully(table, "id3")
    rows = {"shape": ["round", "round", "long"], "colour": ["purple", "blue", "red"]}
    assert_all_give(model, rows, ["a", "a", "c"])


@pytest.mark.parametrize("algorithm", ["cart", "id3", "c45"])
def test_awkward_categories_stay_distinct(algorithm):
    values = ["a,b", "a b", "a'b", "a\\b", "áb", "ab", "a", "b"]
    model = fit_fully({"c": values * 2, "y": [*range(8)] * 2}, algorithm)
    assert_all_give(model, {"c": values}, [*range(8)])


def test_a_constant_target_and_a_forest_with_a_lone_leaf():
    assert_all_give(fit_fully({"x": [1.5, 2.5], "y": ["k", "k"]}), {"x": [0.0]}, ["k"])
    assert_all_give(fit_fully({"x": [1.5, 2.5], "y": [0.25, 0.25]}), {"x": [0.0]}, [0.25])
    forest = models.random_model("vote")
    assert min(map(len, forest.trees)) == 1
    assert_agree(forest, WITH_SQL)


def test_2000_categories_stay_compact():
    model = models.many_categories()
    assert_agree(model, WITH_SQL)
    source = treegen.export(model, "python")
    assert source.count('"c00003"') == 2  # in the set that is tested, and among the known
    assert max(map(len, source.splitlines())) <= 100


def test_the_first_tree_is_outvoted():
    def voting_for(place):
        return Tree.from_nodes([Node([float(place == c) for c in range(3)], 1, 1)])

    trees = tuple(map(voting_for, [0, 2, 1, 2, 2]))
    target, features = Target("y", ("ant", "bee", "cow")), models.stump().features
    model = Model(features, target, trees, Provenance("forest"), Ensemble("vote"))
    assert_all_give(model, {"x": [1.0]}, ["cow"])
