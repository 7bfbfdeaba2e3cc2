"""The columns of a typed row: their names in code, and what each expects."""

import re
from typing import NamedTuple

from treegen.exporters.code.names import identifiers
from treegen.exporters.code.typed.language import TypedLanguage
from treegen.exporters.plan import Input, Plan
from treegen.schema import Raw
from treegen.words import phrasing
from treegen.words.expectations import MOST_SPELLINGS, examples, own_marks

MOST_CATEGORIES_SHOWN = 4


class Field(NamedTuple):
    column: Input
    member: str  # its name in the row
    words: str  # the same as words_like_these, to name its constants after


def fields(plan: Plan, language: TypedLanguage) -> list[Field]:
    """One for each tested column. No two names are alike, in any language's letter case."""
    found, taken = [], set()
    for column in plan.inputs:
        # Words are parted at a capital too. C# takes no letter that needs two units of UTF-16.
        parted = re.sub(r"(?<=[a-z])(?=[A-Z])|[^\0-\uffff]", "_", column.name)
        stem = words = identifiers([parted], language)[0].rstrip("_")
        count = 1
        while (folded := words.replace("_", "").upper()) in taken:
            count += 1
            words = f"{stem}_{count}"
        taken.add(folded)
        member = language.member_name(words)
        found.append(Field(column, f"{member}_" if member in language.reserved else member, words))
    return found


def missing_marks(column: Input) -> list[Raw]:
    """The numbers or dates that mean missing, such as -999."""
    marks = () if column.kind == "text" else column.reading.missing_values
    return list(map(column.feature.decode, marks) if column.kind == "date" else map(float, marks))


def expects(column: Input) -> str:
    """For a target that takes typed values, such as `a number, 0.5 for 50%; -999 is missing`."""
    clauses = [_kind_in_words(column)]
    if column.kind == "text":
        spellings = column.reading.spellings
        shown = spellings[:MOST_SPELLINGS]
        clauses += [f"{phrasing.quoted(text)} is {phrasing.value(known)}" for text, known in shown]
        if len(spellings) > len(shown):
            clauses.append(f"and {len(spellings) - len(shown):,} more such spellings")
    marks = own_marks(column.feature) if column.kind == "text" else missing_marks(column)
    if marks:
        clauses.append(f"{' or '.join(map(phrasing.value, marks))} is missing")
    return "; ".join(clauses)


def _kind_in_words(column: Input) -> str:
    if column.kind in ("boolean", "date"):
        return "a date" if column.kind == "date" else "true or false"
    words = "text" if column.kind == "text" else "a number"
    written, _, typed = examples(column.feature).rpartition(" or ")
    if written:
        words += f", {typed} for {written}"
    categories = column.feature.categories
    shown = list(map(phrasing.value, categories[:MOST_CATEGORIES_SHOWN]))
    if len(categories) > len(shown):
        shown.append(f"and {len(categories) - len(shown):,} more")
    return f"{words}: {', '.join(shown)}" if shown else words
