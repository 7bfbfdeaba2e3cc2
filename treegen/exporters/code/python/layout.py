"""Lines laid out as Python's formatters would leave them."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import filterfalse
from typing import NamedTuple

WIDTH = 88


class Group(NamedTuple):
    """Items between brackets. A tuple's `head` ends in a bracket that follows no name."""

    head: str
    items: "Sequence[str | Group]"
    tail: str
    is_tuple: bool = False


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = (c for c in text if unicodedata.category(c) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)


def fits(line: str) -> bool:
    return (len(line) if line.isascii() else width(line)) <= WIDTH


def wider_than(limit: int, text: str) -> list[str]:
    """The lines of a text that are."""
    lines = text.split("\n")
    if max(map(len, lines)) <= limit:  # the usual case, where only wide characters could matter
        lines = list(filterfalse(str.isascii, lines))
    return [line for line in lines if width(line) > limit]


def flat(code: str | Group) -> str:
    if isinstance(code, str):
        return code
    items = ", ".join([item if isinstance(item, str) else flat(item) for item in code.items])
    comma = "," if code.is_tuple and len(code.items) == 1 else ""
    return f"{code.head}{items}{comma}{code.tail}"


def laid_out(code: str | Group, indent: str = "", end: str = "") -> str:
    """On one line if it fits. Otherwise each item has a line, which its comma makes final."""
    if isinstance(code, str):
        return indent + code + end
    line = indent + flat(code) + end
    if not code.items or fits(line):
        return line
    items = [laid_out(item, indent + "    ", ",") for item in code.items]
    return "\n".join([indent + code.head, *items, indent + code.tail + end])


def bracketed(head: str, items: Sequence[str | Group], tail: str) -> str:
    """A statement, indented as its `head` is."""
    start = head.lstrip()
    group = Group(start, items, tail, is_tuple=start.endswith(" ("))
    return laid_out(group, head.removesuffix(start))


def set_in_parts(name: str, members: Iterable[str]) -> str:
    """A set of short members in a few full lines, where one statement would take a line each."""
    lines: list[str] = []
    for member in members:
        if lines and fits(f"{lines[-1]}, {member}}}"):
            lines[-1] += f", {member}"
        else:
            lines.append(f"{name} {'|=' if lines else '='} {{{member}")
    return "\n".join(line + "}" for line in lines)


def fenced(statements: list[str]) -> str:
    """A function's body. One that is too deep to fit is kept from being broken into shreds."""
    text = "\n".join(statements)
    if all(line.lstrip().startswith("#") for line in wider_than(WIDTH, text)):
        return text
    return f"    # fmt: off\n{text}\n    # fmt: on"
