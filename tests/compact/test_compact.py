"""algorithm="compact" on its own."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest

import treegen
from tests.learners.test_many_values import group_and_reference
from tests.paths import EXAMPLES
from treegen.learners.compact import lesson
from treegen.model.file import loads
from treegen.model.writing import dumps

PENGUINS = pd.read_csv(EXAMPLES / "penguins.csv")
pytestmark = pytest.mark.filterwarnings("ignore::treegen.TreegenWarning")
CREDIT = pd.read_csv(EXAMPLES / "credit-g.csv")


def compact(data, target, **options):
    return treegen.fit(data, target, "compact", **options)


def columns_of(model):
    return {model.features[place].name for place in model.used}


def accuracy(model, data, answers):
    return np.mean(model.predict(data) == np.asarray(answers))


@pytest.mark.parametrize(
    ("options", "leaves", "depth"),
    [
        ({}, 16, 15),
        ({"max_leaves": 5}, 5, 4),
        ({"max_leaves": 1}, 1, 0),
        ({"max_depth": 0}, 1, 0),
        ({"max_depth": 2}, 4, 2),
        ({"max_depth": 3, "max_leaves": 6}, 6, 3),
    ],
)
def test_the_limits_hold_and_are_used(options, leaves, depth):
    model = compact(CREDIT, "class", **options)
    assert model.n_leaves == leaves and model.depth <= depth


def test_a_depth_alone_lifts_the_limit_on_leaves():
    model = compact(CREDIT, "class", max_depth=5)
    assert model.depth == 5 and model.n_leaves > 16


def test_it_sees_past_a_decoy_that_greedy_growth_takes():
    random = np.random.default_rng(0)
    a, b = random.integers(2, size=(2, 600))
    answers = a ^ b
    table = {"a": a, "b": b, "decoy": np.where(random.random(600) < 0.3, 1 - answers, answers)}
    assert accuracy(treegen.fit(table, answers, max_leaves=4), table, answers) < 0.9
    model = compact(table, answers, max_leaves=4)
    assert accuracy(model, table, answers) == 1 and columns_of(model) == {"a", "b"}


def test_a_plain_concept_gets_no_spare_leaves_and_its_exact_round_cut():
    random = np.random.default_rng(0)
    table = {"income": random.uniform(0, 1e5, 2000), "noise": random.random(2000)}
    model = compact(table, table["income"] > 37_000)
    assert model.trees[0].keys.tolist() == [37_050]  # the nearest rows have 36,996 and 37,099


def test_amounts_are_the_means_of_the_real_rows():
    x = np.arange(300) % 100
    table, amounts = {"x": x}, np.where(x < 30, 0.1, np.where(x < 80, 1e6, 7.5))
    model = compact(table, amounts)
    assert model.n_leaves == 3 and (model.predict(table) == amounts).all()


def test_every_kind_of_column_with_gaps():
    random, n = np.random.default_rng(1), 800
    days = random.integers(60, size=n)
    table = pd.DataFrame(
        {
            "day": [datetime.date(2024, 1, 1) + datetime.timedelta(int(day)) for day in days],
            "member": random.random(n) < 0.5,
            "colour": random.choice(["red", "green", "blue", None], n),
            "size": np.where(random.random(n) < 0.2, np.nan, random.normal(size=n)),
        }
    )
    odd = table["colour"].isna() | (table["colour"] == "green")
    answers = np.where(table["size"].isna(), "gap", np.where(table["member"], days > 40, odd))
    model = compact(table, answers, max_leaves=5)
    assert accuracy(model, table, answers) == 1
    assert treegen.verify(loads(dumps(model)), table).ok


@pytest.mark.parametrize("seed", range(2, 6))
def test_a_reference_with_a_row_or_two_for_each_value_is_not_learned_by_heart(seed):
    weights = np.random.default_rng(seed).integers(1, 10, 800) if seed % 2 else None
    model = compact(*group_and_reference(800, seed), weights=weights)
    assert accuracy(model, *group_and_reference(3000, 0)) > 0.77  # the best possible is 0.8


def test_many_valued_text_is_used_for_its_signal_and_not_for_its_noise():
    random, n = np.random.default_rng(2), 6000
    city, code = random.integers(200, size=n), random.integers(500, size=n)
    table = pd.DataFrame({"city": [f"c{c}" for c in city], "code": [f"k{k}" for k in code]})
    table["x"] = random.random(n)
    answers = random.random(n) < 0.05 + 0.5 * (city % 2) + 0.4 * table["x"].to_numpy()
    model = compact(table[:3000], answers[:3000], max_leaves=4)
    assert columns_of(model) == {"city", "x"}
    assert accuracy(model, table[3000:], answers[3000:]) > 0.72  # the best possible is 0.75


@pytest.mark.parametrize("least", [None, 1, 60])
def test_counts_are_those_of_the_real_rows(least):
    weights = np.arange(len(CREDIT)) % 3 + 1
    model = compact(CREDIT, "class", weights=weights, min_samples_leaf=least, max_leaves=40)
    tree, rules = model.trees[0], model.score(model.encode(CREDIT)).rules
    assert tree.rows[tree.leaves].tolist() == np.bincount(rules)[1:].tolist()
    assert tree.rows.min() >= max(least or 0, 2)
    for place, label in enumerate(model.classes):
        real = np.bincount(rules, weights * (CREDIT["class"] == label))[1:]
        assert tree.counts[tree.leaves, place].tolist() == real.tolist()


def test_row_weights_choose_the_test():
    a, b = np.random.default_rng(3).integers(2, size=(2, 400))
    first = np.arange(400) < 300
    table, answers = {"a": a, "b": b}, np.where(first, a, b)
    assert columns_of(compact(table, answers, max_leaves=2)) == {"a"}
    assert columns_of(compact(table, answers, max_leaves=2, weights=np.where(first, 1, 20))) == {
        "b"
    }


def test_class_weights_move_labels_and_leave_the_rates_real():
    segment = np.repeat(["risky", "safe"], 1000)
    answers = np.where(np.arange(2000) % np.where(segment == "risky", 10, 100) == 0, "bad", "good")
    model = compact({"segment": segment}, answers, class_weight="balanced")
    rows = {"segment": ["risky", "safe"]}
    assert model.predict(rows).tolist() == ["bad", "good"] and model.decision.costs
    assert model.predict_proba(rows)[:, 0] == pytest.approx([0.1, 0.01], abs=0.002)


@pytest.mark.parametrize("target", ["class", "credit_amount"])
def test_the_order_of_rows_changes_nothing(target):
    table = CREDIT.assign(weight=np.random.default_rng(0).random(len(CREDIT)) // 0.25 + 1)
    first, second = (
        json.loads(dumps(compact(rows, target, weights="weight")))["nodes"]
        for rows in (table, table.sample(frac=1, random_state=0))
    )
    assert first == second


def test_the_recorded_options_repeat_the_fit():
    model = compact(PENGUINS, "species", max_leaves=5, seed=7)
    assert dumps(compact(PENGUINS, "species", **model.provenance.options)) == dumps(model)


def test_a_large_table_is_searched_on_a_sample_that_keeps_the_rare_class():
    random, n = np.random.default_rng(4), 2 * lesson.MOST_ROWS
    table = {"x": random.random(n), "y": random.random(n)}
    answers = (table["x"] < 0.03) & (table["y"] > 0.97)
    model = compact(table, answers, max_leaves=3)
    assert model.trees[0].rows[0] == n
    assert np.count_nonzero(model.predict(table) != answers) < answers.sum() / 5


def test_a_wide_table_keeps_its_useful_columns():
    values = np.random.default_rng(5).random((400, 80))
    assert columns_of(compact(values, (values[:, 3] > 0.5) & (values[:, 70] > 0.3))) >= {
        "x3",
        "x70",
    }


@pytest.mark.parametrize(
    ("column", "answers"),
    [
        ([1.0], ["a"]),
        ([1.0, 2.0], ["a", "b"]),
        ([1.0, 2.0, 3.0, 4.0], ["a"] * 4),
        ([1.0] * 6, [0.5, 1.5] * 3),
        ([None] * 6, ["a", "b"] * 3),
        ([1.0, 2.0, 3.0, 4.0], [2.5] * 4),
    ],
)
def test_nothing_to_learn_gives_one_leaf(column, answers):
    assert len(compact({"x": column}, answers).trees[0]) == 1


@pytest.mark.parametrize(
    "values",
    [
        (-np.inf, 0, np.inf),
        (-1.7e308, 1e308, 1.7e308),
        (5e-324, 1e-323, 1.5e-323),
        (1, 1 + 2e-16, 2),
    ],
)
def test_extreme_numbers_are_parted(values):
    table, answers = {"x": np.repeat(values, 20)}, np.repeat(["a", "b", "c"], 20)
    model = loads(dumps(compact(table, answers)))
    assert accuracy(model, table, answers) == 1


def test_a_test_for_gaps_takes_infinities_as_values():
    table = {"x": np.repeat([-np.inf, 0, np.inf, np.nan], 10)}
    tree = compact(table, np.isnan(table["x"])).trees[0]
    assert tree.rows.tolist() == [40, 30, 10] and not len(tree.keys)


def test_a_strong_signal_is_fitted_no_worse_than_by_greedy_growth():
    values = np.random.default_rng(6).random((3000, 2))
    amounts = np.exp(5 * values[:, 0]) * values[:, 1]
    greedy = treegen.fit(values[:2000], amounts[:2000], max_leaves=16, prune="none")
    ours, theirs = (
        np.mean((model.predict(values[2000:]) - amounts[2000:]) ** 2)
        for model in (compact(values[:2000], amounts[:2000]), greedy)
    )
    assert ours < theirs


def test_a_rare_class_is_not_chased_row_by_row():
    random = np.random.default_rng(7)
    values = random.random((8000, 12))
    codes = {f"code{j}": [f"k{k}" for k in random.integers(35, size=8000)] for j in range(2)}
    table = pd.DataFrame(values).add_prefix("x").assign(**codes)
    rates = 0.04 * values[:, 0]
    model = compact(table[:4000], random.random(4000) < rates[:4000])
    assert np.corrcoef(model.predict_proba(table[4000:])[:, 1], rates[4000:])[0, 1] > 0.3
    assert model.predict(table[4000:]).mean() < 0.002


def test_more_classes_than_the_search_follows():
    labels = np.arange(400) % 150
    model = compact(
        {"x": labels + 0.5, "t": [f"t{n % 220}" for n in range(400)]}, labels.astype(str)
    )
    assert 12 < model.n_leaves <= 16 and model.trees[0].counts.shape[1] == 150


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"criterion": "entropy"}, "criterion has no effect"), ({"prune": "cv"}, "never pruned")],
)
def test_idle_options_are_refused(options, cause):
    with pytest.raises(treegen.TreegenError, match=cause):
        compact(PENGUINS, "species", **options)


def test_evaluate_the_estimators_and_build(cli, tmp_path):
    compared = treegen.evaluate(PENGUINS, "species", algorithm=["cart", "compact"], folds=3)
    assert compared["compact"].accuracy > 0.94
    known = PENGUINS.dropna()
    x, y = known.drop(columns="body_mass_g"), known["body_mass_g"]
    assert treegen.TreeRegressor("compact", max_leaves=4).fit(x, y).score(x, y) > 0.8
    arguments = ["-t", "species", "--algorithm", "compact", "--max-leaves", 3, "-o", tmp_path]
    run = cli("build", EXAMPLES / "penguins.csv", *arguments)
    assert run.status == 0 and "Compact tree, 3 leaves" in run.out
