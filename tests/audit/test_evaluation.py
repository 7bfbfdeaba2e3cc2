import math
import sqlite3
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import treegen
from tests.audit.rows import probes
from tests.models import KINDS, random_model, stump
from tests.paths import EXAMPLES
from treegen.audit.evaluation import held_out_estimate
from treegen.base.errors import DataError, OptionError
from treegen.measures.quality import quality_in_training
from treegen.roundtrip.rows import raw_columns
from treegen.tables import read_dataset

IRIS = EXAMPLES / "iris.csv"
TARGET = pl.read_csv(IRIS).columns[-1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_scores_match_scikit_learn(kind, weighted):
    model, rng = random_model(kind), np.random.default_rng(0)
    values, _ = probes(model)
    table, count = raw_columns(model, values), len(values)
    truth = rng.choice(model.classes, count) if model.classes else rng.normal(size=count)
    weights = rng.uniform(0.5, 3, count) if weighted else None
    found = treegen.evaluate(model, table, truth, weights=weights)
    said, by = model.predict(table).tolist(), {"sample_weight": weights}
    if not model.classes:
        assert found.rmse == pytest.approx(metrics.root_mean_squared_error(truth, said, **by))
        assert found.mae == pytest.approx(metrics.mean_absolute_error(truth, said, **by))
        assert found.r2 == pytest.approx(metrics.r2_score(truth, said, **by))
        return
    odds = model.predict_proba(table)
    odds = odds[:, 1] if len(model.classes) == 2 else odds
    assert found.accuracy == pytest.approx(metrics.accuracy_score(truth, said, **by))
    assert found.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(truth, said, **by)
    )
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, odds, multi_class="ovr", **by))
    assert found.confusion == pytest.approx(metrics.confusion_matrix(truth, said, **by))
    rates = metrics.precision_recall_fscore_support(truth, said, zero_division=np.nan, **by)
    for ours, theirs in zip((found.precision, found.recall, found.f1), rates, strict=False):
        assert list(ours.values()) == pytest.approx(theirs.tolist(), nan_ok=True)


def test_a_label_that_the_model_lacks_counts_as_wrong():
    found = treegen.evaluate(stump(), {"x": [1, 20, 20, 5], "y": ["A", "B", "C", None]})
    assert (found.rows, found.accuracy) == (3, pytest.approx(2 / 3))
    assert found.confusion.tolist() == [[1, 0], [0, 1], [0, 1]]
    assert "(other)" in str(found)


def test_undefined_scores_are_not_made_up():
    found = treegen.evaluate(stump(), {"x": [1, 2], "y": ["A", "A"]})
    assert math.isnan(found.auc)
    assert math.isnan(found.precision["B"])
    assert "nan" not in str(found)


def test_held_out_rows_are_really_held_out():
    rng = np.random.default_rng(0)
    noise, labels = rng.normal(size=(200, 2)), rng.choice(["a", "b"], 200)
    assert treegen.evaluate(treegen.fit(noise, labels, prune="none"), noise, labels).accuracy == 1
    folded = treegen.evaluate(noise, labels, folds=4, prune="none")
    shared = treegen.evaluate(noise, labels, holdout=0.3, prune="none")
    assert (folded.rows, len(folded.fold_scores), shared.rows) == (200, 4, 60)
    assert folded.accuracy == pytest.approx(np.mean(folded.fold_scores))
    assert max(folded.accuracy, shared.accuracy) < 0.65


def test_id3_is_tested_on_numbers_that_it_reads_as_categories():
    table = {"n": [10, 20, 30] * 8, "y": ["a", "b", "c"] * 8}
    assert treegen.evaluate(table, "y", algorithm="id3", folds=2).accuracy == 1


def test_algorithms_are_compared_on_the_same_folds():
    both = treegen.evaluate(IRIS, TARGET, algorithm=["cart", "c45"], folds=3)
    alone = treegen.evaluate(IRIS, TARGET, algorithm="c45", folds=3)
    assert list(both) == ["cart", "c45"]
    assert both["c45"].fold_scores == alone.fold_scores
    assert alone.accuracy > 0.9


def test_an_option_of_one_algorithm_does_not_stop_a_comparison():
    both = treegen.evaluate(IRIS, TARGET, algorithm=["cart", "forest"], n_trees=3, folds=2)
    assert both["forest"].leaves < 40
    both = treegen.evaluate(IRIS, TARGET, algorithm=["cart", "id3"], intervals=2, folds=2)
    assert both["id3"].leaves <= 2**4


@pytest.mark.parametrize(("target", "options"), [("class", {}), ("age", {"max_depth": 3})])
def test_training_quality_needs_no_rows(credit, target, options):
    model = treegen.fit(credit[0], target, prune="none", min_samples_leaf=40, **options)
    stored, measured = quality_in_training(model), treegen.evaluate(model, credit[0])
    for name in stored.scores.keys() - {"mae"}:
        assert stored.scores[name] == pytest.approx(measured.scores[name])
    assert "rows that the model learned from" in measured.notes[-1]


def test_the_estimate_is_reused_or_measured(monkeypatch):
    dataset = read_dataset(IRIS, TARGET)
    tuned, plain = treegen.fit(IRIS, TARGET), treegen.fit(IRIS, TARGET, "c45")
    assert held_out_estimate(tuned, dataset) is tuned.provenance.estimate
    estimate = held_out_estimate(plain, dataset)
    assert (estimate.method, estimate.metric) == ("5-fold cross-validation", "accuracy")
    assert estimate.score == treegen.evaluate(IRIS, TARGET, algorithm="c45", folds=5).accuracy
    assert held_out_estimate(plain, dataset.take(np.array([0]))) is None
    monkeypatch.setattr("treegen.audit.evaluation.MOST_ROWS_FOR_FOLDS", 100)
    assert held_out_estimate(plain, dataset).method == "25% of rows held out"


@pytest.mark.parametrize(
    ("arguments", "options", "error", "words"),
    [
        ((IRIS, TARGET), {"folds": 151}, DataError, "fewer folds"),
        ((IRIS, TARGET), {"folds": 3, "holdout": 0.2}, OptionError, "Choose one"),
        ((IRIS, TARGET), {"algorithm": ["cart", "c54"]}, OptionError, "c45"),
        ((IRIS,), {}, OptionError, "No target"),
        ((stump(),), {}, OptionError, "no rows"),
        ((stump(), IRIS), {"folds": 3}, OptionError, "is for learning"),
        ((stump(), {"x": [1]}), {}, DataError, "no column 'y'"),
        ((stump(), {"x": [1], "y": [None]}), {}, DataError, "(?i)no rows|label"),
    ],
)
def test_bad_requests_are_refused(arguments, options, error, words):
    with pytest.raises(error, match=words):
        treegen.evaluate(*arguments, **options)


def test_the_command_takes_a_model_a_table_or_a_database(cli, tmp_path):
    model, rows, database = tmp_path / "m.json", tmp_path / "t.csv", tmp_path / "t.db"
    stump().save(model)
    rows.write_text("x,y\n1,A\n2,B\n20,B\n30,B\n")
    with sqlite3.connect(database) as connection:
        connection.execute("CREATE TABLE t (x REAL, y TEXT)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", pl.read_csv(rows).rows())
    from_db = ("--db", f"sqlite:///{database}", "--table", "t")
    run = cli("evaluate", model, rows)
    assert "75.0%" in run.out
    assert cli("evaluate", model, "--data", rows).out == run.out
    assert cli("evaluate", model, *from_db).out == run.out
    trial = ("--target", "y", "--folds", 2, "--algorithm", "cart,id3")
    run = cli("evaluate", rows, *trial)
    assert [line.split()[0] for line in run.out.splitlines()[2:5]] == ["Algorithm", "cart", "id3"]
    assert cli("evaluate", *from_db, *trial).out == run.out
    assert cli("evaluate", rows).status == 2


def test_evaluating_and_reporting_load_neither_scikit_learn_nor_sympy():
    code = f"""
import sys, treegen
treegen.evaluate({str(IRIS)!r}, {TARGET!r}, folds=2)
treegen.report(treegen.fit({str(IRIS)!r}, {TARGET!r}), {str(IRIS)!r})
assert not {{"sklearn", "sympy"}} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_weighted_scores_say_so():
    text = str(treegen.evaluate(stump(), {"x": [10, 20], "y": ["A", "B"]}, weights=[1, 4]))
    assert text.startswith("Tested on 2 weighted rows") and "Class  Weight" in text


def test_the_wrong_column_of_answers_is_refused_not_scored_as_zero():
    with pytest.raises(treegen.TreegenError, match="None of the answers.*'A'"):
        treegen.evaluate(stump(), {"x": [10, 20], "z": [0, 1]}, "z")


def test_a_saved_model_cannot_be_made_to_ignore_a_column():
    with pytest.raises(treegen.TreegenError, match="ignore is for learning"):
        treegen.evaluate(stump(), {"x": [10, 20], "y": ["A", "B"]}, ignore=["x"])


def test_a_model_that_tests_nothing_ranks_as_chance_does_in_folds():
    table = {"x": [1.0] * 47, "y": ["a"] * 4 + ["b"] * 13 + ["c"] * 30}
    assert treegen.evaluate(table, "y").auc == pytest.approx(0.5)


def test_auc_is_still_given_when_each_row_is_a_fold():
    table = {"x": [1, 2, 3, 4, 11, 12, 13, 14], "y": list("aaaabbbb")}
    assert treegen.evaluate(table, "y", folds=8).auc == 1
