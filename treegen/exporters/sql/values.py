"""Results as literals, and the few functions that combine them."""

import math
from collections.abc import Sequence

from treegen.base.errors import UnsupportedError
from treegen.dataset import Floats
from treegen.exporters.sql.dialects import Dialect
from treegen.model.ensemble import GROUP
from treegen.schema import Label

MAX_ARGUMENTS = 100  # SQLite takes 127
LINE = 90


def indent(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def double(dialect: Dialect, value: float) -> str:
    if math.isfinite(value):
        return dialect.double.format(dialect.number(value + 0.0))  # adding 0 drops the sign of -0
    if dialect.infinity is None:
        raise UnsupportedError(f"There is no infinity in {dialect.title}. Remove it and refit.")
    return "-" * (value < 0) + dialect.infinity


def doubles(dialect: Dialect, column: Floats) -> list[str]:
    numbers = column.tolist()
    spelt = {number: double(dialect, number) for number in set(numbers)}
    return [spelt[number] for number in numbers]


def share(dialect: Dialect, part: int, whole: int) -> str:
    """A short decimal if there is one, and else the division itself."""
    if part * 10_000 % whole == 0:
        return double(dialect, part / whole)
    return str(dialect.ratio).format(part, whole)


def label(dialect: Dialect, value: Label) -> str:
    if isinstance(value, str):
        return dialect.text(value)
    if isinstance(value, bool):
        return dialect.booleans[value]
    return str(value) if isinstance(value, int) else double(dialect, value)


def no_text(dialect: Dialect) -> str:
    return f"CAST(NULL AS {dialect.text_type})"


def listed(items: Sequence[str]) -> str:
    """Items to go between brackets: on one line if they are short, and else on lines below."""
    if sum(map(len, items)) + 2 * len(items) <= LINE and not any("\n" in item for item in items):
        return ", ".join(items)
    each = max(1, LINE // (max(map(len, items)) + 2))
    lines = (", ".join(items[start : start + each]) for start in range(0, len(items), each))
    return "\n" + indent(",\n".join(lines)) + "\n"


def case(arms: Sequence[tuple[str, str]], otherwise: str | None, subject: str = "") -> str:
    lines = [f"WHEN {test} THEN {result}" for test, result in arms]
    lines += [] if otherwise is None else [f"ELSE {otherwise}"]
    return f"CASE {subject}".rstrip() + "\n" + indent("\n".join(lines)) + "\nEND"


def greatest(dialect: Dialect, items: Sequence[str]) -> str:
    while len(items) > 1:
        runs = [items[at : at + MAX_ARGUMENTS] for at in range(0, len(items), MAX_ARGUMENTS)]
        items = [f"{dialect.greatest}({listed(run)})" if run[1:] else run[0] for run in runs]
    return items[0]


def total(dialect: Dialect, terms: Sequence[str]) -> str:
    """The sum in the model's own order, ready to be an operand. Zeros keep their place unsaid."""
    zero = double(dialect, 0.0)

    def add(run: Sequence[str]) -> str:
        run = [term for term in run if term != zero] or [zero]
        return "(\n" + indent("\n+ ".join(run)) + "\n)" if run[1:] else run[0]

    if len(terms) > GROUP * dialect.terms:
        raise UnsupportedError(
            f"A sum of {len(terms):,} trees is past the limit of {GROUP * dialect.terms:,} in "
            f"{dialect.title}. Fit fewer trees."
        )
    return add([add(terms[start : start + GROUP]) for start in range(0, len(terms), GROUP)])
