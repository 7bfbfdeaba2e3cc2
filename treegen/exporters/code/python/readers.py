"""How the module reads each column. What a reader must do is in the docstring of `Input`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from treegen.exporters.code.conditions import categories
from treegen.exporters.code.python.syntax import (
    in_tuple,
    literal,
    packed,
    pattern,
    statement,
    table,
)
from treegen.exporters.plan import Input, Plan
from treegen.reading import FALSE_WORDS, FIRST_SHORT_YEAR, GAP_WORDS, MONTHS, PLAIN, TRUE_WORDS

_FIELDS = {
    "%d": r"(?P<day>\d\d?)",
    "%m": r"(?P<month>\d\d?)",
    "%b": r"(?P<month>[a-z]+)",
    "%Y": r"(?P<year>\d{4})",
    "%y": r"(?P<year>\d\d)",
    "%a": "[a-z]+",
    "%o": "(?:st|nd|rd|th)",
}


def reading_context(plan: Plan, arguments: Sequence[str]) -> dict[str, Any]:
    """What python/reading.py.j2 needs. `arguments` has an identifier for each input."""
    texts = [column for column in plan.inputs if column.kind == "text"]
    codes = [column for column in plan.inputs if column.kind == "code"]
    special: dict[str, str] = {}  # by column, its row in the table of readers
    needs: dict[str, set[str]] = {}
    for column in plan.inputs:
        kind, settings = _reader(column), _settings(column)
        # Text is looked up, and `float` reads a plain number.
        if kind != "text" and (settings or kind != "number"):
            head = f"    {literal(column.name)}: _{kind}_reader("
            special[column.name] = packed(head, list(settings.values()), "),")
            needs.setdefault(kind, set()).update(settings)
    # Where there are several, a name for each column's categories saves a lookup in every row.
    lookups = {
        column.name: f"_texts_of_{argument}"
        for column, argument in zip(plan.inputs, arguments, strict=True)
        if column.kind == "text" and len(texts) > 2
    }
    reads = {c.name: _quick_read(c, c.name in special, lookups) for c in plan.inputs}
    return {
        "quick_reads": list(reads.values()),
        "quick_entries": [f"{literal(name)}: {read}" for name, read in reads.items()],
        "lookups": list(lookups.values()),
        "categories": texts and _categories(texts),
        "codes": codes and table("_CODES: dict[str, set[float]] = {", [*map(_codes, codes)], "}"),
        "readers": table("_READERS: dict[str, Any] = {", list(special.values()), "}"),
        "needs": needs,  # for each kind of reader, the settings that some column gives it
        "only_text": len(texts) == len(plan.inputs),
        "digits_in_text": any(_could_be_typed_as_numbers(column) for column in texts),
        "truths_in_numbers": _parts_true_from_false(plan),
        "gap_words": ["", *sorted(GAP_WORDS)],
        "true_words": TRUE_WORDS,
        "false_words": FALSE_WORDS,
        "months": MONTHS,
        "first_short_year": FIRST_SHORT_YEAR,
    }


def _reader(column: Input) -> str:
    if column.kind != "code":
        return column.kind
    return "boolean" if isinstance(column.feature.categories[0], bool) else "number"


def _quick_read(column: Input, has_reader: bool, lookups: Mapping[str, str]) -> str:
    """An expression that reads a usual value, and raises an error on any other."""
    name = literal(column.name)
    if column.kind == "text":
        return lookups.get(column.name, f"_CATEGORIES[{name}]") + f"[row[{name}]]"
    return f"_READERS[{name}](row[{name}])" if has_reader else f"float(row[{name}])"


def _settings(column: Input) -> dict[str, str]:
    """The arguments that make a column's reader, by name."""
    reading = column.reading
    if reading == PLAIN:
        return {}
    marks = [mark for mark in reading.missing if mark.lower() not in GAP_WORDS]
    days_or_numbers = map(
        column.feature.decode if column.kind == "date" else float, reading.missing_values
    )
    values: dict[str, Any] = {
        "missing": (*marks, *days_or_numbers),
        "characters": reading.characters,
        "forms": tuple(map(tuple, column.forms)),
        "thousands": "".join(reading.thousands),
        "decimal": "," if reading.decimal == "," else None,
        "largest_fraction": reading.largest_fraction,
    }
    settings = {name: f"{name}={literal(value)}" for name, value in values.items() if value}
    if reading.date_layouts:
        patterns = [pattern(_layout_pattern(layout)) for layout in reading.date_layouts]
        settings["layouts"] = packed("        layouts=(", in_tuple(patterns), ")").lstrip()
    return settings


def _layout_pattern(layout: str) -> str:
    parts = [_FIELDS.get(part) or re.escape(part) for part in re.split("(%.)", layout)]
    text = "".join(parts).replace("\\ ", " ").replace("\\-", "-")
    # Where nothing parts two numbers, only their lengths do.
    return text.replace(r"\d\d?", r"\d\d") if re.search("%[dmYy]%[dmYy]", layout) else text


def _categories(columns: Sequence[Input]) -> str:
    """For each column of text, what each known spelling stands for."""
    rows = []
    for column in columns:
        known = in_tuple(map(literal, [None, *column.feature.categories]))
        row = packed(f"    {literal(column.name)}: {{c: c for c in (", known, ")},")
        if column.aliases:
            pairs = [f"{literal(text)}: {literal(own)}" for text, own in column.aliases.items()]
            row = f"{row.removesuffix(',')}\n{packed('    | {', pairs, '},')}"
        rows.append(row)
    head = "_CATEGORIES: Any = {"
    if len(rows) == 1 and "\n" not in rows[0]:
        return statement(head, [rows[0].strip(" ,")], "}")
    return table(head, rows, "}")


def _codes(column: Input) -> str:
    known = categories(column.feature, range(len(column.feature.categories)))
    return packed(f"    {literal(column.name)}: {{", [*map(literal, known)], "},")


def _could_be_typed_as_numbers(column: Input) -> bool:
    spellings = [*map(str, column.feature.categories), *column.aliases]
    return any(re.fullmatch(r"[-+.e0-9]+", text) for text in spellings)


def _parts_true_from_false(plan: Plan) -> bool:
    """Whether a column of numbers may be booleans, which other libraries learn as 0 and 1."""
    numbers = {column.place for column in plan.inputs if column.kind == "number"}
    tested = (
        tree.feature[tree.key_owner[(tree.keys >= 0) & (tree.keys < 1)]].tolist()
        for tree in plan.model.trees
    )
    return not all(map(numbers.isdisjoint, tested))
