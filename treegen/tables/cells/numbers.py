"""Numbers as people write them: 1,234.5 or 1.234,5, (12), $3, 40%, 7 kg."""

import re

import polars as pl

from treegen.base.errors import DataError
from treegen.tables.notes import Notes, quoted
from treegen.tables.table import Table

FEW_VALUES = 10  # with no more than this, 3G or 36 months is a category, not an amount
SAMPLE = 2000

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc})"
_UNIT = r"[0-9] ?(\p{Sc}|[\p{L}°][\p{L}°/]{0,11}[23]?\.?)$"
_MULTIPLES = ("k", "K", "M", "B", "mn", "bn", "千", "万", "萬", "亿", "億")  # m is mostly metres
_EXPONENT = r"(?:[eE][+-]?[0-9]+)?"
_GROUPED = {
    ".": r"[1-9][0-9]{0,2}(?:(?:[, '’][0-9]{3})+|(?:,[0-9]{2})+,[0-9]{3})",
    ",": r"[1-9][0-9]{0,2}(?:[. '’][0-9]{3})+",
}
_SPELLINGS = {
    mark: rf"^[+-]?(?:(?:{grouped}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+){_EXPONENT}$"
    for mark, grouped in _GROUPED.items()
}
_COMMA_ONLY = re.compile(r"-?[0-9]+,(?:[0-9]{1,2}|[0-9]{4,})")
_EITHER_WAY = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"


def plain_numbers(texts: pl.Series, table: Table, name: str) -> pl.Series | None:
    """The numbers, if every cell is one as a program would write it. This is the quick way."""
    source = table.source
    mark = source.options.decimal or source.decimal_marks.get(name)
    numbers = _all_numbers(texts)
    if numbers is None:
        return None if mark == "." else _with_decimal_commas(texts, table, name, mark)
    if mark == "," or (mark is None and source.is_typed and source.separator != ","):
        dotted = texts.filter(texts.str.contains(".", literal=True))
        # Points that could all stand between thousands need the closer look.
        if len(dotted) and (mark == "," or _could_be_grouped(dotted)):
            return None
        if len(dotted):
            source.decimal_marks[name] = "."
    if numbers.has_nulls() or not (numbers.abs() >= 2.0**53).any():
        return numbers
    whole = texts.cast(pl.Int64, strict=False)  # long labels keep every digit
    return numbers if whole.has_nulls() else whole


def _all_numbers(texts: pl.Series) -> pl.Series | None:
    for part in (texts.head(20), texts):
        numbers = part.cast(pl.Float64, strict=False)
        if numbers.null_count() > part.null_count():
            return None
    return numbers


def _with_decimal_commas(
    texts: pl.Series, table: Table, name: str, mark: str | None
) -> pl.Series | None:
    if mark is None and not any(_COMMA_ONLY.fullmatch(text or "") for text in texts.head(20)):
        return None
    if texts.str.contains(".", literal=True).any():
        return None
    numbers = _all_numbers(texts.str.replace(",", ".", literal=True))
    if numbers is not None:
        table.source.decimal_marks[name] = ","
        table.source.notes.name("Read the comma as the decimal mark", quoted(name))
    return numbers


def _could_be_grouped(dotted: pl.Series) -> bool:
    return all(part.str.contains(_EITHER_WAY).all() for part in (dotted.head(20), dotted))


def written_numbers(texts: pl.Series, table: Table, name: str, asked: bool) -> pl.Series:
    """The number in each tidied cell, or null. `asked` says that the column must be numbers."""
    source = table.source
    _check_one_currency(texts, table, name)
    bare = _unsigned(texts)
    unit = source.units.get(name) or _usual_unit(bare, asked)
    if unit in _MULTIPLES and bare.str.contains("[0-9]$").any():
        unit = ""  # 1.5k beside 900
    if unit:
        source.units[name] = unit
        bare = _unsigned(bare.str.strip_suffix(unit).str.strip_chars_end())
    percent = bare.str.ends_with("%")
    bare = bare.str.strip_suffix("%").str.strip_chars_end()
    mark = _decimal_mark(bare, table, name)
    _note_spelling(bare, unit, percent.any(), mark, source.notes, quoted(name))
    digits = bare.str.replace_all(r"[, '’]" if mark == "." else r"[. '’]", "")
    digits = digits.str.replace(",", ".", literal=True)
    digits = (digits + "e-2").zip_with(percent.fill_null(False), digits)  # rounds once, not twice
    valid = bare.str.contains(_SPELLINGS[mark] + r"|^[+-]?(?i:inf|infinity)$")
    numbers = pl.select(pl.when(valid).then(digits.cast(pl.Float64, strict=False))).to_series()
    _check_percentages(numbers, percent, table, name)
    return numbers


def _check_one_currency(texts: pl.Series, table: Table, name: str) -> None:
    if not texts.str.contains(r"\p{Sc}").any():
        return
    signs = texts.str.extract(rf"^[(+−–-]?({_CURRENCY}) ?[(+-]?[0-9][0-9.,'’ ]*\)?$")
    if len(seen := signs.drop_nulls().unique(maintain_order=True)) > 1:
        row = (signs == seen[1]).arg_true()[0]
        raise DataError(
            f"{table.place(name, row)}: {quoted(texts[row])} is not in {seen[0]}, as the amounts "
            "above it are. Use one currency."
        )


def _check_percentages(numbers: pl.Series, percent: pl.Series, table: Table, name: str) -> None:
    """Beside 5%, a bare 0.1 is a fraction, but a bare 10 has more likely lost its sign."""
    fractions = numbers.filter(percent).drop_nulls().abs()
    if len(fractions) and len(rows := (numbers.abs() > fractions.clip(1).max()).arg_true()):
        raise DataError(
            f"{table.place(name, rows[0])}: {numbers[rows[0]]:g} has no % sign, as other cells "
            "do. Write them all with it, or all without."
        )


def _note_spelling(
    bare: pl.Series, unit: str, percent: bool, mark: str, notes: Notes, column: str
) -> None:
    if unit:
        notes.name("Read as numbers without their unit", f"{column} ({unit})")
    if percent:
        notes.name("Read percentages as fractions, 50% as 0.5", column)
    if bare.str.contains(",", literal=True).any():
        role = "the decimal mark" if mark == "," else "a thousands mark"
        notes.name(f"Read the comma as {role}", column)
    elif mark == "," and bare.str.contains(".", literal=True).any():
        notes.name("Read the point as a thousands mark", column)


def _unsigned(texts: pl.Series) -> pl.Series:
    """With the minus sign in front, however it was shown, and without the currency there."""
    if not texts.str.contains(r"[−–(\p{Sc}]|-$").any():
        return texts
    texts = texts.str.replace(r"^[−–]", "-").str.replace(r"^\((.+)\)$|^(.*[0-9])-$", "-${1}${2}")
    return texts.str.replace(rf"^([+-]?){_CURRENCY} ?", "${1}").str.replace(r"^\((.+)\)$", "-${1}")


def _usual_unit(texts: pl.Series, asked: bool) -> str:
    """The unit that follows most of the numbers."""
    sample = texts.drop_nulls().head(SAMPLE)
    units = sample.str.extract(_UNIT).fill_null("")
    unit = units.mode().sort()[0] if len(units) else ""
    amounts = sample.n_unique() > FEW_VALUES or sample.str.contains(r"[0-9][.,][0-9]|\p{Sc}").any()
    return unit if asked or amounts else ""


def _shown_mark(texts: pl.Series) -> str | None:
    """The decimal mark of most of the cells that can be read only one way."""
    point, comma = (texts.str.contains(_SPELLINGS[mark]) for mark in ".,")
    lead = int((point & ~comma).sum()) - int((comma & ~point).sum())
    return "." if lead > 0 or (point & ~comma).any() and not lead else "," if lead else None


def _decimal_mark(texts: pl.Series, table: Table, name: str) -> str:
    source = table.source
    mark = source.options.decimal or source.decimal_marks.get(name) or _shown_mark(texts)
    if mark is None:
        unclear = texts.str.contains(_EITHER_WAY).arg_true()
        # Between commas, a point is a decimal point.
        pointed = source.separator == "," and not texts.str.contains(",").any()
        if unclear.is_empty() or pointed:
            return "."
        mark = _mark_of_table(table) or _usual_mark(texts, table, name, unclear[0])
    source.decimal_marks[name] = mark
    return mark


def _mark_of_table(table: Table) -> str | None:
    """The decimal mark that the other columns agree on."""
    marks = set(table.source.decimal_marks.values())
    if marks or not table.source.is_typed:
        return marks.pop() if len(marks) == 1 else None
    for column in table.columns.values():
        if isinstance(column, pl.Series) and column.dtype.is_float():
            marks.add(".")
        elif isinstance(column, pl.Series) and column.dtype == pl.String:
            sample = column.head(SAMPLE).drop_nulls().str.strip_chars()
            if sample.str.contains(r"^[+-]?[0-9][0-9.,]*$").sum() * 2 > len(sample):
                marks.update(_shown_mark(sample) or "")
    return marks.pop() if len(marks) == 1 else None


def _usual_mark(texts: pl.Series, table: Table, name: str, row: int) -> str:
    """The mark that a file with this separator has, where nothing in it shows which."""
    separator, text = table.source.separator, texts[row]
    # A program that writes 4.050 for a fraction does not also write a bare 719.
    grouped = (
        texts.str.contains(r"\.[0-9]{2}0$").any() and texts.str.contains("^[1-9][0-9]*$").any()
    )
    if separator == "," or (separator != ";" and "," not in text and not grouped):
        return "."
    raise DataError(
        f"{table.place(name, row)}: the mark in {quoted(text)} could set off decimals or "
        "thousands. Say which is the decimal mark with --decimal . or --decimal ,"
    )
