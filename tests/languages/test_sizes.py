"""Models past what compilers take as code: they compile and agree, or are refused."""

from dataclasses import replace

import pytest

import treegen
from tests.exports.readings import telling
from tests.languages.targets import assert_agrees
from tests.models import deep_tree, lone_leaf, many_categories, random_model, stump, wide_tree
from treegen.base.errors import UnsupportedError
from treegen.model.ensemble import Ensemble
from treegen.schema import Feature

SIZES = {
    "no test": lone_leaf,
    "1,000 deep": deep_tree,
    "399 deep, which is still code": lambda: deep_tree(399),
    "20,000 leaves": wide_tree,
    "500 trees": lambda: random_model("mean", n_trees=500),
    "40,000 categories": lambda: many_categories(40_000),
}


@pytest.mark.parametrize("size", SIZES)
def test_a_model_of_any_size_agrees(to, size):
    assert_agrees(SIZES[size](), to, most_probes=2000)


def test_a_small_model_is_code_and_a_large_one_is_tables():
    assert "if (row.x0 <= " in treegen.export(wide_tree(300), "java")
    assert "if (row.x0 <= " not in treegen.export(wide_tree(500), "java")


def test_java_names_its_limits():
    long_name = telling(Feature("x", "category", ("a" * 10_001, "b")), [0])
    with pytest.raises(UnsupportedError, match="64 kB.*10,000 characters"):
        treegen.export(long_name, "java")
    one = stump()
    features = tuple(Feature(f"x{n}", "number") for n in range(3000))
    tree = one.trees[0]
    trees = tuple(replace(tree, feature=tree.feature + [n, 0, 0]) for n in range(3000))
    wide = replace(one, features=features, trees=trees, ensemble=Ensemble("vote"))
    with pytest.raises(UnsupportedError, match="64 kB.*3,000 columns"):
        treegen.export(wide, "java")


@pytest.mark.parametrize(("name", "label"), [("javascript", 2**53 + 1), ("go", 2**63)])
def test_a_label_that_a_language_would_round_is_refused(name, label):
    with pytest.raises(UnsupportedError, match="whole numbers up to"):
        treegen.export(stump(classes=(1, label)), name)
