"""SVG and PNG, drawn by Graphviz from the DOT export."""

import shutil
import subprocess

import numpy as np

from treegen.base.errors import UnsupportedError
from treegen.exporters.picture import dot
from treegen.model.model import Model

MAX_NODES = 5_000  # Graphviz takes minutes over more, and no one could read the result


def svg(model: Model, max_depth: int | None = None, tree: int | None = None) -> str:
    return draw(dot.export(model, max_depth, tree), "svg").decode()


def png(model: Model, max_depth: int | None = None, tree: int | None = None) -> bytes:
    return draw(dot.export(model, max_depth, tree), "png")


def depth_within(model: Model, most_nodes: int) -> int | None:
    """The `max_depth` that draws about this many nodes of the first tree; None if it has fewer."""
    if model.rules is not None:
        return most_nodes // 2 if 2 * len(model.rules) > most_nodes else None
    nodes_down_to = np.cumsum(np.bincount(model.trees[0].depths))
    if nodes_down_to[-1] <= most_nodes:
        return None
    return int(np.count_nonzero(nodes_down_to <= most_nodes)) - 1


def has_graphviz() -> bool:
    return shutil.which("dot") is not None


def draw(graph: str, style: str) -> bytes:
    if not has_graphviz():
        raise UnsupportedError(
            f"Drawing {style.upper()} needs Graphviz. Install it, or export dot."
        )
    if (nodes := graph.count(" -> ") + 1) > MAX_NODES:
        raise UnsupportedError(
            f"The picture has {nodes:,} nodes, and the limit is {MAX_NODES:,}. "
            "Draw fewer levels with max_depth, or one tree with tree."
        )
    sharpness = ["-Gdpi=144"] if style == "png" else []
    command = ["dot", f"-T{style}", *sharpness]
    drawn = subprocess.run(command, input=graph.encode(), capture_output=True, check=False)
    if drawn.returncode:
        reason = drawn.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise UnsupportedError(f"Graphviz failed: {reason}. Draw fewer levels with max_depth.")
    return drawn.stdout
