"""Text columns with many values compete by what they would gain on fresh rows."""

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

import treegen
from treegen.model.writing import dumps

LEARNERS = [
    {},
    {"class_weight": "balanced"},
    {"algorithm": "rules"},
    {"algorithm": "rules", "class_weight": "balanced"},
    {"algorithm": "forest", "n_trees": 20, "max_depth": 3, "voting": "average"},
]


def codes(numbers):
    return np.array([f"c{number}" for number in numbers], object)


def risk_and_code(rows, seed):
    random = np.random.default_rng(seed)
    x = random.random(rows)
    table = {"x": x, "code": codes(random.integers(500, size=rows))}
    return table, random.random(rows) < 0.1 + 0.3 * x


def group_and_reference(rows, seed):
    random = np.random.default_rng(seed)
    group = random.random(rows) < 0.5
    table = {"reference": codes(random.integers(1400, size=rows)), "group": codes(group)}
    return table, group ^ (random.random(rows) < 0.2)


def sellers(rows, seed):
    """Half of the variance is the seller's, and a quarter is that of x."""
    random = np.random.default_rng(seed)
    seller, x = random.integers(1000, size=rows), random.normal(size=rows)
    effects = np.random.default_rng(9).normal(size=1000) * 2**0.5
    table = {"junk": codes(random.integers(300, size=rows)), "seller": codes(seller), "x": x}
    return table, effects[seller] + x + random.normal(size=rows)


@pytest.mark.parametrize("options", LEARNERS)
def test_a_random_code_does_not_hide_a_number(options):
    model = treegen.fit(*risk_and_code(3000, 0), **options)
    fresh, truth = risk_and_code(5000, 1)
    assert roc_auc_score(truth, model.predict_proba(fresh)[:, 1]) > 0.58  # x itself gets 0.63
    assert model.ensemble or model.used == (0,)


@pytest.mark.parametrize("options", [*LEARNERS, {"algorithm": "c45"}])
def test_a_random_reference_does_not_hide_a_group(options):
    model = treegen.fit(*group_and_reference(800, 0), **options)
    fresh, truth = group_and_reference(1000, 1)
    fresh["reference"] = np.resize(np.array(model.features[0].categories, object), 1000)
    assert (model.predict(fresh) == truth).mean() > 0.77


def test_c45_finds_a_weak_group_beside_a_random_code():
    random = np.random.default_rng(0)
    group = random.random(3000) < 0.5
    table = {"code": codes(random.integers(500, size=3000)), "group": codes(group)}
    assert treegen.fit(table, group ^ (random.random(3000) < 0.35), "c45").used == (1,)


def test_a_thousand_sellers_can_carry_the_signal():
    model = treegen.fit(*sellers(5000, 0))
    fresh, truth = sellers(5000, 1)
    assert r2_score(truth, model.predict(fresh)) > 0.45


@pytest.mark.parametrize("algorithm", ["cart", "c45", "rules", "forest"])
def test_many_values_that_decide_the_class_are_learned_whole(algorithm):
    numbers = np.arange(400) % 40
    table, labels = {"code": codes(numbers)}, numbers % 3 == 0
    assert (treegen.fit(table, labels, algorithm).predict(table) == labels).all()


def test_an_unpruned_tree_is_the_exact_search():
    table, labels = risk_and_code(1500, 0)
    assert treegen.fit(table, labels, prune="none", max_depth=1).used == (1,)


def test_an_unseen_value_goes_with_the_rare_ones():
    common = [f"common{number % 5}" for number in range(400)]
    table = {"code": common + [f"rare{number}" for number in range(60)]}
    model = treegen.fit(table, ["a"] * 400 + ["b"] * 60)
    with pytest.warns(UserWarning):
        assert model.predict({"code": ["new"] * 50}).tolist() == ["b"] * 50


@pytest.mark.parametrize("algorithm", ["cart", "c45", "forest"])
def test_compiled_and_interpreted_agree_in_any_order_of_rows(monkeypatch, algorithm):
    random = np.random.default_rng(0)
    number, x = random.geometric(0.05, size=200), random.normal(size=200)
    table = {"code": codes(number), "x": x, "y": number % 3 + x > 1}
    options = {"n_trees": 3} if algorithm == "forest" else {}
    monkeypatch.setenv("TREEGEN_COMPILE", "never")
    interpreted = treegen.fit(table, "y", algorithm, **options)
    monkeypatch.setenv("TREEGEN_COMPILE", "always")
    assert dumps(treegen.fit(table, "y", algorithm, **options)) == dumps(interpreted)
    turned = treegen.fit({name: table[name][::-1] for name in table}, "y", algorithm, **options)
    assert turned.predict_proba(table) == pytest.approx(interpreted.predict_proba(table))
