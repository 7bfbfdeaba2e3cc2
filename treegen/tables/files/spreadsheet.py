"""Writing CSV in which no cell becomes a formula when a spreadsheet opens it.

A cell is escaped if `re.match(FORMULA, cell) and not re.fullmatch(HARMLESS, cell)`. Generated
scripts hold these patterns too, so they mean the same to `re` and to Polars, and need neither.
"""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING

from treegen.tables.memory import fixed_offset

if TYPE_CHECKING:
    import polars as pl

FORMULA = r"^(?:[\t\r]|[\s\x1c-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20])"
_CURRENCY = r"$\xa2-\xa5\u0e3f\u20a0-\u20c0\uffe0\uffe1\uffe5\uffe6"
_DIGITS = r"[.,]?[0-9][0-9.,'\u2019 \xa0\u202f]*(?:[eE][+-]?[0-9]+)?"
# A signed number, or a sign alone, is read as it is.
HARMLESS = rf"^ *[+-](?:[{_CURRENCY}]?{_DIGITS}[%{_CURRENCY}]?|(?i:inf|infinity|nan))? *$"


def csv_bytes(
    frame: pl.DataFrame, header: Sequence[str] | bool = True, separator: str = ","
) -> bytes:
    """A frame as CSV. `header` is the names to write in place of its own, or False for none.

    Text that a spreadsheet would run gets an apostrophe in front.
    """
    import polars as pl

    text = io.BytesIO()
    if header:
        names = _inert(pl.Series(frame.columns if header is True else header, dtype=pl.String))
        row = pl.DataFrame([[name or None for name in names]], orient="row")
        row.write_csv(text, include_header=False, separator=separator)
    cells = pl.DataFrame([_inert(column) for column in frame.iter_columns()])
    cells.write_csv(text, include_header=False, separator=separator)
    return text.getvalue()


def _inert(column: pl.Series) -> pl.Series:
    import polars as pl

    dtype = column.dtype
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object) or fixed_offset(dtype):
        texts = [None if cell is None else str(cell) for cell in column.to_list()]
        column = pl.Series(column.name, texts, pl.String)
    elif dtype.is_numeric() or dtype in (pl.Boolean, pl.Date, pl.Datetime, pl.Time):
        return column
    column = column.cast(pl.String)
    # Casting is far quicker than a pattern, and clears a column of numbers at once.
    if column.head(20).cast(pl.Float64, strict=False).null_count() < 10:
        doubtful = column.filter(column.cast(pl.Float64, strict=False).is_null())
        if not doubtful.str.contains(FORMULA).any():
            return column
    risky = column.str.contains(FORMULA)
    if not risky.any():
        return column
    risky = (risky & ~column.str.contains(HARMLESS)).fill_null(False)
    return ("'" + column).zip_with(risky, column).alias(column.name)
