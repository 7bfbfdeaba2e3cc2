# treegen 0.2.0 format=python model=625192a9a293 code=6fdc9945342b
"""Predict species, with nothing but the standard library.

Model:   CART tree, 5 leaves, depth 3
Origin:  learned from 344 rows by treegen 0.2.0

`predict(row)` takes a mapping from names to values, with every column in COLUMNS.
None, NaN and "" are missing values. Categories match exactly.

These columns are read as they were in training:

    island: "Dream " is Dream; -999 is missing
    bill_length_mm: 50,5 mm or 50.5; -999 is missing
    bill_depth_mm: -999 is missing

Run as a script, this scores a CSV file:

    python model.py rows.csv > scored.csv
"""

from __future__ import annotations

import csv
import io
import math
import os
import re
import sys
from collections.abc import Callable, Iterable
from decimal import Decimal
from itertools import tee
from pathlib import Path
from typing import Any


def _rule(island: str | None, bill_length_mm: float, bill_depth_mm: float) -> int:
    if not bill_length_mm > 42.35:  # or missing
        if not bill_depth_mm > 15.0:  # or missing
            return 1  # Gentoo: 4 of 5 rows
        return 2  # Adelie: 139 of 140 rows
    if island in {"Biscoe", "Torgersen"}:
        if not bill_depth_mm > 17.5:  # or missing
            return 3  # Gentoo: 120 of 120 rows
        return 4  # Adelie: 10 of 10 rows
    return 5  # Chinstrap: 67 of 69 rows


CLASSES = ("Adelie", "Chinstrap", "Gentoo")
COLUMNS = ("island", "bill_length_mm", "bill_depth_mm")
# Each rule's class, and then the probability of each of CLASSES.
_OUTCOMES = {
    1: ("Gentoo", 0.3725, 0.0039, 0.6236),
    2: ("Adelie", 0.9881, 0.008, 0.0039),
    3: ("Gentoo", 0.0051, 0.0012, 0.9937),
    4: ("Adelie", 0.8675, 0.0026, 0.1299),
    5: ("Chinstrap", 0.0321, 0.9311, 0.0368),
}
_CATEGORIES: dict[str, set[Any]] = {"island": {"Biscoe", "Dream", "Torgersen", None}}
# Each text that training met, and the category that it stands for. None is missing.
_TEXTS = {c: {text: text for text in known} for c, known in _CATEGORIES.items()}
_TEXTS["island"] |= {"-999.0": None, "-999": None, "Dream ": "Dream"}
_island_texts = _TEXTS["island"]
_GAP_WORDS = {"", "#div/0!", "#n/a", "#na", "#name?", "#null!", "#num!", "#ref!"}
_GAP_WORDS |= {"#value!", "(null)", "-", "--", "-nan", ".", "<na>", "?", "\\n", "n.a."}
_GAP_WORDS |= {"n/a", "na", "nan", "nat", "none", "null", "–", "—", "？"}


def score(island: str | None, bill_length_mm: float, bill_depth_mm: float) -> str:
    """The prediction, from values that are ready to test.

    They come in the order of COLUMNS. A gap is NaN, or None for text and dates.
    """
    _number = _rule(island, bill_length_mm, bill_depth_mm)
    return _OUTCOMES[_number][0]


def predict(row: Any) -> str:
    """The predicted class."""
    return _OUTCOMES[rule(row)][0]


def predict_proba(row: Any) -> dict[str, float]:
    """The probability of each class."""
    outcome = _OUTCOMES[rule(row)]
    return {"Adelie": outcome[1], "Chinstrap": outcome[2], "Gentoo": outcome[3]}


def rule(row: Any) -> int:
    """The number of the rule that decides, as in the rules, the SQL and the picture."""
    try:
        return _rule(
            _island_texts[row["island"]],
            _READERS["bill_length_mm"](row["bill_length_mm"]),
            _READERS["bill_depth_mm"](row["bill_depth_mm"]),
        )
    except (LookupError, TypeError, ValueError):  # read an unusual row with more care
        return _rule(*[_value(row, column) for column in COLUMNS])


def unseen(row: Any) -> str | None:
    """The first column whose value is a category that training never saw, or None."""
    return next((c for c in _CATEGORIES if _value(row, c) not in _CATEGORIES[c]), None)


def _value(row: Any, column: str) -> Any:
    """A cell in the form that the tests expect."""
    try:
        cell = row[column]
    except LookupError:
        raise KeyError(f"The row has no column {column!r}.") from None
    except TypeError:
        raise TypeError("Give one row, as a dict from names to values.") from None
    if column in _CATEGORIES:
        text = cell.decode() if isinstance(cell, bytes) else str(cell)
        if not isinstance(cell, (str, bytes)):  # 1.0 is the category "1"
            text = str(float(cell)) if isinstance(cell, Decimal) else text
            text = text.removesuffix(".0")
        is_gap = not isinstance(cell, (str, bytes)) and text.lower() in _GAP_WORDS
        return None if is_gap or not text else _TEXTS[column].get(text, text)
    try:
        if column in _READERS:
            return _READERS[column](cell)
        return float(cell.total_seconds() if hasattr(cell, "total_seconds") else cell)
    except (TypeError, ValueError) as error:
        if str(cell).strip().lower() in _GAP_WORDS:
            return float("nan")
        raise ValueError(f"Column {column!r}: cannot read {cell!r}: {error}") from None


def _tidy(cell: Any, missing: Any = ()) -> str:
    """A cell as plain text, which is empty if the cell is missing."""
    text = cell.decode() if isinstance(cell, bytes) else str(cell)
    text = text.strip()
    return "" if text.lower() in _GAP_WORDS or text in missing else text


def _number_reader(
    missing: tuple[Any, ...] = (),
    forms: tuple[tuple[str, str, bool, bool], ...] = (),
    thousands: str = "",
    decimal: str = ".",
) -> Callable[[Any], float]:
    """A form is (text before, text after, is negative, is a percentage)."""
    marks = {",": "?", ".": "?"} | dict.fromkeys(thousands, ",") | {decimal: "."}
    to_english = str.maketrans(marks)

    def parse(text: str) -> float:
        negative = percent = False
        for before, after, is_negative, is_percent in forms:
            if text.startswith(before) and text[len(before) :].endswith(after):
                text = text[len(before) : len(text) - len(after)].strip()
                negative, percent = is_negative, is_percent
                break
        if _DIGITS.fullmatch(text.translate(to_english)):
            text = text.translate(to_english).replace(",", "")
        elif decimal == "," and re.fullmatch(r"[+-]?[1-9]\d?\d?\.\d{3}", text):
            raise ValueError("the point could set off decimals or thousands")
        elif "," in text or not _DIGITS.fullmatch(text):
            raise ValueError("it is not a number as this column has them")
        if negative and text[0] in "+-":
            raise ValueError("it has two signs")
        number = float(f"{text}e-2" if percent else text)  # which rounds only once
        return -number if negative else number

    def read(cell: Any) -> float:
        if isinstance(cell, (str, bytes)):
            text = _tidy(cell, missing=missing)
            cell = parse(text) if text else None
        elif hasattr(cell, "total_seconds"):
            cell = cell.total_seconds()
        return math.nan if cell is None or float(cell) in missing else float(cell)

    return read


_DIGITS = re.compile(
    r"[+-]?(?:(?:[1-9]\d?\d?(?:,\d\d)*(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
    r"|[+-]?inf(?:inity)?",
    re.IGNORECASE,
)
_READERS: dict[str, Any] = {
    "bill_length_mm": _number_reader(
        missing=("-999", -999.0),
        forms=(("", " mm", False, False), ("", "mm", False, False)),
        decimal=",",
    ),
    "bill_depth_mm": _number_reader(missing=("-999", -999.0)),
}


# The rest scores a CSV file.
_GAPS_IN_TEXT = {"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_GAPS_IN_TEXT |= {"?", "\\N", "？"}
_SPECIAL = re.compile(r'[",\r\n]')
_FORMULA = re.compile(r"^(?:[\t\r]|[\s\x1c-\x1f]*[=+\-@\uff1d\uff0b\uff0d\uff20])")
_HARMLESS = re.compile(
    r"^ *[+-](?:[$\xa2-\xa5\u0e3f\u20a0-\u20c0\uffe0\uffe1\uffe5\uffe6]?"
    r"[.,]?"
    r"[0-9][0-9.,'\u2019 \xa0\u202f]*(?:[eE][+-]?"
    r"[0-9]+)?[%$\xa2-\xa5\u0e3f\u20a0-\u20c0\uffe0\uffe1\uffe5\uffe6]?"
    r"|(?i:inf|infinity|nan))? *$"
)


def _from_cell(column: str, cell: str) -> str:
    if column not in _TEXTS or cell in _TEXTS[column]:
        return cell
    text = cell.strip()
    return "" if text in _GAPS_IN_TEXT and text not in _TEXTS[column] else text


def _to_cell(value: object) -> str:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    if _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
        value = f"'{value}"
    # csv.writer would leave a carriage return bare, and so split the row.
    return '"' + value.replace('"', '""') + '"' if _SPECIAL.search(value) else value


def _open_table(lines: Iterable[str]) -> tuple[list[str], Any]:
    """The header and the rows, by the separator that finds most of the columns."""
    headers = {}
    for separator in ",;\t|":
        lines, copy = tee(lines)
        names = next(csv.reader(copy, delimiter=separator), [])
        headers[separator] = [n if n in COLUMNS else n.strip() for n in names]
    separator = max(headers, key=lambda own: len(set(headers[own]) & set(COLUMNS)))
    rows = csv.reader(lines, delimiter=separator)
    next(rows, None)
    return headers[separator], rows


def _score_table(header: list[str], rows: Any) -> None:
    for column in COLUMNS:
        if header.count(column) != 1:
            raise ValueError(f"The file needs exactly one column named {column!r}.")
    places = {column: header.index(column) for column in COLUMNS}
    added = ["prediction", *(f"probability_{label}" for label in CLASSES), "rule"]
    added.append("unseen")
    while set(added) & set(header):
        added = [f"model_{name}" for name in added]
    print(",".join(map(_to_cell, header + added)))
    for cells in rows:
        if not cells and len(header) > 1:
            continue
        cells = cells or [""]
        try:
            if len(cells) != len(header):
                raise ValueError(f"It has {len(cells)} cells, not {len(header)}.")
            row = {c: _from_cell(c, cells[at]) for c, at in places.items()}
            cells += [predict(row), *predict_proba(row).values(), rule(row)]
        except ValueError as error:
            raise ValueError(f"Line {rows.line_num}: {error}") from None
        cells.append(unseen(row))
        print(",".join(map(_to_cell, cells)))
    sys.stdout.flush()


def main() -> None:
    """Copy a UTF-8 CSV file, or standard input, to standard output with the results."""
    if len(sys.argv) > 2 or {"-h", "--help"} & set(sys.argv):
        sys.exit(f"Usage: python {sys.argv[0]} [rows.csv] > scored.csv")
    path = None if sys.argv[1:] in ([], ["-"]) else Path(sys.argv[1])
    csv.field_size_limit(2**31 - 1)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    try:
        with path.open("rb") if path else sys.stdin.buffer as file:
            _score_table(*_open_table(io.TextIOWrapper(file, "utf-8-sig", newline="")))
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os._exit(141)
    except (OSError, ValueError, csv.Error) as error:
        advice = "The file is not UTF-8 text. Save it as CSV UTF-8."
        problem = advice if isinstance(error, UnicodeDecodeError) else error
        print(f"Error: {problem}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
