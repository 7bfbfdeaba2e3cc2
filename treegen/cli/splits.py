"""treegen splits"""

from typing import Any

import typer

from treegen.cli.options import with_options
from treegen.progress import printable
from treegen.tables.options import ReadOptions
from treegen.wording import counted

HEADINGS = ("Column", "Split", "Entropy after", "Gain", "Split info", "Gain ratio", "Gini after")


@with_options(ReadOptions)
def command(
    data: str | None = typer.Argument(None, help="The table; - for standard input."),
    target: str = typer.Option(..., "--target", "-t", help="The column to predict."),
    path: list[str] = typer.Option([], help="Tests to pass first: 'outlook=sunny,humidity<=75'."),
    **options: Any,
) -> None:
    """Show each column's entropy, gain, gain ratio and Gini, as textbooks do."""
    from treegen.audit.layout import columns
    from treegen.exporters import phrasing
    from treegen.learners.worked_splits import splits

    found = splits(data, target, path, **options)
    counts = ", ".join(
        f"{phrasing.as_typed(label)} {weight:,.10g}" for label, weight in found.counts.items()
    )
    weighed = ", by weight" * (sum(found.counts.values()) != found.rows)
    print(printable(f"{counted(found.rows, 'row')}{weighed}: {counts}"))
    print(f"Entropy {found.entropy:.4f}, Gini {found.gini:.4f}\n")
    rows = []
    for name, split in found.columns.items():
        how = "each value" if split.feature.kind in ("category", "boolean") else "none"
        how = how if split.cut is None else f"<= {phrasing.cut(split.cut, split.feature)}"
        figures = (split.entropy, split.gain, split.split_information, split.gain_ratio, split.gini)
        rows.append([name, how, *(f"{figure:.4f}" for figure in figures)])
    print(columns([HEADINGS, *rows], left=2))
