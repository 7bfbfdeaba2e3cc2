import csv
import io
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt
from scipy.stats import binomtest

import treegen
from tests.audit.building import at_most, rule_list
from tests.audit.rows import probes
from tests.models import KINDS, random_model, stump
from treegen.measures.drift import stability
from treegen.measures.rule_figures import fresh_figures, training_figures
from treegen.roundtrip.rows import raw_columns


def rows_of(model, **options):
    return list(csv.DictReader(io.StringIO(treegen.export(model, "csv", **options))))


def test_a_table_worked_by_hand():
    fresh = {"x": [1, 2, 3, 4, 20], "y": ["A", "B", "B", "B", "B"]}
    assert treegen.export(stump(), "markdown", data=fresh).splitlines()[4:-2] == [
        "| 1 | `x <= 15` | `A` | 3 | 60.0% | 100.0% | 43–100% | 1.67 "
        "| 4 | 80.0% | 25.0% | 4–70% | 1.25 | few rows, worse on fresh rows |",
        "| 2 | `x > 15` | `B` | 2 | 40.0% | 100.0% | 34–100% | 2.50 "
        "| 1 | 20.0% | 100.0% | 20–100% | 1.25 | few rows |",
        *("", "These columns had no gaps in training. A missing value passes:", ""),
        "- `x`: rule 1",
    ]
    assert [row["also_if_missing"] for row in rows_of(stump())] == ["x", ""]


@pytest.mark.parametrize(
    ("target", "options"),
    [
        ("class", {}),
        ("class", {"class_weight": "balanced"}),
        ("class", {"weights": "duration"}),
        ("age", {}),
    ],
)
def test_the_training_rows_give_the_training_figures_again(credit, target, options):
    model = treegen.fit(credit[0], target, max_depth=3, prune="none", **options)
    rows = rows_of(model, data=credit[0], **{k: v for k, v in options.items() if k == "weights"})
    assert ("weight" in rows[0]) == ("weights" in options)
    for row in rows:
        for name in {"rows", "share", "confidence", "lift", "rmse"} & row.keys():
            assert float(row[f"fresh_{name}"]) == pytest.approx(float(row[name]))
        assert "worse" not in row["warning"]


def test_the_interval_is_wilsons(credit):
    for row in rows_of(treegen.fit(credit[0], "class", max_depth=3, prune="none")):
        count = int(row["rows"])
        interval = binomtest(round(float(row["confidence"]) * count), count).proportion_ci(
            method="wilson"
        )
        ends = float(row["confidence_low"]), float(row["confidence_high"])
        assert ends == pytest.approx(tuple(interval), abs=1e-6)


def test_a_regression_rule_whose_rows_have_shifted_is_flagged():
    rng = np.random.default_rng(0)
    x = np.arange(200.0) % 2
    model = treegen.fit({"x": x, "y": 10 * x + rng.normal(size=200)}, "y")
    rows = rows_of(model, data={"x": x, "y": 13 * x + rng.normal(size=200)})
    assert [row["warning"] for row in rows] == ["", "worse on fresh rows"]


def test_rows_without_answers_give_shares_only():
    first = rows_of(stump(), data={"x": [1, 2, 20, None]})[0]
    assert (first["fresh_rows"], first["fresh_share"]) == ("3", "0.75")
    assert "fresh_confidence" not in first


def test_an_imported_model_without_row_counts_claims_none():
    tree = stump().trees[0]
    first = rows_of(replace(stump(), trees=(replace(tree, rows=tree.rows * 0),)))[0]
    assert (first["share"], first["warning"]) == ("0.6", "")
    assert not {"rows", "confidence_low"} & first.keys()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_a_row_for_each_rule_that_a_row_reaches(kind):
    model = random_model(kind, odd=True, n_trees=3)
    values, _ = probes(model)
    table = raw_columns(model, values) | {model.target.name: model.answers(model.score(values))}
    rows = rows_of(model, data=table)
    assert sum(int(row["fresh_rows"]) for row in rows) == len(values) * len(model.trees)
    tokens = (
        MarkdownIt("commonmark")
        .enable("table")
        .parse(treegen.export(model, "markdown", data=table))
    )
    assert sum(token.type == "tr_open" for token in tokens) == len(rows) + len(model.trees)


@pytest.mark.parametrize("text", ["a|b", "\\|", "`x`", "<b>x</b>", "[a](b)", "*a*", "a\nb", "&lt;"])
def test_markdown_cells_stay_text(text):
    markdown = treegen.export(stump(classes=(text, "~"), name=text), "markdown")
    tokens = MarkdownIt("commonmark").enable("table").parse(markdown)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "code_inline"}
    _, condition, label, *_ = (child.content for child in inline if child.type == "code_inline")
    assert (json.loads(label), condition) == (text, f"{label} <= 15")


def test_csv_cells_do_not_become_formulas():
    span = at_most(0, 1) & ~at_most(0, -2)
    model = rule_list(("=1+1", span), ("@x",), classes=("=1+1", "@x"))
    rows = rows_of(model)
    assert [row["prediction"] for row in rows] == ["'=1+1", "'@x"]
    assert rows[0]["conditions"] == "'-2 < x <= 1"
    assert rows_of(stump(classes=(-1, 1)))[0]["prediction"] == "-1"


def drift_of(model, values):
    fresh = fresh_figures(model, values, None)
    return stability(training_figures(model), fresh)


def test_the_stability_index_worked_by_hand():
    found = drift_of(stump(), np.array([[1.0], [20], [20], [20], [20]]))
    assert found.by_rule == pytest.approx([-0.4 * math.log(0.2 / 0.6), 0.4 * math.log(0.8 / 0.4)])
    assert math.isfinite(drift_of(stump(), np.array([[1.0]])).total)


def test_drift_is_told_from_chance(credit):
    model = treegen.fit(credit[0], "class", prune="none")  # over a hundred small rules
    values = model.encode(credit[1])
    alike, shifted = drift_of(model, values), drift_of(model, values[values[:, 1] > 24])
    assert alike.by_rule.sum() > 0.25
    assert (alike.verdict, shifted.verdict) == ("little", "large")
