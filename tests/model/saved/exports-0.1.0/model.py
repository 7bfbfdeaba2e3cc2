"""Predict with a model that needs nothing but the standard library.

Target:  species
Model:   CART tree, 7 leaves, depth 4
Origin:  learned from 344 rows by treegen 0.1.0

    predict({"island": "Biscoe", "bill_length_mm": 43.4, "bill_depth_mm": 17.5, ...})

A row maps column names to values, and must have every column in COLUMNS. None, NaN and ""
are missing values. Categories match exactly. Run as a script, this scores a CSV file:

    python model.py rows.csv > scored.csv
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping
from datetime import timedelta
from decimal import Decimal
from operator import itemgetter
from typing import Any

Row = Mapping[str, Any]

CLASSES = ("Adelie", "Chinstrap", "Gentoo")


def predict(row: Row) -> str:
    """The predicted class."""
    return _decide(row)[1]


def predict_proba(row: Row) -> dict[str, float]:
    """The probability of each class."""
    return dict(zip(CLASSES, _decide(row)[2]))


def rule(row: Row) -> int:
    """The number of the rule that decides, as in the rules, the SQL and the picture."""
    return _decide(row)[0]


def unseen(row: Row) -> str | None:
    """The first column whose value is a category that training never saw, or None."""
    for column, known in CATEGORIES.items():
        value = COLUMNS[column](row[column])
        if value is not None and value not in known:
            return column
    return None


def _tree(row: Row) -> tuple[int, str, tuple[float, ...]]:
    """The rule number, the class and the probabilities."""
    if float(row["flipper_length_mm"]) > 206.5:
        if _text(row["island"]) in {"Dream", "Torgersen"}:
            return 6, "Chinstrap", (2 / 7, 5 / 7, 0.0)
        else:  # also if unseen or missing
            return 7, "Gentoo", (0.0, 0.0, 1.0)
    else:  # also if missing
        if float(row["bill_length_mm"]) > 43.4:
            if _text(row["island"]) in {"Biscoe", "Torgersen"}:
                return 4, "Adelie", (3 / 4, 0.0, 1 / 4)
            else:  # also if unseen or missing
                return 5, "Chinstrap", (1 / 59, 58 / 59, 0.0)
        else:  # also if missing
            if float(row["bill_length_mm"]) <= 42.35:
                return 1, "Adelie", (138 / 139, 1 / 139, 0.0)
            else:  # also if missing
                if float(row["bill_depth_mm"]) <= 17.5:
                    return 2, "Chinstrap", (0.0, 1.0, 0.0)
                else:  # also if missing
                    return 3, "Adelie", (8 / 9, 0.0, 1 / 9)


def _decide(row: Row) -> tuple[int, str, tuple[float, ...]]:
    # For speed, the tree reads only the values on its path. If one of them is a gap or is
    # malformed, the whole row is read with care.
    try:
        _require_columns(row)
        return _tree(row)
    except (LookupError, TypeError, ValueError):
        pass
    return _tree(_read(row))


def _read(row: Row) -> dict[str, Any]:
    """The row's values in the form that the tests expect."""
    values = {}
    for column, read in COLUMNS.items():
        try:
            values[column] = read(row[column])
        except LookupError:
            raise KeyError(f"The row has no column {column!r}.") from None
        except (TypeError, ValueError) as error:
            if isinstance(row, (tuple, list)):
                raise TypeError("Give one row, as a dict from column names to values.") from None
            raise ValueError(f"Column {column!r}: {error}") from None
    return values


def _number(value: Any) -> float:
    # NaN fails every comparison, which steers it through the tests.
    try:
        return float(value)
    except (TypeError, ValueError):
        if _is_gap(value):
            return math.nan
        if isinstance(value, timedelta):
            return value.total_seconds()
        if (word := str(value).strip().lower()) in {"true", "false"}:
            return float(word == "true")
        raise


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return value or None
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.decode() or None
    text = str(float(value) if isinstance(value, Decimal) else value)
    return None if text in {"nan", "<NA>", "NaT"} else text.removesuffix(".0")


def _is_gap(value: Any) -> bool:
    """Whether a value is missing, in a column that holds no text."""
    return value is None or str(value).strip().lower() in _GAP_WORDS


# The columns that the model tests, and how each is read.
COLUMNS: dict[str, Callable[[Any], Any]] = {
    "island": _text,
    "bill_length_mm": _number,
    "bill_depth_mm": _number,
    "flipper_length_mm": _number,
}
_require_columns = itemgetter(*COLUMNS)

_GAP_WORDS = {
    "", "#div/0!", "#n/a", "#na", "#name?", "#null!", "#num!", "#ref!", "#value!", "(null)", "-",
    "--", "-nan", ".", "<na>", "?", "\\n", "n.a.", "n/a", "na", "nan", "nat", "none", "null", "–",
    "—", "？",
}

# The categories that training saw.
CATEGORIES: dict[str, set[Any]] = {
    "island": {"Biscoe", "Dream", "Torgersen"},
}

# What a CSV cell may hold in place of a category.
_GAPS_IN_TEXT = {
    "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "?", "\\N", "？",
}


def _from_cell(column: str, cell: str) -> str:
    if COLUMNS[column] is not _text or cell in CATEGORIES[column]:
        return cell
    return "" if cell.strip() in _GAPS_IN_TEXT else cell.strip()


def _to_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        try:
            float(value)
        except ValueError:
            return value if value == "-" else "'" + value
    return value


def main() -> None:
    """Copy a UTF-8 CSV file, or standard input, to standard output with the results added."""
    import csv
    import os

    if len(sys.argv) > 2 or {"-h", "--help"} & set(sys.argv):
        sys.exit(f"Usage: python {sys.argv[0]} [rows.csv] > scored.csv")
    source = 0 if sys.argv[1:] in ([], ["-"]) else sys.argv[1]
    place = ""
    csv.field_size_limit(2**31 - 1)
    try:
        with open(source, encoding="utf-8-sig", newline="") as file:
            lines = csv.reader(file)
            header = [name if name in COLUMNS else name.strip() for name in next(lines, [])]
            for column in COLUMNS:
                if header.count(column) != 1:
                    cure = " Separate cells with commas." if len(header) == 1 else ""
                    raise ValueError(f"The file needs exactly one column named {column!r}.{cure}")
            added = ["prediction", *(f"probability_{label}" for label in CLASSES), "rule"]
            added.append("unseen")
            while set(added) & set(header):
                added = [f"model_{name}" for name in added]
            sys.stdout.reconfigure(encoding="utf-8", newline="")  # type: ignore[union-attr]
            output = csv.writer(sys.stdout, lineterminator="\n")
            output.writerow(map(_to_cell, header + added))
            for cells in lines:
                if not cells and len(header) > 1:
                    continue
                place, cells = f"Line {lines.line_num}: ", cells or [""]
                if len(cells) != len(header):
                    raise ValueError(f"It has {len(cells)} cells, and the header {len(header)}.")
                row = {c: _from_cell(c, cell) for c, cell in zip(header, cells) if c in COLUMNS}
                results: list[Any] = [predict(row), *predict_proba(row).values(), rule(row)]
                output.writerow(map(_to_cell, [*cells, *results, unseen(row)]))
            sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os._exit(141)
    except (OSError, ValueError, csv.Error) as error:
        problem = f"{place}{error}"
        if isinstance(error, UnicodeDecodeError):
            problem = "The file is not UTF-8 text. Save it as CSV UTF-8."
        print(f"Error: {problem}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main()
