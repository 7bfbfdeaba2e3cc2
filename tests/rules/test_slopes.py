"""Orders and monotone columns come back with the rules."""

import pytest

import treegen
from treegen.base.errors import TreegenError
from treegen.measures.directions import directions

# Bad rows in ten, by grade. The middle two go against the order.
BAD = {"low": 1, "mid": 4, "high": 2, "top": 9}
ROWS = {
    "grade": [grade for grade in BAD for _ in range(10)],
    "debt": [debt for debt in range(4) for _ in range(10)],
    "status": ["bad" if row < bad else "good" for bad in BAD.values() for row in range(10)],
}
HEADING = "Rules for status\nPolicy: class of interest: bad\nMonotone: debt +\n"
TREE = "IF debt < 1 THEN good\nIF debt = 1 THEN good\nIF debt <= 2 THEN good\nELSE bad"
LIST = "IF debt > 2 AND grade = top THEN bad\n" + TREE


@pytest.mark.parametrize("rules", [TREE, LIST])
def test_rates_that_go_against_a_slope_are_pooled(rules, imported):
    model = imported(HEADING + rules, ROWS)
    chances = model.predict_proba({"debt": [0, 1, 2], "grade": ["low"] * 3})[:, 0]
    assert chances.tolist() == pytest.approx([0.1, 0.3, 0.3], abs=1e-3)
    assert "Monotone: debt +" in treegen.export(model, "rules")


@pytest.mark.parametrize("layout", ["flat", "nested"])
def test_a_learned_order_and_slope_come_back(layout, imported, tmp_path):
    steering = {"order": {"grade": list(BAD)}, "monotone": {"grade": 1}, "positive": "bad"}
    learned = treegen.fit(ROWS, "status", ignore=["debt"], prune="none", **steering)
    model = imported(treegen.export(learned, "rules", layout=layout), ROWS)
    assert model.features[0].order == tuple(BAD)
    assert [own.never_falls for own in directions(model)] == [True]
    (path := tmp_path / "again.txt").write_text(treegen.export(model, "rules", layout=layout))
    assert treegen.verify(model, ROWS, files=[path]).ok


def test_an_outcome_against_a_slope_stands_and_is_warned_of(imported):
    with pytest.warns(treegen.TreegenWarning, match="Line 4 .* 'debt': a lower value .* line 5"):
        model = imported(HEADING + "IF debt < 1 THEN bad\nELSE good", ROWS)
    assert model.predict({"debt": 0})[0] == "bad"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("debt +", "debt up", "Line 3 .* write it as"),
        ("Policy: class of interest: bad", "", "Line 3 .* this needs a line"),
        ("debt < 1", "debt / 2 < 1", "Line 4 .* no arithmetic"),
        ("debt < 1", "debt < grade", "Line 4 .* cannot compare two columns"),
    ],
)
def test_a_mistake_is_named(old, new, message, imported):
    with pytest.raises(TreegenError, match=message):
        imported((HEADING + TREE).replace(old, new), ROWS)


@pytest.mark.parametrize(("name", "message"), [("dept", "mean 'debt'"), ("grade", "has no order")])
def test_a_column_that_cannot_be_kept_monotone_is_warned_of(name, message, imported):
    with pytest.warns(treegen.TreegenWarning, match=f"Line 3 .* {message}"):
        imported(HEADING.replace("debt", name) + TREE, ROWS)
