"""The summary that `build` prints."""

import sys
from collections import Counter
from collections.abc import Sequence
from typing import get_args

import typer
from rich.cells import cell_len

from treegen.base.wording import counted
from treegen.cli import describe
from treegen.logic.tidying import Forks
from treegen.model.model import Estimate, Model
from treegen.roundtrip.results import Verification
from treegen.schema import Feature, Kind
from treegen.words import captions, phrasing
from treegen.words.figure_text import percent
from treegen.words.phrasing import as_typed

MOST_COLUMNS = 24
MOST_PLAIN_NUMBERS = 8
MOST_LINES = 24
LONGEST_TEST = 60
_MARKS = {"✓": "green", "✗": "red"}


def show(text: str) -> None:
    """Print in colour on a terminal."""
    for mark, colour in _MARKS.items():
        text = text.replace(mark, typer.style(mark, fg=colour))
    typer.echo(text, sys.stdout)


def of_build(model: Model, n_rows: int, estimate: Estimate | None, checked: Verification) -> str:
    description, outline = captions.describe(model), _sketch(model)
    if estimate:
        outline += ["", f"  On rows it was not trained on: {describe.quality_of(estimate)}"]
    sections = [(_task(model, n_rows), _columns(model))]
    if subtrees := describe.subtree_lines(model):
        sections.append(("Cost-complexity pruning", subtrees))
    sections.append((description[0].upper() + description[1:], outline))
    sections.append(("Round trip", [f"  {line}" for line in str(checked).split("\n")]))
    return "\n\n".join("\n".join([typer.style(head, bold=True), *body]) for head, body in sections)


def _task(model: Model, n_rows: int) -> str:
    opening = f"{model.task.capitalize()} of {as_typed(model.target.name)}"
    classes = f" ({_some(list(map(phrasing.value, model.classes)))})" if model.classes else ""
    return f"{opening}{classes}, from {counted(n_rows, 'row')}"


def _columns(model: Model) -> list[str]:
    """How each column was read. Many columns of numbers without gaps share a line."""
    plain = [
        feature for feature in model.features if feature.kind == "number" and not feature.n_missing
    ]
    shared = set(plain if len(plain) > MOST_PLAIN_NUMBERS else ())
    own = [feature for feature in model.features if feature not in shared]
    rows = [(as_typed(f.name), f.kind, _contents(f)) for f in own[:MOST_COLUMNS]]
    for kind in get_args(Kind):
        rest = [f.name for f in [*own[MOST_COLUMNS:], *plain[: len(shared)]] if f.kind == kind]
        if rest:
            more = "more " * any(row[1] == kind for row in rows)
            rows.append(
                (counted(len(rest), f"{more}column"), kind, _some(list(map(as_typed, rest))))
            )
    return _aligned(rows)


def _sketch(model: Model) -> list[str]:
    """The top of a tree, the first rules of a list, or what matters most to an ensemble."""
    if model.ensemble:
        ranked = [(name, share) for name, share in model.importances.items() if share][:5]
        bars = [
            (as_typed(name), f"{share:4.0%}", "█" * round(30 * share)) for name, share in ranked
        ]
        return _aligned(bars)
    outline, leaves = model.outline(), captions.Leaves(model, 0)
    forks = Forks(outline)
    steps = list(forks.walk())
    widths, depth = Counter(step.level for step in steps), 1
    while widths[depth + 1] and sum(widths[n] for n in range(1, depth + 2)) <= MOST_LINES:
        depth += 1
    rows, stems = [], [""]
    for node, level, conditions, _, last in steps[len(steps) > 1 :]:
        if level > depth:
            continue
        tests = phrasing.joined([phrasing.brief(test, model.features)[0] for test in conditions])
        tests = "otherwise" if level and not conditions else tests
        tests = tests if len(tests) <= LONGEST_TEST else tests[: LONGEST_TEST - 1] + "…"
        branch = f"{stems[level - 1]}{'└─' if last else '├─'} {tests}" if level else tests
        stems[level:] = [stems[level - 1] + ("   " if last else "│  ")]
        if node not in forks.branches:
            best = leaves.best[node]
            answer = (
                leaves.words[best] if model.classes else phrasing.rounded(leaves.outputs[node][0])
            )
            sure = f", {percent(leaves.outputs[node][best], 0)}" if model.classes else ""
            rows.append((branch, answer, f"{counted(int(outline.tree.rows[node]), 'row')}{sure}"))
        elif level == depth:
            rows.append((branch, "…", counted(outline.leaf_counts[node], "rule")))
        else:
            rows.append((branch, "", ""))
    more = [f"  and {len(rows) - MOST_LINES:,} more branches"] * (len(rows) > MOST_LINES)
    return _aligned(rows[:MOST_LINES]) + more


def _contents(feature: Feature) -> str:
    parts = [_some(list(map(phrasing.value, feature.categories)))] if feature.categories else []
    return "; ".join([*parts, f"{feature.n_missing:,} missing"] if feature.n_missing else parts)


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
    padded = (zip(row, widths, strict=True) for row in rows)
    return [
        "".join(f"  {c}{' ' * (w - cell_len(c))}" for c, w in cells).rstrip() for cells in padded
    ]
