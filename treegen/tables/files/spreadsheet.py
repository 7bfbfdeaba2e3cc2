"""Writing CSV in which no cell becomes a formula when a spreadsheet opens it."""

import io
from collections.abc import Sequence

import polars as pl

from treegen.tables.memory import fixed_offset

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
# A signed number, or a sign alone, is read as it is.
_HARMLESS = (
    r"^ *[+-](?:\p{Sc}?[.,]?[0-9][0-9.,'’ \u{a0}\u{202f}]*(?:[eE][+-]?[0-9]+)?[%\p{Sc}]?"
    r"|(?i:inf|infinity|nan))? *$"
)


def csv_bytes(
    frame: pl.DataFrame, header: Sequence[str] | bool = True, separator: str = ","
) -> bytes:
    """A frame as CSV. `header` is the names to write in place of its own, or False for none.

    Text that a spreadsheet would run gets an apostrophe in front.
    """
    text = io.BytesIO()
    if header:
        names = _inert(pl.Series(frame.columns if header is True else header, dtype=pl.String))
        row = pl.DataFrame([[name or None for name in names]], orient="row")
        row.write_csv(text, include_header=False, separator=separator)
    cells = pl.DataFrame([_inert(column) for column in frame.iter_columns()])
    cells.write_csv(text, include_header=False, separator=separator)
    return text.getvalue()


def _inert(column: pl.Series) -> pl.Series:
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
        if not doubtful.str.contains(_FORMULA).any():
            return column
    risky = column.str.contains(_FORMULA)
    if not risky.any():
        return column
    risky = (risky & ~column.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + column).zip_with(risky, column).alias(column.name)
