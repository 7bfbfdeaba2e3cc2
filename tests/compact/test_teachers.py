"""A compact tree as a stand-in for another model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.paths import EXAMPLES
from treegen.model.decision import Decision

CREDIT = pd.read_csv(EXAMPLES / "credit-g.csv")


@pytest.fixture(scope="module")
def forest():
    return treegen.fit(CREDIT, "class", "forest", n_trees=20, max_depth=4, voting="average")


def stand_in(data, target, teacher, **options):
    return treegen.fit(data, target, "compact", teacher=teacher, **options)


def agreement(model, teacher, data):
    return np.mean(model.predict(data) == teacher.predict(data))


def test_it_follows_the_teacher_and_counts_the_real_labels(forest):
    model = stand_in(CREDIT, "class", forest)
    options = model.provenance.options
    assert options["agreement"] == pytest.approx(agreement(model, forest, CREDIT))
    assert options["agreement"] > 0.93 and options["teacher"].startswith("forest of 20 trees")
    assert model.trees[0].counts[0].tolist() == [300, 700]


def test_a_small_tree_is_matched_whatever_the_labels_say():
    teacher = treegen.fit(CREDIT, "class", max_depth=2, prune="none")
    shuffled = CREDIT.assign(**{"class": np.random.default_rng(0).permutation(CREDIT["class"])})
    model = stand_in(shuffled, "class", teacher)
    assert model.n_leaves == 4
    assert model.predict_proba(CREDIT) == pytest.approx(teacher.predict_proba(CREDIT), abs=1e-3)


@pytest.mark.parametrize("decision", [Decision(0, 0.25), Decision(costs=(3.0, 1.0))])
def test_it_decides_as_its_teacher_does(forest, decision):
    teacher = replace(forest, decision=decision)
    model = stand_in(CREDIT, "class", teacher)
    assert model.decision == decision and agreement(model, teacher, CREDIT) > 0.9


def test_the_teacher_reads_the_table_its_own_way():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"zone": random.integers(6, size=500), "secret": random.random(500)})
    table["proxy"] = table["secret"] * 10
    table["y"] = np.where((table["zone"] % 3 == 0) & (table["secret"] > 0.5), "yes", "no")
    teacher = treegen.fit(table, "y", types={"zone": "category"}, ignore=["proxy"])
    table.loc[::7, "y"] = None
    model = stand_in(table, "y", teacher, ignore=["secret"])
    assert [feature.kind for feature in model.features] == ["number", "number"]
    assert agreement(model, teacher, table) > 0.98


def test_an_imported_booster_of_amounts_on_an_array():
    lightgbm = pytest.importorskip("lightgbm")
    values = np.random.default_rng(0).random((600, 3))
    amounts = 1000 + 50 * values[:, 0] + 20 * (values[:, 2] > 0.5)
    booster = lightgbm.LGBMRegressor(n_estimators=40, verbose=-1, n_jobs=1).fit(values, amounts)
    teacher = treegen.import_model(booster)
    model = stand_in(values, amounts, teacher)
    errors, options = model.predict(values) - teacher.predict(values), model.provenance.options
    assert options["agreement_rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-5)
    assert options["agreement"] > 0.98


def test_evaluate_and_the_estimator_take_a_teacher(forest):
    quality = treegen.evaluate(CREDIT, "class", algorithm="compact", teacher=forest, folds=2)
    assert quality.auc > 0.7
    x = CREDIT.drop(columns="class")
    estimator = treegen.TreeClassifier("compact", teacher=forest).fit(x, CREDIT["class"])
    assert agreement(estimator, forest, x) > 0.93


def test_the_commands_take_a_file_and_leave_it_alone(cli, tmp_path, forest):
    forest.save(path := tmp_path / "forest.json")
    arguments = [EXAMPLES / "credit-g.csv", "-t", "class", "--algorithm", "compact"]
    arguments += ["--teacher", path]
    assert cli("fit", *arguments, "-o", tmp_path / "small.json").status == 0
    assert treegen.load(tmp_path / "small.json").provenance.options["agreement"] > 0.93
    assert "is also an input" in cli("fit", *arguments, "-o", path).err


@pytest.mark.parametrize(
    ("table", "options", "cause"),
    [
        (CREDIT.replace({"class": {"bad": "late"}}), {}, "The teacher predicts 'bad'"),
        (CREDIT.drop(columns="duration"), {}, "duration"),
        (CREDIT, {"teacher": object()}, "not a treegen model"),
        (CREDIT, {"teacher": "absent.json"}, "Cannot read absent.json"),
        (CREDIT, {"algorithm": "cart"}, "teacher needs algorithm 'compact'"),
        (CREDIT.assign(**{"class": 1.5}), {"task": "regression"}, "is for classification"),
    ],
)
def test_an_unsuitable_teacher_is_explained(forest, table, options, cause):
    with pytest.raises(treegen.TreegenError, match=cause):
        treegen.fit(table, "class", **{"algorithm": "compact", "teacher": forest} | options)


def test_held_out_scores_say_that_the_teacher_was_not_held_out(forest):
    found = treegen.evaluate(CREDIT, "class", algorithm="compact", teacher=forest, holdout=0.8)
    assert "the teacher may have seen them" in found.heading
