import json
import math
from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests import models
from tests.exports.running import assert_agree, fit_fully
from treegen.base.errors import OptionError
from treegen.model.conditions import Among, Range
from treegen.model.model import Model
from treegen.model.parts import Provenance
from treegen.model.tree import Node, Tree
from treegen.schema import Target
from treegen.words import phrasing

INF = math.inf


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (Range(0, ((30, 40),), False), "30 < age <= 40"),
        (Range(0, ((-INF, 2e-6), (5, INF)), True), "age <= 0.000002 or age > 5 or missing"),
        (Range(1, (), True), "income is missing"),
        (Range(1, ((-INF, INF),), False), "income is not missing"),
        (Range(4, ((0.5, INF),), False), "member is true"),
        (Range(5, ((-INF, 18_262),), False), "joined <= 2020-01-01"),
        (Among(2, frozenset({4}), False, False), "colour = red"),
        (Among(2, frozenset({0, 4}), True, True), "colour not in (blue, red) or is missing"),
        (Among(2, frozenset(range(5)), False, False), "colour not in (teal, unseen)"),
        (Among(2, frozenset(range(4)), True, False), "colour in (red, teal) or unseen"),
        (Among(2, frozenset(range(6)), True, False), "colour is unseen"),
        (Among(3, frozenset({0, 3}), False, False), "grade in (1, 30)"),
    ],
)
def test_conditions_in_words(condition, words):
    assert phrasing.condition(condition, models.PLAIN_FEATURES) == words


def test_text_is_quoted_where_it_could_be_misread():
    shown = [phrasing.value(raw) for raw in ("red", "晴", 30, "30", "missing", "a b", "\x1b[2J")]
    assert shown == ["red", "晴", "30", '"30"', '"missing"', '"a b"', '"\\u001b[2J"']


def test_conditions_on_one_column_are_merged():
    model = fit_fully({"age": [25, 35, 35, 45], "y": ["no", "yes", "yes", "no"]})
    rule = (
        "Rule 2\n  IF   30 < age <= 40\n  THEN y = yes\n       2 rows, 100.0% confidence (yes: 2)"
    )
    assert rule in treegen.export(model, "rules")


@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_missing_routes_are_stated_once_unless_the_column_had_gaps(layout):
    model = models.stump()
    text = treegen.export(model, "rules", layout=layout)
    assert "or missing" not in text and text.endswith("  x: rule 1\n")
    gappy = replace(model, features=(replace(model.features[0], n_missing=1),))
    text = treegen.export(gappy, "rules", layout=layout)
    assert "x <= 15 or missing" in text and "Missing values" not in text


def test_a_test_that_earlier_ones_settle_is_left_out():
    nodes = [
        Node([2, 2], 4, 4, 0, 0, [10.0], [1], 4, 4),
        Node([2, 0], 2, 2, 0, 0, [20.0], [2], 3, 3),
        *(Node([2, 0], 2, 2), Node([2, 0]), Node([0, 2], 2, 2)),
    ]
    trees = (Tree.from_nodes(nodes),)
    model = Model(models.PLAIN_FEATURES, Target("y", ("a", "b")), trees, Provenance("cart"))
    assert_agree(model)
    for to, options in ("rules", {}), ("rules", {"layout": "nested"}), ("json", {}):
        assert "20" not in treegen.export(model, to, **options)


def test_rows_and_weights_are_reported_apart():
    model = models.stump()
    tree = replace(model.trees[0], value=model.trees[0].value / 4, weight=model.trees[0].weight / 4)
    weighted = replace(model, trees=(tree,))
    uncounted = replace(model, trees=(replace(tree, rows=np.zeros(3, int)),))
    assert "3 rows, weight 0.75, 100.0% confidence (A: ~0.75)" in treegen.export(weighted, "rules")
    assert "       weight 0.75, 100.0% confidence" in treegen.export(uncounted, "rules")
    then = json.loads(treegen.export(uncounted, "json"))["rules"][0]["then"]
    assert (then["rows"], then["weight"]) == (None, 0.75)
    assert_agree(weighted)
    assert_agree(uncounted)


def test_a_rule_list_is_one_run_of_if_elif_else():
    model = models.random_model("rules")
    nested = treegen.export(model, "rules", layout="nested").splitlines()
    openings = [line.split()[0] for line in nested if line.startswith(("if ", "elif ", "else:"))]
    assert openings == ["if", *["elif"] * 6, "else:"]
    assert "Rule 8\n  OTHERWISE\n" in treegen.export(model, "rules")


@pytest.mark.parametrize(
    ("to", "options", "message"),
    [
        ("pyton", {}, "Did you mean 'python'"),
        ("rules", {"layout": "deep"}, "Unknown layout"),
        ("rules", {"layuot": "flat"}, "Did you mean 'layout'"),
        ("python", {"reasons": -1}, "0 or more"),
        ("dot", {"tree": 2}, "has 1 tree"),
    ],
)
def test_bad_options(to, options, message):
    with pytest.raises(OptionError, match=message):
        treegen.export(models.stump(), to, **options)
