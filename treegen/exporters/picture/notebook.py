"""How a model shows in a notebook."""

from treegen.exporters.picture import dot, graphviz
from treegen.exporters.text import rules
from treegen.model.model import Model

MOST_NODES = 63
MOST_LINES = 120


def display(model: Model) -> dict[str, str]:
    """A picture of the top of the (first) tree or, without Graphviz, its first rules as text."""
    if not graphviz.has_graphviz():
        lines = [] if model.ensemble else rules.export(model, "nested").splitlines()
        more = ["..."] * (len(lines) > MOST_LINES)
        return {"text/plain": "\n".join([repr(model), *lines[1:MOST_LINES], *more])}
    graph = dot.export(model, max_depth=graphviz.depth_within(model, MOST_NODES), tree=1)
    return {"text/plain": repr(model), "image/svg+xml": graphviz.draw(graph, "svg").decode()}
