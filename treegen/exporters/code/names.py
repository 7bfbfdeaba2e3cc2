"""Columns' names as identifiers."""

import re
import unicodedata
from collections.abc import Iterable

from treegen.exporters.code.language import Language

LONGEST = 32


def identifiers(names: Iterable[str], language: Language) -> list[str]:
    """One for each name, and no two alike: `Bill length (mm)` becomes `bill_length_mm`."""
    taken: dict[str, None] = {}
    for name in names:
        stem = candidate = _identifier(name, language)
        count = 1
        while candidate in taken:
            count += 1
            candidate = f"{stem}_{count}"
        taken[candidate] = None
    return list(taken)


def _identifier(name: str, language: Language) -> str:
    folded = unicodedata.normalize("NFKC", name).lower()
    kept = "".join(c if c.isascii() or _is_letter(c, language) else "_" for c in folded)
    word = re.sub(r"[\W_]+", "_", kept).strip("_")[:LONGEST]
    if not word[:1].isalpha():
        return f"column_{word}".rstrip("_")
    return f"{word}_" if word in language.reserved else word


def _is_letter(character: str, language: Language) -> bool:
    # An old compiler does not know the letters that Unicode has gained since.
    is_old_letter = unicodedata.ucd_3_2_0.category(character) in ("Ll", "Lo")
    return is_old_letter and character.isidentifier() and not language.ascii_names
