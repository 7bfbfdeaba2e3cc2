"""What a column of text holds: numbers, booleans, dates or categories."""

import re
from typing import Literal

import numpy as np
import polars as pl

from treegen.dataset import Flags
from treegen.errors import DataError
from treegen.tables.column import Cells, Coded, Numbers
from treegen.tables.dates import looks_like_date, written_dates
from treegen.tables.notes import listed, quoted
from treegen.tables.numbers import plain_numbers, written_numbers
from treegen.tables.table import Table
from treegen.tables.tidying import GAP_WORDS, tidy_categories

Ordered = Literal["number", "boolean", "date"]

SAMPLE = 200
FEW_LEVELS = 20

_NUMBER_LIKE = re.compile(r"\W{0,4}(?:[A-Z]{1,2}\$ ?)?\d[\d.,'’\s]*(?:[eE][+-]?\d+)?\D{0,13}[23]?")
_TRUTHS = {"true": 1, "false": 0}
_OTHER_TRUTHS = {"1": 1, "0": 0, "1.0": 1, "0.0": 0, "yes": 1, "no": 0, "t": 1, "f": 0}
_SPELT = {"number": "a number", "boolean": "true or false", "date": "a date"}


def guess(cells: Cells, table: Table, name: str) -> Numbers | Coded:
    """The column as the type that its cells show."""
    texts = cells.texts
    numbers = plain_numbers(texts, table, name)
    if numbers is not None and not _has_codes(texts):
        return Numbers(numbers.to_numpy())
    kind = _likely_kind(texts)
    if kind is None or (kind == "number" and _has_codes(texts.str.strip_chars())):
        return tidy_categories(cells.coded(), table, name)
    column, words, strays = _parse(texts, kind, table, name, asked=False)
    if strays.any():
        if not _is_mixed_by_design(column, words, strays):
            raise _stray_error(texts, strays, kind, table, name, guessed=True)
        if not column.gaps().all():
            heading = f"Read as categories, since words are as usual there as {kind}s"
            table.source.notes.name(heading, quoted(name))
        return tidy_categories(cells.coded(), table, name)
    _note_changes(texts, words, column, table, name)
    return column


def parse(cells: Cells, kind: Ordered, table: Table, name: str, strict: bool = True) -> Numbers:
    """The column as a given type. A cell of another is an error, or infinity if not `strict`."""
    texts = cells.texts
    if kind == "number" and (numbers := plain_numbers(texts, table, name)) is not None:
        return Numbers(numbers.to_numpy())
    column, words, strays = _parse(texts, kind, table, name, asked=True)
    if strict and strays.any():
        raise _stray_error(texts, strays, kind, table, name, guessed=False)
    _note_changes(texts, words, column, table, name)
    return Numbers(np.where(strays, np.inf, column.values), kind, column.timed)


def _has_codes(texts: pl.Series) -> bool:
    """Whether any cell is like 00501, which as a number would lose its zeros."""
    return texts.filter(texts.str.starts_with("0")).str.contains("^0[0-9]+$").any()


def _likely_kind(texts: pl.Series) -> Ordered | None:
    """The type worth trying, from cells spread over the column."""
    present = texts.drop_nulls()
    if len(present) > SAMPLE:
        # Values count once each here, so that a column that is mostly gap words shows its type.
        distinct = present.gather_every(len(present) // (100 * SAMPLE) + 1).unique().sort()
        parts = (part.gather_every(len(part) // SAMPLE + 1) for part in (present, distinct))
        present = pl.concat(parts)
    sample = [text.strip() for text in present.to_list()]
    sample = [text for text in sample if text and text.lower() not in GAP_WORDS]
    if sample and all(text.lower() in _TRUTHS for text in sample):
        return "boolean"
    digits = [text for text in sample if any(map(str.isdigit, text))]
    if 2 * len(digits) < len(sample) or not digits:
        return None
    if 2 * sum(map(looks_like_date, digits)) > len(sample):
        return "date"
    number_like = sum(bool(_NUMBER_LIKE.fullmatch(text)) for text in digits)
    return "number" if 2 * number_like >= len(sample) else None


def _parse(
    texts: pl.Series, kind: Ordered, table: Table, name: str, asked: bool
) -> tuple[Numbers, pl.Series, Flags]:
    """The values, the tidied cells with gap words made null, and the cells that are neither."""
    words, timed = _tidied(texts), False
    if kind == "date":
        values, timed = written_dates(words, table, name, asked)
    elif kind == "boolean":
        truths = _TRUTHS | _OTHER_TRUTHS if asked else _TRUTHS
        coded = Cells(words).coded()
        values = coded.spread([truths.get(level.lower(), np.nan) for level in coded.levels])
    else:
        numbers = plain_numbers(words, table, name)
        numbers = written_numbers(words, table, name, asked) if numbers is None else numbers
        values = numbers.to_numpy()
    return Numbers(values, kind, timed), words, (values != values) & words.is_not_null().to_numpy()


def _tidied(texts: pl.Series) -> pl.Series:
    """Cells in their plainest form, with gap words made null."""
    # Only cells that are not already numbers need the work.
    odd = (
        texts.cast(pl.Float64, strict=False).fill_nan(None).is_null() & texts.is_not_null()
    ).arg_true()
    words = texts.gather(odd).str.strip_chars()
    if (words.str.len_bytes() != words.str.len_chars()).any():
        words = words.str.normalize("NFKC").str.strip_chars()
    words = words.set(words.str.to_lowercase().is_in(["", *GAP_WORDS]), None)
    return words if len(odd) == len(texts) else texts.clone().scatter(odd, words)


def _is_mixed_by_design(column: Numbers, words: pl.Series, strays: Flags) -> bool:
    """Whether the words belong, as in 0, 1, 2, 3+ or in ticket codes, rather than being slips."""
    values = column.values[~column.gaps()]
    n_strays = int(strays.sum())
    if column.kind == "boolean" or n_strays > len(values):
        return True
    if column.kind == "date" or (values != np.floor(values)).any():
        return False
    share, n_words = n_strays / (n_strays + len(values)), words.filter(strays).n_unique()
    if len(np.unique(values)) <= FEW_LEVELS:
        return share >= 0.05 and n_strays >= 3 * n_words or share >= 0.2 and n_strays > 1
    return share >= 0.1 and n_words > FEW_LEVELS


def _stray_error(
    texts: pl.Series, strays: Flags, kind: Ordered, table: Table, name: str, guessed: bool
) -> DataError:
    row, others = int(strays.argmax()), int(strays.sum()) - 1
    text = texts[row].strip()
    more = f" (nor are {others:,} more)" if others > 1 else " (nor is one more)" * others
    cure = f"Correct it, or pass --missing {quoted(text)} if it marks a gap"
    if guessed:
        cure += f", or --types {quoted(f'{name}=category')}"
    elif kind == "date" and text.replace(".", "", 1).isdecimal():
        cure = "If it is a spreadsheet's serial number, format the column as dates and save again"
    return DataError(
        f"{table.place(name, row)}: {quoted(text)} is not {_SPELT[kind]}{more}. {cure}."
    )


def _note_changes(
    texts: pl.Series, words: pl.Series, column: Numbers, table: Table, name: str
) -> None:
    source = table.source
    marks = texts.filter(words.is_null()).drop_nulls().str.strip_chars()
    marks = marks.filter(marks != "")
    shown = listed(map(quoted, marks.unique().sort()))
    source.notes.tally(f"Read {shown} as missing", name, len(marks))
    if column.kind != "number":
        return
    if unit := source.units.get(name):
        source.notes.name("Read as numbers without their unit", f"{quoted(name)} ({unit})")
    if words.str.ends_with("%").any():
        source.notes.name("Read percentages as fractions, 50% as 0.5", quoted(name))
    if words.str.contains(",", literal=True).any():
        role = "the decimal mark" if source.decimal_marks.get(name) == "," else "a thousands mark"
        source.notes.name(f"Read the comma as {role}", quoted(name))
    elif source.decimal_marks.get(name) == "," and words.str.contains(".", literal=True).any():
        source.notes.name("Read the point as a thousands mark", quoted(name))
