"""Numbers read as a person would write them, wherever that changes no answer."""

import math
import re

import pytest

import treegen
from treegen.logic.witnesses import witness
from treegen.model.conditions import Range
from treegen.schema import Feature


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (-math.inf, 42.35, 42.35),
        (-math.inf, 29.999999999999996, 29),
        (2.0, 2.450000047683716, 2.4),
        (-math.inf, 1.0000000180025095e-35, 0),
        (-math.inf, -1.0000000180025095e-35, -1),
        (0.3, 0.30000000000000004, 0.30000000000000004),
    ],
)
def test_an_example_of_a_span_is_a_plain_value_within_it(low, high, expected):
    assert witness(Range(0, ((low, high),), False), Feature("x", "number")) == expected


@pytest.mark.parametrize(
    "to", ["rules", "dot", "markdown", "classes", "latex", "sympy", "python", "sql", "java", "pmml"]
)
def test_strict_cuts_show_no_long_number(to, tmp_path):
    rules = tmp_path / "rules.txt"
    rules.write_text("if x < 30 and z >= 0.3 then a\nif z >= 17 then a\notherwise b\n")
    table = {"x": [1.5, 20.0, 40.0, 50.0], "z": [0.5, 0.1, 20.0, 1.0], "y": [*"abab"]}
    text = treegen.export(treegen.import_model(rules, data=table, target="y"), to)
    assert "30" in text and not re.search(r"\.\d*9{10}", text)
