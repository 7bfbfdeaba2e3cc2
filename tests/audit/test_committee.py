"""Gains, KS and Brier; tests on later rows; groups; and what serves CI."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import treegen
from treegen.audit.options import TrialOptions, parse_floors
from treegen.audit.reporting.charts import BOTTOM, LEFT, RIGHT, TOP, charts
from treegen.audit.side_columns import Times
from treegen.audit.splits import in_time
from treegen.measures.estimates import ranking_in
from treegen.measures.groups import Interval, _ratio
from treegen.schema import Feature

pytestmark = pytest.mark.filterwarnings("ignore::treegen.TreegenWarning")


@pytest.fixture(scope="module")
def loans():
    random, count = np.random.default_rng(0), 800
    debt, age = random.random(count), random.integers(18, 80, count)
    return pd.DataFrame(
        {
            "debt": debt,
            "age": age,
            "region": random.choice(["north", "south", "west"], count, p=[0.5, 0.3, 0.2]),
            "w": random.integers(1, 5, count) / 2,
            "loss": 100 * debt + random.normal(size=count),
            "class": np.where(random.random(count) < debt**2, "bad", "good"),
        }
    )


def fitted(loans, target="class", **options):
    return treegen.fit(loans[:400], target, columns=["debt", "age"], **options)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize(
    "options",
    [
        {"prune": "none", "max_depth": 3},
        {"algorithm": "forest", "n_trees": 9},
        {"positive": "good"},
    ],
)
def test_the_measures_are_scikit_learns(loans, weights, options):
    model, rows = fitted(loans, **options), loans[400:]
    quality = treegen.evaluate(model, rows, weights=weights)
    assert quality.positive == options.get("positive", "bad")
    chance = model.predict_proba(rows)[:, model.classes.index(quality.positive)]
    truth = (rows["class"] == quality.positive).to_numpy()
    w = rows[weights].to_numpy() if weights else np.ones(len(rows))
    false, true, _ = metrics.roc_curve(truth, chance, sample_weight=w, drop_intermediate=False)
    assert quality.ranking.false_alarms == pytest.approx(false[1:])
    assert quality.ranking.gain == pytest.approx(true[1:])
    assert quality.ks == pytest.approx(np.abs(true - false).max())
    assert quality.brier == pytest.approx(metrics.brier_score_loss(truth, chance, sample_weight=w))
    depths = {w[chance >= cut].sum() / w.sum(): cut for cut in set(chance)}
    above = np.zeros(len(rows), bool)
    for band in quality.gains:
        [cut] = [cut for depth, cut in depths.items() if np.isclose(depth, band.depth)]
        top = chance >= cut
        own, above = top & ~above, top
        assert band.gain == pytest.approx(metrics.recall_score(truth, top, sample_weight=w))
        precision = metrics.precision_score(truth, top, sample_weight=w)
        assert band.lift == pytest.approx(precision / np.average(truth, weights=w))
        assert band.predicted == pytest.approx(np.average(chance[own], weights=w[own]))
        assert band.actual == pytest.approx(np.average(truth[own], weights=w[own]))


def test_amounts_are_predicted_against_actual(loans):
    model, rows = fitted(loans, "loss"), loans[400:]
    quality = treegen.evaluate(model, rows, by="region")
    top = rows.assign(said=model.predict(rows)).nlargest(int(quality.gains[0].weight), "said")
    assert quality.gains[0][1:3] == pytest.approx((top.said.mean(), top.loss.mean()))
    west = rows[rows.region == "west"]
    mae = metrics.mean_absolute_error(west.loss, model.predict(west))
    assert quality.by["west"].figures["mae"].value == pytest.approx(mae)


def test_groups_line_up_with_rows_that_were_left_out(loans):
    model, rows = fitted(loans), loans[400:].copy()
    rows.loc[rows.index[::7], "class"] = None
    rows.loc[rows.index[::9], "region"] = None
    by = treegen.evaluate(model, rows, by="region").by
    assert (by.reference, list(by.groups)) == ("north", ["north", "south", "west", "(missing)"])
    good = rows[(rows["class"] == "good") & (rows.region == "west")]
    test = stats.binomtest(int((model.predict(good) == "bad").sum()), len(good))
    expected = (test.statistic, *test.proportion_ci(method="wilson"))
    assert by["west"].figures["false_positive"] == pytest.approx(expected)
    assert by["west"].among["false_positive"] == len(good)
    printed = str(by).split("False positives")[1].splitlines()
    assert next(line for line in printed if "west" in line).split()[1] == str(len(good))
    usual = by["north"].figures["false_positive"].value
    assert by["west"].ratios["false_positive"].value == pytest.approx(test.statistic / usual)
    tried = treegen.evaluate(rows, "class", columns=["debt"], folds=3, by="region").by
    assert [g.rows for g in tried.groups.values()] == [g.rows for g in by.groups.values()]
    assert len(treegen.evaluate(model, rows, by="age").by.groups) == 4


def test_a_ratios_interval_holds_the_truth_95_times_in_100():
    def rate(count, rows):
        test = stats.binomtest(count, rows)
        return Interval(test.statistic, *test.proportion_ci(method="wilson"))

    tops, bottoms = [rate(k, 40) for k in range(41)], [rate(k, 90) for k in range(91)]
    holds = [[(r := _ratio(t, b)).low <= 0.25 <= r.high for b in bottoms] for t in tops]
    chance = stats.binom.pmf(range(41), 40, 0.1) @ holds @ stats.binom.pmf(range(91), 90, 0.4)
    assert 0.94 < chance < 0.97


@pytest.fixture(scope="module")
def turning():
    """The rule turns round for the last quarter of the days, and the rows are shuffled."""
    random = np.random.default_rng(1)
    day, x = random.permutation(np.arange(400) // 4), random.choice([0.0, 1.0], 400)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    return pd.DataFrame({"when": when, "x": x, "y": np.where((x > 0) == (day < 75), "a", "b")})


def test_time_tests_on_later_rows(turning, tmp_path):
    quality = treegen.evaluate(turning, "y", time="when")
    assert (quality.rows, quality.accuracy) == (100, 0)
    assert quality.method == "later rows, with when from 2024-03-16 on"
    assert treegen.evaluate(turning, "y", time="when", folds=3).fold_scores == (1, 1, 0)
    treegen.build(turning, "y", tmp_path, time="when")
    model = treegen.load(tmp_path / "model.json")
    assert [feature.name for feature in model.features] == ["x"]
    assert (model.provenance.rows, model.provenance.estimate.score) == (400, 0)


def test_time_takes_periods_and_refuses_what_has_no_order(turning):
    months = turning.assign(when=turning.when.dt.strftime("%YM%m"))
    assert "from 2024M03 on" in treegen.evaluate(months, "y", time="when").method
    for when, problem in [(turning.when.dt.month_name(), "no order in time"), (5, "too few")]:
        with pytest.raises(treegen.TreegenError, match=problem):
            treegen.evaluate(turning.assign(when=when), "y", time="when")


def test_no_row_is_learned_from_that_is_as_late_as_a_tested_one():
    when = np.random.default_rng(2).choice([1, 2, 2, 2, 3, 4, 5, np.nan], 200)
    splits = in_time(Times(Feature("t", "number"), when), TrialOptions(folds=3))
    assert all(when[past].max() < when[future].min() for past, future in splits.parts)
    assert sum(future.astype(int) for _, future in splits.parts).max() == 1
    assert f"{np.isnan(when).sum()} rows" in splits.notes[0]


@pytest.mark.parametrize("options", [{"algorithm": "rules"}, {"prune": "none"}])
def test_a_built_model_keeps_its_held_out_score(loans, tmp_path, options):
    built = treegen.build(loans[:200], "class", tmp_path, columns=["debt"], **options)
    model = treegen.load(tmp_path / "model.json")
    assert model.provenance.estimate == built.estimate
    assert "expected on new rows (5-fold cross-validation)" in treegen.report(model)


def test_models_side_by_side_as_json_with_a_floor(loans, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    loans[400:].to_csv("test.csv", index=False)
    models = {"a.json": fitted(loans), "b.json": treegen.fit(loans, "class", columns=["region"])}
    for name, model in models.items():
        model.save(name)
    command = ["evaluate", *models, "test.csv", "--by", "region", "--json", "--fail-under"]
    passed, failed = (cli(*command, floor) for floor in ("50%", "auc=0.7"))
    assert (passed.status, failed.status) == (0, 1)
    assert "b.json: AUC" in failed.err and "a.json" not in failed.err
    figures = json.loads(failed.out, parse_constant=pytest.fail)
    for name, model in models.items():
        assert figures[name]["brier"] == treegen.evaluate(model, "test.csv").brier
    assert list(treegen.evaluate(list(models.values()), loans)) == ["model 1", "model 2"]


@pytest.mark.parametrize("floor", ["80", "rmse=0.5", "high", "nan"])
def test_a_floor_that_no_score_could_mean_is_refused(floor):
    with pytest.raises(treegen.TreegenError, match="at most 1"):
        parse_floors([floor])


@pytest.mark.parametrize("options", [{}, {"algorithm": "forest", "n_trees": 9}])
def test_a_saved_model_charts_its_held_out_rows(loans, tmp_path, options):
    model = fitted(loans, **options)
    model.save(tmp_path / "model.json")
    saved = treegen.load(tmp_path / "model.json")
    assert saved.provenance.estimate == model.provenance.estimate
    ranking = ranking_in(saved.provenance.estimate, saved)
    assert saved.classes[ranking.positive] == "bad"
    assert ranking.weight @ ranking.actual == pytest.approx(
        (loans["class"][:400] == "bad").sum(), abs=5
    )
    assert ranking.bands()[0].lift > 1.5
    assert ranking.ks == pytest.approx(saved.provenance.estimate.ks, abs=0.04)
    page = treegen.report(saved)
    assert "Measured on rows that it was not trained on" in page
    assert all(f'aria-label="{title}: ' in page for title in ("ROC", "Lift", "Calibration"))


@pytest.mark.parametrize("scale", [0, 1e-9, -1, 1e12])
def test_amounts_of_any_size_are_drawn_inside_the_frame(loans, scale):
    rows = loans.assign(loss=loans.loss * scale)
    model = fitted(rows, "loss", task="regression")
    [chart] = charts(model, treegen.evaluate(model, rows[400:]), None, None)["drawings"]
    assert all(LEFT <= x <= RIGHT and TOP <= y <= BOTTOM for x, y, *_ in chart["points"])
    assert len({text for _, text in chart["x_ticks"]}) == len(chart["x_ticks"])


def test_fresh_rows_of_one_class_are_not_charted(loans):
    page = treegen.report(fitted(loans, prune="none"), loans[loans["class"] == "good"])
    assert "Measured on the training rows, which flatter it" in page


def test_a_folder_stands_for_its_model(loans, tmp_path, cli):
    fitted(loans).save(tmp_path / "model.json")
    loans[400:].to_csv(table := tmp_path / "rows.csv", index=False)
    assert "Tested on 400 rows" in cli("evaluate", tmp_path, table).out
    assert "Predicting" in cli("report", tmp_path, "--no-verify").out
