"""Python's spellings."""

import keyword
from collections.abc import Iterable
from datetime import date

from treegen.exporters.code.language import Language
from treegen.exporters.code.python.layout import Group, fits


def literal(value: object) -> str:
    if isinstance(value, float):
        return repr(value).replace("e+", "e")
    if isinstance(value, str):
        return _string(value)
    return repr(value).removeprefix("datetime.") if isinstance(value, date) else repr(value)


def nested(value: object, head: str = "") -> str | Group:
    """As `literal`, for tuples too. `head` stands before it."""
    if isinstance(value, tuple):
        return Group(f"{head}(", [nested(item) for item in value], ")", is_tuple=True)
    return head + literal(value)


def literals(values: Iterable[object]) -> list[str]:
    return list(map(literal, values))


def _string(text: str) -> str:
    """In double quotes, unless single ones need fewer escapes."""
    if text.isprintable() and '"' not in text:
        return '"' + text.replace("\\", "\\\\") + '"'
    if text.count('"') > text.count("'"):
        return repr(text)
    return '"' + "".join('\\"' if c == '"' else repr(c)[1:-1] for c in text) + '"'


def pattern(text: str) -> str:
    """A regular expression, without doubled backslashes where that is possible."""
    return f'r"{text}"' if text.isprintable() and '"' not in text else _string(text)


PYTHON = Language(
    literal=literal,
    reserved=frozenset([*keyword.kwlist, "date", "math", "l"]),  # linters refuse l
    ascii_names=False,
    fits=fits,
    indent="    ",
    open_if="if {}:",
    open_long_if=("if (", "):"),
    close_if=None,
    comment="# {}",
    both=" and ",
    either=" or ",
    deny="not {}",
    chains=True,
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
