"""Class weights and smoothing move labels and probabilities, never the rates that are shown."""

import csv
import io
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import treegen
from treegen.measures.quality import quality_in_training
from treegen.model.decision import Decision
from treegen.model.model import FIRST_RELEASE

pytestmark = pytest.mark.filterwarnings("ignore::treegen.TreegenWarning")
SEGMENTS = {
    "segment": ["a"] * 1000 + ["b"] * 1000,
    "y": ["bad"] * 100 + ["good"] * 900 + ["bad"] * 12 + ["good"] * 988,
}


def balanced(algorithm="cart"):
    return treegen.fit(SEGMENTS, "y", algorithm, class_weight="balanced")


def from_first_release():
    """Its counts were weighted by class, and it gave the heaviest class."""
    model = balanced()
    tree = model.trees[0]
    value = tree.evidence * 1000 / tree.evidence[0]
    tree = replace(tree, value=value, counts=None, weight=value.sum(axis=1) * (tree.weight > 0))
    origin = replace(model.provenance, version=FIRST_RELEASE)
    return replace(model, trees=(tree,), decision=Decision(), provenance=origin)


def rules_of(model, data):
    return list(csv.DictReader(io.StringIO(treegen.export(model, "csv", data=data))))


@pytest.mark.parametrize("make", [balanced, lambda: balanced("rules"), from_first_release])
def test_a_segment_with_a_tenth_bad_is_bad_with_a_rate_of_a_tenth(make):
    model = make()
    (rule,) = (rule for rule in rules_of(model, SEGMENTS) if rule["prediction"] == "bad")
    for prefix in ("", "fresh_"):
        assert float(rule[f"{prefix}confidence"]) == pytest.approx(0.1)
        assert float(rule[f"{prefix}lift"]) == pytest.approx(100 / 56)
        assert float(rule[f"{prefix}confidence_high"]) == pytest.approx(0.1202, abs=1e-4)
    why = treegen.explain(model, {"segment": "a"})
    assert (why.prediction, why.confidence) == ("bad", pytest.approx(0.1))
    assert why.probability == model.predict_proba({"segment": ["a"]})[0, 0]
    assert "10.0%" in str(why)
    assert quality_in_training(model).confusion == pytest.approx(np.array([[100, 12], [900, 988]]))
    if model.rules is None:
        assert 'title="bad 10.0%, good 90.0%"' in treegen.report(model)


def test_the_summary_gives_the_real_rate(cli, tmp_path):
    pl.DataFrame(SEGMENTS).write_csv(file := tmp_path / "t.csv")
    run = cli("build", file, "-t", "y", "--class-weight", "balanced", "-o", tmp_path / "out")
    assert "bad 1,000 rows, 10%" in " ".join(run.out.split())


def test_a_smoothed_probability_is_not_called_confidence():
    model = balanced()
    tree = model.trees[0]
    smoothed = replace(tree, value=tree.evidence + [0, 250], counts=tree.evidence)
    text = str(treegen.explain(replace(model, trees=(smoothed,)), {"segment": "a"}))
    assert "(probability 8.0%)" in text
    assert "(1,000 training rows, 10.0% of them bad)" in text


def loans(rng, rates, n=2000):
    x, z = rng.random((2, n))
    bad = rng.random(n) < np.where(x > 0.5, rates[1], rates[0])
    return {"x": x, "z": z, "y": np.where(bad, "bad", "good")}


def is_flagged(seed, fresh_rates):
    rng = np.random.default_rng(seed)
    model = treegen.fit(loans(rng, (0.01, 0.03)), "y", class_weight="balanced")
    return any("worse" in rule["warning"] for rule in rules_of(model, loans(rng, fresh_rates)))


def test_fresh_rows_from_the_same_source_are_seldom_called_worse():
    assert sum(is_flagged(seed, (0.01, 0.03)) for seed in range(60)) <= 3


def test_a_rare_class_that_triples_is_called_worse():
    def table(bad):
        return {"segment": ["a"] * 4000, "y": ["bad"] * bad + ["good"] * (4000 - bad)}

    model = treegen.fit(table(40), "y")
    warnings = [rules_of(model, table(bad))[0]["warning"] for bad in (55, 120)]
    assert warnings == ["", "worse on fresh rows"]


def test_forests_that_differ_only_in_their_decision_differ():
    forest = treegen.fit(SEGMENTS, "y", "forest", n_trees=3, class_weight="balanced")
    assert treegen.diff(forest, replace(forest, decision=Decision())).equivalent is False
