"""Options declared once, as dataclass fields, for both Python keywords and the command line."""

import sys
from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any

from treegen.base.errors import OptionError, suggest


def option(default: Any, help: str, **rules: Any) -> Any:
    """A field with its help text.

    `choices`, `least` and `most` are enforced by `check`. On the command line, `parse` turns the
    option's text into its value (a list of texts if `repeat`), and `metavar` names that text.
    """
    return field(default=default, metadata={"help": help, **rules})


def check(options: Any) -> None:
    """Refuse a value outside the rules of its `option`, and hold each as a plain Python value."""
    for part in fields(options):
        name, value, rules = part.name, plain(getattr(options, part.name)), part.metadata
        if value is None and part.default is None:
            continue
        if "choices" in rules and not (isinstance(value, str) and value in rules["choices"]):
            raise OptionError(f"Unknown {name} {shown(value)}. {suggest(value, rules['choices'])}")
        if isinstance(part.default, bool) and not isinstance(value, bool):
            raise OptionError(f"{name} is {shown(value)}. Give True or False.")
        if "least" in rules:
            value = _in_range(name, value, rules)
        object.__setattr__(options, name, value)


def _in_range(name: str, value: Any, rules: Mapping[str, Any]) -> int | float:
    """The value as a number of the type of `least`."""
    least, most = rules["least"], rules.get("most", sys.float_info.max)
    if type(value) not in (int, type(least)) or not least <= value <= most:
        span = f"from {least} to {most}" if "most" in rules else f"of {least} or more"
        kind = "a whole number" if isinstance(least, int) else "a number"
        raise OptionError(f"{name} is {shown(value)}. Give {kind} {span}.")
    return type(least)(value)


def plain(value: Any) -> Any:
    """A NumPy scalar as Python's own, which cannot overflow and can be saved."""
    return value.item() if getattr(value, "shape", None) == () else value


def shown(value: Any) -> str:
    """A value for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 and "\n" not in text else f"of type {type(value).__name__}"


def names_in(*groups: type) -> set[str]:
    return {part.name for group in groups for part in fields(group)}


def share_out(keywords: Mapping[str, Any], *groups: type) -> list[Any]:
    """One instance of each options class, made from the keywords that it declares."""
    names = [[part.name for part in fields(group)] for group in groups]
    known = [name for declared in names for name in declared]
    for keyword in keywords:
        if keyword not in known:
            raise OptionError(f"Unknown option {keyword!r}. {suggest(keyword, known)}")
    return [
        group(**{name: keywords[name] for name in declared if name in keywords})
        for group, declared in zip(groups, names, strict=True)
    ]
