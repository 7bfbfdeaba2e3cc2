"""A model that is useless, or too good, says so. A sound one stays quiet."""

import json
import warnings
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import treegen
from tests.paths import EXAMPLES
from treegen.base.errors import ModelFileError
from treegen.measures import estimates
from treegen.measures.findings import against_baseline, findings
from treegen.model.file import loads
from treegen.model.writing import dumps
from treegen.tables import read_dataset

pytestmark = pytest.mark.filterwarnings("ignore::treegen.TreegenWarning")
SMALL_FOREST = {"algorithm": "forest", "n_trees": 15, "max_depth": 4}


def loans(rates=(0.2, 0.7), n=600, seed=0):
    """The bad rate steps between two rates at x = 0.5."""
    rng = np.random.default_rng(seed)
    x, z = rng.random((2, n))
    bad = rng.random(n) < np.where(x > 0.5, rates[1], rates[0])
    return {"x": x, "z": z, "y": np.where(bad, "bad", "good")}


def found_in(table, target="y", **options):
    return {f.kind: f.text for f in findings(treegen.fit(table, target, **options))}


@pytest.mark.parametrize("file", ["iris.csv", "penguins.csv", "fish.csv", "buys_computer_zh.csv"])
@pytest.mark.parametrize("algorithm", ["cart", "id3", "rules"])
def test_easy_and_tiny_tables_are_not_suspected(file, algorithm):
    table = pl.read_csv(EXAMPLES / file)
    target = "species" if "species" in table.columns else table.columns[-1]
    assert "leak" not in found_in(EXAMPLES / file, target, algorithm=algorithm)


def test_a_sound_model_raises_no_warning():
    with warnings.catch_warnings(action="error"):
        treegen.fit(loans(), "y")
        treegen.fit(EXAMPLES / "penguins.csv", "species")


@pytest.mark.parametrize("options", [{}, SMALL_FOREST])
def test_noise_is_no_better_than_the_baseline(options):
    assert "no better than always saying good" in found_in(loans((0.3, 0.3)), **options)["baseline"]
    amounts = loans() | {"y": np.random.default_rng(1).normal(size=600)}
    assert "no better than always saying the mean" in found_in(amounts, **options)["baseline"]


def test_a_rare_class_that_is_never_predicted():
    table = loans((0.01, 0.2), n=1000)
    found = found_in(table, max_depth=1)
    assert found["never"] == "The model never predicts bad."
    assert "probabilities do rank the rows" in found["baseline"]
    assert "never predicts bad" in found_in(table, **SMALL_FOREST | {"max_depth": 1})["never"]
    # Accuracy now falls below the baseline's, as was asked for.
    assert not found_in(table, max_depth=1, class_weight="balanced")


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "c45"}, {"algorithm": "rules"}, SMALL_FOREST]
)
def test_a_copy_of_the_target_is_a_leak(options):
    table = loans()
    table["paid"] = np.where(table["y"] == "bad", "no", "yes")
    assert found_in(table, **options)["leak"] == "Column paid is a leak: it copies the target, y."


def test_an_amount_in_another_unit_is_a_copy_and_with_noise_nearly_decides():
    rng = np.random.default_rng(0)
    table = loans(n=200) | {"y": rng.lognormal(size=200)}
    assert "cents is a leak" in found_in(table | {"cents": table["y"] * 100}, max_depth=4)["leak"]
    taxed = table["y"] * rng.uniform(1.1, 1.2, 200)
    assert "taxed alone nearly decides" in found_in(table | {"taxed": taxed}, max_depth=4)["leak"]


def test_an_amount_that_only_bad_rows_have_nearly_decides():
    table, rng = loans((0.1, 0.2), n=1000), np.random.default_rng(1)
    table["recovered"] = (table["y"] == "bad") * rng.random(1000) * (rng.random(1000) > 0.02)
    assert "recovered alone nearly decides y" in found_in(table)["leak"]


def test_sorted_or_repeated_rows_are_no_leak():
    table = pl.DataFrame(loans((0.02, 0.1)))
    assert "leak" not in found_in(table.with_columns(pl.col("x").round()).sort("y"))
    oversampled = pl.concat([table, *[table.filter(y="bad")] * 20])
    assert "leak" not in found_in(oversampled, prune="none")


def test_a_raw_date_is_named_only_if_it_is_tested():
    table = loans()
    days = np.datetime64("2024-01-01") + (table.pop("x") * 365).astype(int)
    assert "raw date (applied)" in found_in(table | {"applied": days}, max_depth=1)["date"]
    assert not found_in(loans() | {"applied": np.sort(days)}, max_depth=1)


def test_everyone_hears_of_a_leak_once(cli, tmp_path):
    table, file = loans(n=100), tmp_path / "loans.csv"
    pl.DataFrame(table | {"copy": table["y"]}).write_csv(file)
    with pytest.warns(treegen.TreegenWarning, match="copy is a leak") as heard:
        treegen.fit(file, "y")
    assert heard[0].filename == __file__
    model = tmp_path / "out" / "model.json"
    for command in (
        ("build", file, "-t", "y", "-o", model.parent),
        ("fit", file, "-t", "y", "-o", model),
        ("evaluate", model, file),
        ("evaluate", file, "-t", "y", "--algorithm", "cart,c45", "--folds", 2),
        ("report", model, "--no-verify"),
    ):
        run = cli(*command)
        assert run.out.count("copy is a leak") == 1, command
        assert "a leak" not in run.err, command
        assert "always saying good gets" in run.out.lower(), command


def test_a_model_that_fresh_rows_show_to_be_useless():
    model, shuffled = treegen.fit(loans(), "y"), loans((0.3, 0.3), seed=1)
    assert "no better than always saying good" in treegen.evaluate(model, shuffled).findings[0]
    assert "no better than always saying good" in treegen.report(model, shuffled)
    assert not treegen.evaluate(model, loans(seed=1)).findings


def test_an_estimate_from_leaves_is_that_from_their_rows():
    rows = read_dataset(loans(), "y")
    leaf = (rows.values[:, 0] * 3).astype(int)
    outputs, labels = np.array([[0.2, 0.8], [0.4, 0.6], [0.7, 0.3]]), np.array([1, 1, 0])
    counts = np.array([rows.class_weights(leaf == place) for place in range(3)])
    found = estimates.from_rows("a test", rows, outputs[leaf], labels[leaf])
    assert found == estimates.from_leaves("a test", rows.target, 600, counts, outputs, labels)
    assert found.auc == pytest.approx(metrics.roc_auc_score(rows.answers, outputs[leaf, 1]))
    assert (found.baseline, found.commonest) == (np.mean(rows.answers == 1), 1)


def test_the_score_stands_beside_the_baselines():
    model = treegen.fit({"x": [1] * 1000, "y": ["bad"] * 52 + ["good"] * 948}, "y")
    estimate = model.provenance.estimate
    assert against_baseline(model, estimate) == "accuracy 94.8%; always saying good gets 94.8%"
    assert against_baseline(model, replace(estimate, baseline=None)) == "accuracy 94.8%"


@pytest.mark.parametrize(
    "damage", [{"auc": "high"}, {"commonest": 2}, {"recall": [1]}, {"recall": None}, {"rows": -1}]
)
def test_an_estimate_is_saved_and_checked(damage):
    model = treegen.fit(loans(n=100), "y")
    assert loads(dumps(model)).provenance.estimate == model.provenance.estimate
    document = json.loads(dumps(model))
    document["provenance"]["estimate"] |= damage
    with pytest.raises(ModelFileError):
        loads(json.dumps(document).encode())
