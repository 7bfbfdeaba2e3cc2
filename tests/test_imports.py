"""The cycles that the import linter cannot see: between a package and its own modules."""

from graphlib import TopologicalSorter

import pytest


def test_the_modules_can_be_put_in_order():
    graph = pytest.importorskip("grimp").build_graph("treegen", cache_dir=None)
    needs = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert set(TopologicalSorter(needs).static_order()) == graph.modules
