import numpy as np
import pytest

import treegen
from tests.learners.samples import mixed_table, model_of
from treegen.learners.smoothing import smoothed
from treegen.model.decision import Decision
from treegen.model.file import loads
from treegen.model.writing import dumps

TABLE = mixed_table(300)


def shares_of(shape, decision=Decision()):  # noqa: B008
    tree = smoothed(model_of(shape).trees[0], decision)
    return (tree.value / tree.value.sum(axis=1, keepdims=True))[tree.leaves]


def test_a_pure_leaf_of_few_rows_is_less_sure_than_one_of_many():
    few, many = shares_of(([4, 0], [10, 30]))[0, 0], shares_of(([400, 0], [1000, 3000]))[0, 0]
    assert 0.5 < few < 0.8 and 0.98 < many < 1


@pytest.mark.parametrize(("costs", "leaf"), [((), [2, 3]), ((1.0, 3.0), [7, 3])])
def test_a_leaf_keeps_the_label_of_its_own_rows(costs, leaf):
    decision = Decision(costs=costs)
    assert decision.choice(2)(shares_of((leaf, [90, 10]), decision)).tolist() == [1, 0]


def test_a_rare_class_gets_more_digits():
    assert shares_of(([999_990, 10], [999_999, 1]))[:, 1] == pytest.approx([1e-5, 1e-6], rel=0.01)


@pytest.mark.parametrize("algorithm", ["cart", "rules"])
def test_probabilities_are_short_and_counts_stay_real(algorithm):
    model = loads(dumps(treegen.fit(TABLE, "y", algorithm)))
    tree, shares = model.trees[0], model.predict_proba(TABLE)
    assert (shares == shares.round(4)).all() and 0 < shares.min() < shares.max() < 1
    real = np.zeros((model.n_leaves, 3))
    np.add.at(real, (model.score(model.encode(TABLE)).rules - 1, TABLE["y"]), 1)
    assert (tree.counts[tree.leaves] == real).all()


@pytest.mark.parametrize("options", [{"prune": "none"}, {"algorithm": "c45"}, {"max_depth": 0}])
def test_the_textbook_learners_give_plain_shares(options):
    assert treegen.fit(TABLE, "y", **options).trees[0].counts is None


def test_pruning_again_goes_by_counts_and_keeps_the_probabilities():
    model = treegen.fit(TABLE, "y", prune="cv", alpha=0)
    tree, pruned = model.trees[0], treegen.prune(model, alpha=0.01).trees[0]
    plain = treegen.fit(TABLE, "y", alpha=0.01, min_samples_leaf=3).trees[0]
    assert pruned.counts.tolist() == plain.value.tolist()
    assert all(row in tree.value.tolist() for row in pruned.value.tolist())


def test_no_rule_of_a_list_rests_on_one_row():
    table = {"x": np.arange(60) + 0.5, "y": ["a"] * 30 + ["b"] * 29 + ["c"]}
    model = treegen.fit(table, "y", "rules", class_weight={"c": 50})
    assert min(rule.rows for rule in model.rules) > 1
