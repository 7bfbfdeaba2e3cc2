"""Wording that notes, summaries and exports share."""

from collections.abc import Sequence

from treegen.base.progress import printable


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def columns(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """Rows of cells lined up: the first `left` columns to the left, and the rest to the right."""
    from rich.cells import cell_len

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = []
        for place, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(cell))
            padded.append(cell + gap if place < left else gap + cell)
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)
