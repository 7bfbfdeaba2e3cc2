"""The sizes and scores offered beside a tree that is too large to read."""

import numpy as np
import pytest

import treegen
from treegen.learners.compact.ladder import ladder
from treegen.tables import read_dataset

TABLE = dict(zip("ab", np.random.default_rng(0).random((2, 2000)), strict=True))
AMOUNTS = TABLE["a"] + TABLE["b"]


def test_each_rung_scores_about_as_its_option_does():
    dataset = read_dataset(TABLE, AMOUNTS)
    model = treegen.fit(TABLE, AMOUNTS)
    rungs = ladder(model, dataset)
    assert [rung.leaves for rung in rungs] == [32, 16, 8]
    assert rungs[1].option == "--algorithm compact --max-leaves 16"
    for rung in rungs:
        options = {"algorithm": "compact", "max_leaves": rung.max_leaves, "holdout": 0.25}
        quality = treegen.evaluate(TABLE, AMOUNTS, **options)
        assert rung.estimate.r2 == pytest.approx(quality.r2, abs=0.02)


@pytest.mark.parametrize(
    "options", [{"max_leaves": 100}, {"alpha": 0.001}, {"algorithm": "forest", "n_trees": 2}]
)
def test_there_is_none_for_a_chosen_size_a_small_tree_or_a_forest(options):
    assert ladder(treegen.fit(TABLE, AMOUNTS, **options), read_dataset(TABLE, AMOUNTS)) == []
