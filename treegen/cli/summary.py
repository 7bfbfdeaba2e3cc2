"""The summary that `build` prints."""

import sys
from collections.abc import Sequence
from typing import get_args

import typer
from rich.cells import cell_len, set_cell_size

from treegen.base.wording import counted
from treegen.cli import describe
from treegen.learners.compact.ladder import Rung
from treegen.logic.tidying import Forks
from treegen.measures.findings import main_score, other_scores
from treegen.model.conditions import Condition
from treegen.model.model import Model
from treegen.model.parts import Estimate
from treegen.roundtrip.results import Verification
from treegen.schema import Feature, Kind
from treegen.words import captions, phrasing
from treegen.words.expectations import expectation
from treegen.words.figure_text import percent
from treegen.words.phrasing import as_typed

MOST_COLUMNS = 24
MOST_PLAIN_NUMBERS = 8
MOST_LINES = 24
LONGEST_TEST = 60
_MARKS = {"✓": "green", "✗": "red", "Warning:": "yellow"}


def show(text: str) -> None:
    """Print in colour on a terminal."""
    for mark, colour in _MARKS.items():
        text = text.replace(mark, typer.style(mark, fg=colour))
    typer.echo(text, sys.stdout)


def of_build(
    model: Model,
    n_rows: int,
    estimate: Estimate | None,
    checked: Verification,
    ladder: Sequence[Rung] = (),
) -> str:
    description = captions.describe(model)
    outline = _importance(model) if model.ensemble else _sketch(model)
    outline += ["", *(f"  {line}" for line in describe.verdict_lines(model, estimate))]
    sections = [(_task(model, n_rows), _columns(model))]
    if subtrees := describe.subtree_lines(model):
        sections.append(("Cost-complexity pruning", subtrees))
    sections.append((description[0].upper() + description[1:], outline))
    if ladder:
        sections.append((f"Smaller trees, on {ladder[0].estimate.method}", _ladder(model, ladder)))
    sections.append(("Round trip", [f"  {line}" for line in str(checked).split("\n")]))
    return "\n\n".join("\n".join([typer.style(head, bold=True), *body]) for head, body in sections)


def _task(model: Model, n_rows: int) -> str:
    opening = f"{model.task.capitalize()} of {as_typed(model.target.name)}"
    classes = f" ({_some(list(map(phrasing.value, model.classes)))})" if model.classes else ""
    return f"{opening}{classes}, from {counted(n_rows, 'row')}"


def _columns(model: Model) -> list[str]:
    """How each column was read. Many columns of numbers without gaps share a line."""
    plain = [f for f in model.features if f.kind == "number" and not _contents(f)]
    shared = set(plain if len(plain) > MOST_PLAIN_NUMBERS else ())
    own = [feature for feature in model.features if feature not in shared]
    # Where not all fit, those that were read in a way of their own come first.
    listed = set(sorted(own, key=lambda feature: not _reading(feature))[:MOST_COLUMNS])
    rows = [(as_typed(f.name), f.kind, _contents(f)) for f in own if f in listed]
    kinds_listed = {feature.kind for feature in listed}
    for kind in get_args(Kind):
        rest = [as_typed(f.name) for f in model.features if f.kind == kind and f not in listed]
        if rest:
            noun = "more column" if kind in kinds_listed else "column"
            rows.append((counted(len(rest), noun), kind, _some(rest)))
    return _aligned(rows)


def _contents(feature: Feature) -> str:
    parts = [
        _some(list(map(phrasing.value, feature.categories))),
        _reading(feature),
        f"{feature.n_missing:,} missing" if feature.n_missing else "",
    ]
    return "; ".join(filter(None, parts))


def _reading(feature: Feature) -> str:
    """Such as `50% or 0.5; -999 is missing`; empty for a column of plain values."""
    return (expectation(feature) or "").removeprefix(f"{phrasing.name(feature.name)}: ")


def _ladder(model: Model, ladder: Sequence[Rung]) -> list[str]:
    rows = []
    for rung in ladder:
        scores = main_score(rung.estimate), other_scores(model, rung.estimate)
        rows.append((counted(rung.leaves, "leaf", "leaves"), *scores, rung.option))
    return _aligned(rows)


def _importance(model: Model) -> list[str]:
    ranked = [(name, share) for name, share in model.importances.items() if share][:5]
    bars = [(as_typed(name), f"{share:4.0%}", "█" * round(30 * share)) for name, share in ranked]
    return _aligned(bars)


def _sketch(model: Model) -> list[str]:
    """The top of a tree, or the first rules of a list."""
    outline, leaves = model.outline(), captions.Leaves(model, 0)
    forks = Forks(outline)
    root, *steps = forks.walk()
    if not steps:
        return _aligned([("every row", *_outcome(leaves, root.node))])
    depth = _depth_that_fits([step.level for step in steps])
    rows = []
    stems = [""]  # by level, the lines that run down past a branch
    for node, level, conditions, _, last in steps:
        if level > depth:
            continue
        stem = stems[level - 1]
        branch = f"{stem}{'└─' if last else '├─'} {_tests(conditions, model)}"
        stems[level:] = [stem + ("   " if last else "│  ")]
        if node not in forks.branches:
            rows.append((branch, *_outcome(leaves, node)))
        elif level == depth:
            rows.append((branch, "…", counted(outline.leaf_counts[node], "rule")))
        else:
            rows.append((branch, "", ""))
    lines = _aligned(rows[:MOST_LINES])
    if len(rows) > MOST_LINES:
        lines.append(f"  and {len(rows) - MOST_LINES:,} more branches")
    return lines


def _depth_that_fits(levels: list[int]) -> int:
    """The most levels whose branches fit in MOST_LINES together, and at least one."""
    if len(levels) <= MOST_LINES:
        return max(levels)
    first_to_overflow = sorted(levels)[MOST_LINES]
    return max(first_to_overflow - 1, 1)


def _tests(conditions: Sequence[Condition], model: Model) -> str:
    if not conditions:
        return "otherwise"
    text = phrasing.joined([phrasing.brief(test, model.features)[0] for test in conditions])
    return text if len(text) <= LONGEST_TEST else text[: LONGEST_TEST - 1] + "…"


def _outcome(leaves: captions.Leaves, node: int) -> tuple[str, str]:
    """A leaf's answer, and its evidence."""
    rows = counted(leaves.rows[node] if leaves.rows else 0, "row")
    if not leaves.by_class:
        return phrasing.rounded(leaves.outputs[node][0]), rows
    figures = leaves.quality(node) if leaves.has_interest else percent(leaves.confidence(node), 0)
    return leaves.words[leaves.best[node]], f"{rows}, {figures}"


def _some(words: list[str], room: int = 44) -> str:
    """As many as fit, and a count of the others."""
    count = 0
    while count < len(words) and len(", ".join(words[: count + 1])) <= room:
        count += 1
    if count == len(words):
        return ", ".join(words)
    if not count:
        return counted(len(words), "value")
    return f"{', '.join(words[:count])} and {len(words) - count:,} more"


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = (set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True))
        lines.append(f"  {'  '.join(cells)}".rstrip())
    return lines
