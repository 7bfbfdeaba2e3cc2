"""Class weights move splits and labels. Counts and probabilities stay those of the real rows."""

from dataclasses import replace

import numpy as np
import pytest

import treegen
from tests.learners.samples import leaf_values, mixed_table
from treegen.model.decision import Decision

SEGMENTS = {
    "segment": ["risky"] * 1000 + ["safe"] * 1000,
    "y": ["bad"] * 100 + ["good"] * 900 + ["bad"] * 12 + ["good"] * 988,
}
BOTH = {"segment": ["risky", "safe"]}


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3", "rules", "forest"])
def test_a_segment_is_labelled_bad_at_its_real_rate(algorithm):
    model = treegen.fit(SEGMENTS, "y", algorithm, class_weight="balanced")
    assert model.predict(BOTH).tolist() == ["bad", "good"]
    assert model.predict_proba(BOTH)[:, 0] == pytest.approx([0.1, 0.012], abs=0.003)
    assert model.decision.costs == (16.8571, 1)
    if algorithm != "forest":
        tree = model.trees[0]
        assert [100, 900] in tree.evidence.tolist() and tree.weight[0] == 2000


@pytest.mark.parametrize(("weight", "label"), [({"q": 2}, "p"), ({"q": 4}, "q"), (None, "p")])
def test_a_weight_is_the_cost_of_missing_a_class(weight, label):
    model = treegen.fit({"x": [1.5] * 4, "y": list("pppq")}, "y", class_weight=weight)
    assert model.predict({"x": [1.5]}).tolist() == [label]
    assert model.predict_proba({"x": [1.5]}).tolist() == [[0.75, 0.25]]


@pytest.mark.parametrize("method", ["ccp", "ebp"])
def test_pruning_later_follows_the_costs(method):
    table, options = mixed_table(150), {"class_weight": {0: 4}}
    del table["colour"]
    later = treegen.prune(treegen.fit(table, "y", prune="none", **options), table, prune=method)
    assert leaf_values(later) == leaf_values(treegen.fit(table, "y", prune=method, **options))


def test_a_model_of_the_first_release_is_pruned_by_the_weights_that_it_holds():
    table = mixed_table(150)
    model = treegen.fit(table, "y", prune="none", class_weight={0: 4})
    tree = model.trees[0]
    value = tree.value * [2, 0.5, 0.5]
    old = replace(
        model,
        trees=(replace(tree, value=value, weight=value.sum(axis=1)),),
        decision=Decision(),
        provenance=replace(model.provenance, version="0.1.0"),
    )
    pruned, expected = (treegen.prune(each, table, prune="ebp") for each in (old, model))
    assert leaf_values(pruned) == (np.array(leaf_values(expected)) * [2, 0.5, 0.5]).tolist()


@pytest.mark.parametrize("algorithm", ["cart", "forest"])
def test_held_out_figures_are_those_of_the_real_rows(algorithm):
    estimate = treegen.fit(SEGMENTS, "y", algorithm, class_weight="balanced").provenance.estimate
    assert estimate.score == pytest.approx(1088 / 2000)
    assert estimate.baseline == pytest.approx(1888 / 2000)
    assert estimate.recall == pytest.approx((100 / 112, 988 / 1888))
