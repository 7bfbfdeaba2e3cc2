"""Results as literals, and the few functions that combine them."""

import math
import re
from collections.abc import Sequence

from treegen.base.errors import UnsupportedError
from treegen.dataset import Floats
from treegen.exporters.plan import Plan
from treegen.exporters.sql.dialects import Dialect
from treegen.schema import Feature, Label

Arm = tuple[str, str]  # of a CASE: the test and the result

MAX_ARGUMENTS = 100  # SQLite takes 127
LINE = 90
_SHORT_DECIMAL = re.compile(r"-?[\d.]{1,15}")


def indent(text: str) -> str:
    return "  " + text.replace("\n", "\n  ")


def double(dialect: Dialect, value: float) -> str:
    if math.isfinite(value):
        return dialect.double.format(dialect.number(value + 0.0))  # adding 0 drops the sign of -0
    if dialect.infinity is None:
        raise UnsupportedError(f"There is no infinity in {dialect.title}. Remove it and refit.")
    return f"-{dialect.infinity}" if value < 0 else dialect.infinity


def operand(dialect: Dialect, value: float, plainly: bool = True) -> str:
    """A number to compare with a double, which makes an integer or a decimal a double too."""
    if value.is_integer() and abs(value) < 2**31:
        return str(int(value))
    if not math.isfinite(value):
        return double(dialect, value)
    if plainly and dialect.short_decimals and _SHORT_DECIMAL.fullmatch(repr(value)):
        return repr(value)
    return dialect.number(value)


def held(dialect: Dialect, feature: Feature, value: float) -> str:
    """A number, or a day of a column of dates."""
    if feature.kind == "date":
        return dialect.date.format(feature.decode(value))
    return operand(dialect, value)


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
    lines = [", ".join(items[start : start + each]) for start in range(0, len(items), each)]
    return "\n" + indent(",\n".join(lines)) + "\n"


def bracketed(text: str) -> str:
    return f"(\n{indent(text)}\n)" if "\n" in text else f"({text})"


def among(subject: str, items: Sequence[str], negated: bool = False) -> str:
    if len(items) == 1:
        return f"{subject} {'<>' if negated else '='} {items[0]}"
    return f"{subject} {'NOT IN' if negated else 'IN'} ({listed(items)})"


def guarded(guards: Sequence[str], sql: str) -> str:
    """`sql`, after arms of a CASE that do nothing but raise errors."""
    if not guards:
        return sql
    if sql.startswith("CASE\n") and sql.endswith("\nEND"):
        return case_of(guards).removesuffix("END") + sql.removeprefix("CASE\n")
    return case_of([*guards, f"ELSE {sql}"])


def when(test: str, result: str) -> str:
    """An arm of a CASE. A long one takes two lines, unless its result is a mere constant."""
    is_long = len(result) > 20 and len(test + result.partition("\n")[0]) > LINE
    then = "\n" + indent(f"THEN {result}") if is_long else f" THEN {result}"
    return f"WHEN {test}{then}"


def case(arms: Sequence[Arm], otherwise: str | None, subject: str = "") -> str:
    lines = [when(test, result) for test, result in arms]
    if otherwise is not None:
        lines.append(f"ELSE {otherwise}")
    return case_of(lines, subject)


def case_of(lines: Sequence[str], subject: str = "") -> str:
    return f"CASE {subject}".rstrip() + "\n" + indent("\n".join(lines)) + "\nEND"


def greatest(dialect: Dialect, items: Sequence[str]) -> str:
    while len(items) > 1:
        runs = [items[at : at + MAX_ARGUMENTS] for at in range(0, len(items), MAX_ARGUMENTS)]
        items = [f"{dialect.greatest}({listed(run)})" if run[1:] else run[0] for run in runs]
    return items[0]


def total(dialect: Dialect, terms: Sequence[str]) -> str:
    """The sum in the model's own order, ready to be an operand. Zeros keep their place unsaid."""
    zero, group = double(dialect, 0.0), Plan.group

    def add(run: Sequence[str]) -> str:
        run = [term for term in run if term != zero] or [zero]
        return bracketed("\n+ ".join(run)) if run[1:] else run[0]

    if len(terms) > group * dialect.terms:
        raise UnsupportedError(
            f"A sum of {len(terms):,} trees is past the limit of {group * dialect.terms:,} in "
            f"{dialect.title}. Fit fewer trees."
        )
    return add([add(terms[start : start + group]) for start in range(0, len(terms), group)])
