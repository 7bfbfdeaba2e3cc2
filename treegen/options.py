"""Options declared once, as dataclass fields, for both Python keywords and the command line."""

from collections.abc import Mapping
from dataclasses import field, fields
from typing import Any

from treegen.errors import OptionError, suggest


def option(default: Any, help: str, **rules: Any) -> Any:
    """A field with its help text.

    `choices`, `least` and `most` are enforced by `check`. On the command line, `parse` turns the
    option's text into its value (a list of texts if `repeat`), and `metavar` names that text.
    """
    return field(default=default, metadata={"help": help, **rules})


def check(options: Any) -> None:
    """Refuse a value outside the rules of its `option`."""
    from numbers import Integral, Real

    for part in fields(options):
        value, rules = getattr(options, part.name), part.metadata
        if value is None and part.default is None:
            continue
        if "choices" in rules and value not in rules["choices"]:
            raise OptionError(f"Unknown {part.name} {value!r}. {suggest(value, rules['choices'])}")
        if "least" in rules:
            least, most = rules["least"], rules.get("most", float("inf"))
            whole = isinstance(least, int)
            if not isinstance(value, Integral if whole else Real) or not least <= value <= most:
                span = f"from {least} to {most}" if "most" in rules else f"of {least} or more"
                kind = "a whole number" if whole else "a number"
                raise OptionError(f"{part.name} is {value!r}. Give {kind} {span}.")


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
