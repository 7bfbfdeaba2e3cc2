"""Figures and stock phrases read the same, and truly, wherever they are shown."""

import pytest

import treegen
from tests.audit.building import above, rule_list
from tests.exports.running import fit_fully
from tests.models import lone_leaf
from treegen.cli.summary import of_build
from treegen.words.figure_text import percent


@pytest.mark.parametrize(
    ("share", "places", "text"),
    [
        *((0, 1, "0.0%"), (0.0004, 1, "<0.1%"), (0.9996, 1, ">99.9%"), (1, 1, "100.0%")),
        *((0.004, 0, "<1%"), (0.994, 0, "99%"), (0.996, 0, ">99%"), (1, 0, "100%")),
    ],
)
def test_percentages(share, places, text):
    assert percent(share, places) == text


def test_a_rule_that_is_sometimes_wrong_never_reads_as_certain():
    model = treegen.fit({"x": [1.5, 2.5] * 1500, "y": ["a"] * 2999 + ["b"]}, "y", max_depth=0)
    assert "99.97% confidence" in treegen.export(model, "rules")
    assert "99.97% confidence" in treegen.export(model, "dot")
    checked = treegen.verify(model)
    assert checked.ok and "3,000 rows, >99%" in of_build(model, 3000, None, checked)


def test_a_price_in_the_millions_is_written_out():
    old, new = (fit_fully({"x": [1.5, 2.5], "y": [0.5, top]}) for top in (12345678.9, 2e7))
    assert str(treegen.explain(old, {"x": 3})).startswith("y is 12,345,679\n")
    assert ">12,345,679<" in treegen.report(old)
    assert str(treegen.diff(old, new, {"x": [3]})).endswith("12,345,679  20,000,000")


def test_a_rule_without_conditions_is_a_default_or_the_only_one():
    listed = rule_list(("yes", above(0, 1)), ("no",))
    for to in ("markdown", "csv"):
        assert "always" not in treegen.export(listed, to)
        assert "otherwise" in treegen.export(listed, to)
        assert "otherwise" not in treegen.export(lone_leaf(), to)
    assert "\n  always\n" in treegen.export(lone_leaf(), "classes")
    assert "tests nothing" in str(treegen.explain(lone_leaf(), {"age": 3}))
