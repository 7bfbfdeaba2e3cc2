"""The names that a user gives to a class or a package."""

import re
from collections.abc import Container

from treegen.base.errors import OptionError
from treegen.base.options import shown
from treegen.exporters.code.typed.language import TypedLanguage


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def check_name(option: str, name: object, language: TypedLanguage, taken: Container[str]) -> None:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name):
        cure = "Give a letter, then letters, digits or _."
    elif name in taken:
        cure = "That word is in use there, so choose another."
    else:
        return
    raise OptionError(f"{shown(name)} cannot be a {option} in {language.title}. {cure}")


def check_package(package: object, language: TypedLanguage, taken: Container[str]) -> None:
    """Names with points between them, or None."""
    if package is not None:
        for part in package.split(".") if isinstance(package, str) else [package]:
            check_name("package name", part, language, taken)
