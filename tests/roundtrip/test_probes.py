import math

import numpy as np
import pytest

from tests import models
from treegen.roundtrip.probes import probe_rows
from treegen.roundtrip.rows import raw_columns
from treegen.schema import UNSEEN


@pytest.mark.parametrize("kind", ["tree", "vote", "softmax"])
@pytest.mark.parametrize("seed", range(5))
def test_probes_reach_every_leaf_that_any_row_can(kind, seed):
    model = models.random_model(kind, seed, odd=seed > 2)
    for index, reached in enumerate(model.router.leaves(probe_rows(model))):
        assert set(reached) == {leaf for leaf, _ in model.outline(index).rules()}


@pytest.mark.parametrize("seed", range(12))
def test_probes_reach_every_rule_that_random_rows_do(seed):
    model, random = models.random_model("rules", seed), np.random.default_rng(seed)
    probes = probe_rows(model)
    shuffled = np.column_stack([random.choice(column, 3_000) for column in probes.T])
    assert set(model.score(shuffled).rules) <= set(model.score(probes).rules)


def test_each_node_is_probed_around_its_cut_and_with_a_gap():
    model = models.wide_tree(150)
    tree, probes = model.trees[0], probe_rows(model)
    for node, region in model.outline().regions():
        if tree.feature[node] >= 0:
            feature, cut = tree.feature[node], tree.keys[tree.key_start[node]]
            others = [c.holds(probes[:, f]) for f, c in region.items() if f != feature]
            there = probes[np.all([np.ones(len(probes), bool), *others], axis=0), feature]
            assert {math.nextafter(cut, -math.inf), cut, math.nextafter(cut, math.inf)} <= {*there}
            assert np.isnan(there).any()


def test_a_limit_samples_and_infinities_are_optional():
    model = models.wide_tree(2_000)
    assert 400 < len(probe_rows(model, limit=500)) < 600
    assert not np.isinf(probe_rows(model)).any()
    assert np.isinf(probe_rows(model, infinite=True)).any(axis=0).all()


@pytest.mark.parametrize("odd", [False, True])
def test_raw_values_encode_back_to_the_same_rows(odd):
    model = models.random_model("vote", 0, odd)
    probes = probe_rows(model)
    assert (probes[:, 2] == UNSEEN).any()
    np.testing.assert_array_equal(model.encode(raw_columns(model, probes)), probes)
