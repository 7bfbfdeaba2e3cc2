"""The table of constants that has a row for each rule."""

from collections.abc import Mapping, Sequence

from treegen.exporters.sql import values
from treegen.exporters.sql.dialects import Dialect

UNION_RUN = 500  # rows in one UNION ALL, as MySQL runs out of stack at some thousands
# SQLite scans so few rows rather than index them, and works out the tree again at each.
FEW_ROWS = 200


def table(dialect: Dialect, title: str, columns: Mapping[str, Sequence[str]]) -> tuple[str, str]:
    """What goes in the WITH clause, if anything, and what goes in the join."""
    names, rows = list(columns), list(zip(*columns.values(), strict=True))
    if dialect.constants == "union":
        return "", f"{_united(names, rows)} AS {title}"
    constants = "VALUES\n" + values.indent(",\n".join(f"({', '.join(row)})" for row in rows))
    heading = f"{title} ({values.listed(names)})"
    if dialect.constants == "with":
        if len(rows) <= FEW_ROWS:
            constants += "\n-- No more rows, but SQLite expects many, and so indexes them."
            constants += f"\nUNION ALL SELECT * FROM {title} WHERE 0"
        return f"{heading} AS {values.bracketed(constants)}", title
    return "", f"{values.bracketed(constants)} AS {heading}"


def _united(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    if len(rows) > UNION_RUN:
        runs = [rows[start : start + UNION_RUN] for start in range(0, len(rows), UNION_RUN)]
        selects = [f"* FROM {_united(names, run)} AS run" for run in runs]
    else:
        first = [f"{cell} AS {name}" for cell, name in zip(rows[0], names, strict=True)]
        selects = [", ".join(row) for row in (first, *rows[1:])]
    return values.bracketed("SELECT " + "\nUNION ALL SELECT ".join(selects))
