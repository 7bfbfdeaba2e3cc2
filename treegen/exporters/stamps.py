"""The line that says which model an export came from, and what its code was."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from treegen.exporters.fingerprints import SYNTAXES, fingerprint
from treegen.exporters.formats import FORMATS
from treegen.model.identity import model_hash
from treegen.model.model import Model
from treegen.version import __version__

# The options that decide which outputs a file has, with their usual values.
_PROMISES = {"outputs": None, "probability_of": None, "reasons": 0, "script": True}
_STAMP = re.compile(r"treegen (\d[\w.+]*) (format=\w+(?: \w+=[\w.,%~-]+)+)")


class Stamp(NamedTuple):
    version: str
    format: str
    model: str
    code: str
    promises: dict[str, str]


def stamped(text: Any, model: Model, to: str, options: Mapping[str, Any]) -> Any:
    if (syntax := FORMATS[to].syntax) is None:
        return text
    fields = {"format": to, "model": model_hash(model), "code": fingerprint(text, syntax)}
    for name, usual in _PROMISES.items():
        given = options.get(name, usual)
        if given != usual and (spelt := _spelt(given)):
            fields[name] = spelt
    words = " ".join(f"{name}={value}" for name, value in fields.items())
    return SYNTAXES[syntax].with_stamp(text, f"treegen {__version__} {words}")


def _spelt(given: Any) -> str:
    text = ",".join(given) if isinstance(given, list | tuple) else str(given)
    return quote(text, safe=",").replace("-", "%2D")  # two hyphens may not stand in some comments


def read_stamp(text: str) -> Stamp | None:
    """None for a file from treegen 0.1.0, or one that has lost the line."""
    for found in _STAMP.finditer(text):
        pairs = (pair.split("=") for pair in found[2].split())
        fields = {name: unquote(value) for name, value in pairs}
        if {"model", "code"} <= fields.keys():
            own = fields.pop("format"), fields.pop("model"), fields.pop("code")
            return Stamp(found[1], *own, promises=fields)
    return None
