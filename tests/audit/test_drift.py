"""Drift by column, and what the report says of it."""

import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import treegen
from tests.paths import EXAMPLES
from treegen.base.errors import OptionError
from treegen.measures.column_drift import column_drift


def tile(html):
    return re.search(r"<span>Drift</span><b>(.*?)</b><small>(.*?)</small>", html).groups()


@pytest.fixture(scope="module")
def loans():
    rows = pl.read_csv(EXAMPLES / "credit-g.csv")
    return treegen.fit(rows[:700], "class", prune="none", max_depth=6), rows[:700], rows[700:]


def test_a_change_of_unit_is_flagged_first_and_drawn(loans, show):
    model, _, fresh = loans
    page = show(treegen.report(model, fresh.with_columns(pl.col("credit_amount") * 100)))
    assert page.inner_text(".tile.bad[href='#drift'] small") == "in credit_amount"
    chart = page.locator("#drift figure").first
    assert "of values are above" in chart.inner_text()
    bars = chart.locator("div").last.locator("i").all()
    assert [bar.bounding_box()["width"] > 50 for bar in bars] == [False, True]


def test_a_shift_is_flagged_in_a_forest():
    rows = pl.read_csv(EXAMPLES / "penguins.csv", null_values="NA")
    model = treegen.fit(rows, "species", "forest", n_trees=10)
    assert tile(treegen.report(model, rows))[0] == "Little"
    longer = rows.with_columns(pl.col("bill_length_mm") + 10)
    assert tile(treegen.report(model, longer)) == ("Large", "in bill_length_mm")


def test_categories_that_came_and_went_are_named(loans):
    model, _, fresh = loans
    html = treegen.report(model, fresh.with_columns(pl.col("purpose").replace("radio/tv", "<tv>")))
    assert tile(html) == ("Large", "in purpose")
    assert "Came:</strong> &lt;tv&gt;" in html and "Went:</strong> radio/tv" in html


def test_gaps_are_compared(loans):
    model, _, fresh = loans
    gaps = fresh.with_columns(duration=pl.when(pl.int_range(300) % 3 > 0).then("duration"))
    assert "33.3% of rows have no value, against 0.0% in training" in treegen.report(model, gaps)
    empty = fresh.with_columns(duration=None, purpose=None)
    assert tile(treegen.report(model, empty))[1].endswith("and 1 other column")


def test_the_tile_says_when_the_rows_are_too_few(loans):
    model, _, fresh = loans
    assert tile(treegen.report(model, fresh))[0] == "Little"
    assert tile(treegen.report(model, fresh[:15]))[0] == "Too few rows"
    assert tile(treegen.report(model, fresh, reference=fresh[:3]))[0] == "Too few rows"


def test_a_model_without_summaries_takes_a_reference(loans, cli, tmp_path):
    model, train, fresh = loans
    bare = replace(model, features=tuple(replace(f, summary=None) for f in model.features))
    assert tile(treegen.report(bare, fresh))[0] == "Not known"
    assert tile(treegen.report(bare, fresh, reference=train))[0] == "Little"
    file, then, now = (tmp_path / name for name in ("model.json", "then.csv", "now.csv"))
    bare.save(file)
    train.drop("class").write_csv(then)
    fresh.with_columns(pl.col("credit_amount") * 100).write_csv(now)
    run = cli("report", file, "--data", now, "--reference", then, "--no-verify")
    assert tile(run.out) == ("Large", "in credit_amount")
    with pytest.raises(OptionError, match="Give data too"):
        treegen.report(bare, reference=train)


def test_values_that_the_reference_also_has_are_no_news(loans):
    model, *tables = loans
    then, now = (t.with_columns(pl.col("purpose").replace("radio/tv", "tv")) for t in tables)
    html = treegen.report(model, now, reference=then)
    assert tile(html)[0] == "Little" and "Came: tv" not in html


def test_many_columns_and_a_small_training_set_seldom_raise_an_alarm():
    rng, alarms = np.random.default_rng(0), 0
    model = treegen.fit(rng.normal(size=(150, 20)), rng.integers(2, size=150), "forest", n_trees=9)
    for _ in range(300):
        then, now = rng.normal(size=(150, 20)), rng.normal(size=(1000, 20))
        alarms += any(column.worst for column in column_drift(model, now, then))
    assert alarms <= 15


def test_a_change_of_unit_shows_in_a_column_that_is_mostly_zero(tmp_path):
    children = np.repeat([0.0, 1.0, 9.0], [930, 69, 1])
    treegen.fit({"children": children, "y": children > 0}, "y").save(tmp_path / "model.json")
    html = treegen.report(treegen.load(tmp_path / "model.json"), {"children": children / 2})
    assert "0.0% of values are exactly 1, against 6.9% in training" in html


def test_a_column_that_the_model_does_not_test_is_compared_if_it_is_there(loans):
    _, train, fresh = loans
    model = treegen.fit(train, "class", max_depth=1, prune="none")
    cents = fresh.with_columns(pl.col("credit_amount") * 100)
    for rows in (cents, cents.drop("class")):
        assert tile(treegen.report(model, rows)) == ("Large", "in credit_amount (unused)")
    assert tile(treegen.report(model, fresh.drop("credit_amount")))[0] == "Little"


@pytest.mark.filterwarnings("ignore::treegen.TreegenWarning")
@pytest.mark.parametrize(("target", "verdict"), [("high", "Little"), ("late", "Large")])
def test_later_dates_are_drift_only_if_the_model_tests_them(target, verdict):
    days = np.arange(1000)
    rows = pl.DataFrame({"day": np.datetime64("2020-01-01") + days, "x": days % 10})
    rows = rows.with_columns(high=pl.col("x") > 4, late=pl.Series(days > 250))
    model = treegen.fit(rows[:500], target, columns=["day", "x"])
    assert tile(treegen.report(model, rows[500:]))[0] == verdict
