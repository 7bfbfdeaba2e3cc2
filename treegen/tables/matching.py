"""Matching names and categories as people type them."""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property

_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–—−", "''\"\"-----", "\u200b\ufeff")


def fold(text: str) -> str:
    """Text without the differences of case, spacing and Unicode form that a reader overlooks."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PLAIN_PUNCTUATION)
    return " ".join(text.casefold().split())


def fold_name(name: str) -> str:
    """As `fold`, and `Bill Length` also stands for `bill_length`."""
    return fold(name).replace(" ", "").replace("_", "")


class Matcher:
    """Finds a text among known ones: itself, or else the only one that folds to the same."""

    def __init__(self, known: Iterable[str], folding: Callable[[str], str] = fold) -> None:
        self._known = dict.fromkeys(known)
        self._folding = folding

    @cached_property
    def groups(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for text in self._known:
            groups.setdefault(self._folding(text), []).append(text)
        return groups

    def find(self, text: str) -> str | None:
        for spelling in (text, text.strip()):
            if spelling in self._known:
                return spelling
        alike = self.groups.get(self._folding(text), [])
        return alike[0] if len(alike) == 1 else None
