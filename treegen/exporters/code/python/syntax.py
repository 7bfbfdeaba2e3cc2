"""Python's spellings, and lines laid out so that formatters leave them alone."""

import keyword
from collections.abc import Iterable, Sequence
from datetime import date

from treegen.exporters.code.language import Language

FORMATTED = 88  # formatters break a longer line, unless told to skip it
WIDEST = 100
MOST_HANGING_LINES = 3
_SKIP = "  # fmt: skip"


def literal(value: object) -> str:
    if isinstance(value, float):
        return repr(value).replace("e+", "e")
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, tuple):
        return f"({', '.join(in_tuple(map(literal, value)))})"
    return repr(value).removeprefix("datetime.") if isinstance(value, date) else repr(value)


def literals(values: Iterable[object]) -> list[str]:
    return list(map(literal, values))


def _string(text: str) -> str:
    """In double quotes, unless single ones need fewer escapes."""
    if text.isprintable() and '"' not in text:
        return '"' + text.replace("\\", "\\\\") + '"'
    quote = "'" if text.count('"') > text.count("'") else '"'
    escaped = (f"\\{c}" if c == quote else repr(c)[1:-1] for c in text)
    return quote + "".join(escaped) + quote


def pattern(text: str) -> str:
    """A regular expression, without doubled backslashes where that is possible."""
    return f'r"{text}"' if text.isprintable() and '"' not in text else _string(text)


PYTHON = Language(
    literal=literal,
    reserved=frozenset([*keyword.kwlist, "as_rule", "date", "math", "l"]),  # linters refuse l
    ascii_names=False,
    width=FORMATTED,
    indent="    ",
    open_if="if {}:",
    open_long_if=("if (", "):"),
    close_if=None,
    give="return {}",
    remark="  # {}",
    both=" and ",
    either=" or ",
    deny="not {}",
    between="{} < {} <= {}",
    equals="{} == {}",
    differs="{} != {}",
    among="{} in {}",
    not_among="{} not in {}",
    set_of="{{{}}}",
    set_name="_SET_{}",
    is_nan="math.isnan({})",
    is_null="{} is None",
    is_not_null="{} is not None",
)


def in_tuple(items: Iterable[str]) -> list[str]:
    """The items, with the comma that a lone one needs."""
    items = list(items)
    return [f"{items[0]},"] if len(items) == 1 else items


def width(line: str) -> int:
    """At most the columns that a line takes: some scripts take two for each character."""
    return len(line) if line.isascii() else 2 * len(line) - len(line.encode("ascii", "ignore"))


def widest(lines: Sequence[str]) -> int:
    return max(map(len if all(map(str.isascii, lines)) else width, lines), default=0)


def packed(head: str, items: Sequence[str], tail: str) -> str:
    """Items between brackets, filling as many lines as they need."""
    line = head + ", ".join(items) + tail
    if width(line) <= WIDEST or not items:
        return line
    *first, last = [item.removesuffix(",") + "," for item in items]
    hanging = _filled([*first, items[-1] + tail], width(head))
    if len(hanging) <= MOST_HANGING_LINES and widest(hanging) <= WIDEST:
        return head + "\n".join(hanging).lstrip()
    margin = len(head) - len(head.lstrip())
    return "\n".join([head, *_filled([*first, last], margin + 4), " " * margin + tail])


def _filled(words: Sequence[str], margin: int) -> list[str]:
    lines: list[str] = []
    taken = WIDEST
    for word in words:
        taken += 1 + (size := width(word))
        if taken <= WIDEST:
            lines[-1] += f" {word}"
        else:
            lines.append(" " * margin + word)
            taken = margin + size
    return lines


def statement(head: str, items: Sequence[str], tail: str) -> str:
    """As `packed`, for a whole statement. A formatter would give each item a line."""
    line = head + ", ".join(items) + tail
    return line if width(line) <= FORMATTED else packed(head, items, tail + _SKIP)


def listed(head: str, values: Iterable[object], tail: str) -> str:
    """A statement that ends in a tuple or a set of values."""
    return statement(head, in_tuple(literals(values)) if tail == ")" else literals(values), tail)


def table(head: str, rows: Sequence[str], tail: str) -> str:
    """A statement with a line for each row. Rows have their own indents and commas."""
    return "\n".join([head, *rows, tail + _SKIP if widest(rows) > FORMATTED else tail])
