from xml.etree import ElementTree

import pytest

import treegen
from tests import models
from tests.exports.running import assert_agree, fit_fully
from tests.paths import EXAMPLES
from treegen.base.errors import UnsupportedError
from treegen.exporters.picture.graphviz import has_graphviz

needs_graphviz = pytest.mark.skipif(not has_graphviz(), reason="Graphviz is not installed")


def drawn(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return [(text.text or "").strip() for text in texts]


@needs_graphviz
def test_names_are_drawn_as_typed():
    classes = ["R&D", "<18", "&lt;", "a\\Nb"]
    model = fit_fully({'size"': [1.5, 2.5, 3.5, 4.5], "y": classes})
    assert {'size"', *classes} <= set(drawn(treegen.export(model, "svg")))


@needs_graphviz
def test_chinese_text_in_svg_and_png():
    model = treegen.fit(EXAMPLES / "buys_computer_zh.csv", "购买", "id3")
    assert {"年龄", "青年", "学生"} <= set(drawn(treegen.export(model, "svg")))
    assert treegen.export(model, "png").startswith(b"\x89PNG")


@needs_graphviz
@pytest.mark.parametrize("kind", ["tree", "regression", "rules", "mean", "softmax"])
def test_graphviz_draws_every_leaf_of_odd_models(kind):
    model = models.random_model(kind, odd=True, n_trees=2, depth=3)
    leaves = sum(len(list(model.outline(index).rules())) for index in range(len(model.trees)))
    assert sum(text.startswith("rule ") for text in drawn(treegen.export(model, "svg"))) == leaves


@needs_graphviz
def test_very_long_text_is_cut_short_but_kept():
    for model in models.stump(name='天"' * 20_000), models.many_categories(6_000):
        assert max(map(len, drawn(treegen.export(model, "svg")))) <= 61
        assert_agree(model, ["dot"])


def test_a_depth_limit_counts_the_rules_that_it_hides():
    graph = treegen.export(models.deep_tree(), "dot", max_depth=2)
    assert graph.count(" -> ") == 4 and "999 more rules" in graph
    assert "6 more rules" in treegen.export(models.random_model("rules"), "dot", max_depth=2)


def test_one_tree_of_a_forest():
    graph = treegen.export(models.random_model("vote"), "dot", tree=2)
    assert graph.count("subgraph") == 1 and "Tree 2" in graph


@needs_graphviz
def test_a_picture_that_would_take_minutes_is_refused():
    with pytest.raises(UnsupportedError, match="5,199 nodes.*max_depth"):
        treegen.export(models.wide_tree(2_600), "svg")


@needs_graphviz
@pytest.mark.parametrize("model", [models.wide_tree(500), models.random_model("vote")])
def test_a_notebook_gets_a_small_picture(model):
    assert 0 < model._repr_mimebundle_()["image/svg+xml"].count('class="node"') <= 63


def test_without_graphviz(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnsupportedError, match="needs Graphviz"):
        treegen.export(models.stump(), "png")
    assert "if x <= 15:" in models.stump()._repr_mimebundle_()["text/plain"]
