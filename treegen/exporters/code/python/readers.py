"""How the module reads each column. What a reader must do is in the docstring of `Input`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from treegen.exporters.code.conditions import categories
from treegen.exporters.code.python.layout import Group, bracketed, width
from treegen.exporters.code.python.syntax import literal, literals, nested, pattern
from treegen.exporters.plan import Input, Plan
from treegen.reading import FALSE_WORDS, FIRST_SHORT_YEAR, GAP_WORDS, MONTHS, PLAIN, TRUE_WORDS

# So that a line that reads a column fits. A longer name is given by its place in COLUMNS.
LONGEST_KEY = 28
LONGEST_LOOKUP = 20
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
    parts: dict[str, list[Any]] = defaultdict(list)
    needs: dict[str, set[str]] = {}
    for place, (column, argument) in enumerate(zip(plan.inputs, arguments, strict=True)):
        name, feature = literal(column.name), column.feature
        key = name if width(name) <= LONGEST_KEY else f"COLUMNS[{place}]"
        known = literals(categories(feature, range(len(feature.categories))))
        kind, settings, read = _reader(column), _settings(column), f"float(row[{key}])"
        if column.kind == "code":
            parts["codes"].append(Group(f"{key}: {{", known, "}"))
        if kind == "text":
            parts["categories"].append(Group(f"{key}: {{", [*known, "None"], "}"))
            lookup = f"_{argument.rstrip('_')}_texts"
            if len(argument) > LONGEST_LOOKUP:
                lookup = f"_{argument[:LONGEST_LOOKUP]}_texts_{place}"
            parts["lookups"].append(f"{lookup} = _TEXTS[{key}]")
            read = f"{lookup}[row[{key}]]"
            if pairs := [f"{literal(a)}: {literal(b)}" for a, b in column.aliases.items()]:
                parts["aliases"].append(bracketed(f"_TEXTS[{key}] |= {{", pairs, "}"))
        elif settings or kind != "number":  # `float` reads a plain number
            parts["readers"].append(Group(f"{key}: _{kind}_reader(", [*settings.values()], ")"))
            needs.setdefault(kind, set()).update(settings)
            read = f"_READERS[{key}](row[{key}])"
        # An expression that reads a usual value, and raises an error on any other.
        parts["quick_reads"].append(read)
        parts["keys"].append(key)
    texts = [column for column in plan.inputs if column.kind == "text"]
    lists = ("categories", "codes", "lookups", "aliases", "readers", "quick_reads", "keys")
    return {name: parts[name] for name in lists} | {
        "needs": needs,  # for each kind of reader, the settings that some column gives it
        "only_text": len(texts) == len(plan.inputs),
        "digits_in_text": any(_could_be_typed_as_numbers(column) for column in texts),
        "truths_in_numbers": _parts_true_from_false(plan),
        "gap_words": literals(["", *sorted(GAP_WORDS)]),
        "true_words": TRUE_WORDS,
        "false_words": FALSE_WORDS,
        "months": MONTHS,
        "first_short_year": FIRST_SHORT_YEAR,
    }


def _reader(column: Input) -> str:
    if column.kind != "code":
        return column.kind
    return "boolean" if isinstance(column.feature.categories[0], bool) else "number"


def _settings(column: Input) -> dict[str, str | Group]:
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
    settings = {name: nested(value, f"{name}=") for name, value in values.items() if value}
    if reading.date_layouts:
        patterns = [pattern(_layout_pattern(layout)) for layout in reading.date_layouts]
        settings["layouts"] = Group("layouts=(", patterns, ")", is_tuple=True)
    return settings


def _layout_pattern(layout: str) -> str:
    parts = [_FIELDS.get(part) or re.escape(part) for part in re.split("(%.)", layout)]
    text = "".join(parts).replace("\\ ", " ").replace("\\-", "-")
    # Where nothing parts two numbers, only their lengths do.
    return text.replace(r"\d\d?", r"\d\d") if re.search("%[dmYy]%[dmYy]", layout) else text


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
