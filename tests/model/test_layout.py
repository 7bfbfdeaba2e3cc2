"""Swept totals are the router's, bit for bit."""

import numpy as np
import pytest

import treegen
from tests.models import KINDS, random_model
from treegen.model.layout.binary import BinaryTrees
from treegen.model.layout.sweep import SPAN, pack_sweep
from treegen.model.layout.sweeping import BLOCK, add_up
from treegen.model.routing import Router
from treegen.roundtrip.probes import probe_rows

ENSEMBLES = [kind for kind, (ensemble, _) in KINDS.items() if ensemble]


def assert_same_totals(model, rows):
    scores = np.concatenate([model.node_scores(tree) for tree in range(len(model.trees))])
    layout = pack_sweep(BinaryTrees(model.trees, model.features))
    sums = scores, model.n_scores, 3 * model.n_scores
    for part in rows[:900], np.asfortranarray(rows[: BLOCK + 3]), rows[-1:], rows[:0]:
        routed = Router(model.trees, model.features).totals(part, *sums)
        assert add_up(layout, part, *sums).tobytes() == routed.tobytes()
    return layout


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ENSEMBLES)
def test_every_kind_of_test_is_swept_as_it_is_routed(monkeypatch, kind, seed):
    monkeypatch.setenv("TREEGEN_COMPILE", "always")
    if seed == 3:
        monkeypatch.setattr("treegen.model.layout.binary.MOST_SET_BITS", 20)
    model = random_model(kind, seed, odd=seed % 2, n_trees=10)
    assert_same_totals(model, probe_rows(model, limit=900))


@pytest.mark.parametrize("depth", [0, 2])
def test_interpreted_too(monkeypatch, depth):
    monkeypatch.setenv("TREEGEN_COMPILE", "never")
    model = random_model("softmax", 0, n_trees=4, depth=depth)
    assert_same_totals(model, probe_rows(model, limit=300))


@pytest.fixture(scope="module")
def forest():
    random = np.random.default_rng(0)
    x = random.normal(size=2000)
    table = {"x": np.where(x > 2, np.nan, x), "y": x + random.normal(size=2000)}
    return treegen.fit(table, "y", algorithm="forest", n_trees=30, max_depth=6)


def test_a_column_with_more_cuts_than_a_byte_holds(monkeypatch, forest):
    monkeypatch.setenv("TREEGEN_COMPILE", "always")
    cuts = np.unique(np.concatenate([tree.keys for tree in forest.trees]))
    assert len(cuts) > 2 * SPAN
    for values in cuts, cuts[::-1], np.nextafter(cuts, np.inf), [np.nan, -np.inf, np.inf]:
        assert_same_totals(forest, np.array(values)[:, None])


def test_only_a_large_table_is_laid_out(monkeypatch, forest):
    monkeypatch.setenv("TREEGEN_COMPILE", "always")
    rows = np.linspace(-3, 3, 10_000)[:, None]
    few = forest.predict(rows[::50])
    assert "_layout" not in vars(forest.router)
    assert forest.predict(rows)[::50].tobytes() == few.tobytes()
    assert vars(forest.router)["_layout"] is not None
