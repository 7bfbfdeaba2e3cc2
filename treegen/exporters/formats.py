"""The formats, which `export`, `verify`, `build` and the help all read. It is cheap to import."""

import re
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any, NamedTuple

from treegen.base.errors import OptionError, suggest


class Format(NamedTuple):
    suffix: str  # of formats that share one, the first is the usual
    writer: str  # its function, within `treegen.exporters`
    runner: str | None = None  # its class, within `treegen.roundtrip.runners`
    syntax: str | None = None  # in `fingerprints.SYNTAXES`; None if it has no room for a stamp
    stem: str | None = None  # of its file's name, if `build` can write it
    binary: bool = False

    @property
    def file(self) -> str | None:
        return self.stem and self.stem + self.suffix


FORMATS = {
    "rules": Format(".txt", "text.rules.export", "rules_text.RulesRunner", "rules", "rules"),
    "json": Format(".json", "text.rules_json.export", "rules_json.JsonRunner", "json", "rules"),
    "python": Format(".py", "code.python.export", "python_module.PythonRunner", "python", "model"),
    "sql": Format(".sql", "sql.export", "sql.SqlRunner", "sql", "model"),
    "c": Format(".c", "code.c.export", "c.CRunner", "braces", "model"),
    "javascript": Format(
        ".mjs", "code.typed.javascript.javascript", "javascript.JavaScriptRunner", "braces", "model"
    ),
    "typescript": Format(
        ".ts", "code.typed.javascript.typescript", "javascript.TypeScriptRunner", "braces", "model"
    ),
    "java": Format(".java", "code.typed.java.export", "java.JavaRunner", "braces", "Model"),
    "go": Format(".go", "code.typed.go.export", "go.GoRunner", "braces", "model"),
    "csharp": Format(".cs", "code.typed.csharp.export", "csharp.CSharpRunner", "braces", "Model"),
    "onnx": Format(".onnx", "onnx.scorer.export", "onnx_graph.OnnxRunner", "onnx", "model", True),
    "pmml": Format(".pmml", "pmml.document.export", "pmml.PmmlRunner", "pmml", "model"),
    "xlsx": Format(".xlsx", "workbook.sheets.export", "workbook.CalcRunner", "xlsx", "model", True),
    "dot": Format(".dot", "picture.dot.export", "dot_text.DotRunner", "dot", "tree"),
    "svg": Format(".svg", "picture.graphviz.svg", syntax="markup"),
    "png": Format(".png", "picture.graphviz.png", binary=True),
    "markdown": Format(
        ".md", "text.rule_table.markdown", "rule_tables.MarkdownRunner", "markup", "rules"
    ),
    "csv": Format(".csv", "text.rule_table.csv", "rule_tables.CsvRunner", stem="rules"),
    "classes": Format(".txt", "text.per_class.export", "per_class.ClassRunner", "notes", "classes"),
    "sympy": Format(".py", "text.symbolic.export", "symbolic.SympyRunner", "python", "formulas"),
    "latex": Format(".tex", "text.latex.export", "latex.LatexRunner", "latex", "model"),
}
RUNNABLE = tuple(name for name, own in FORMATS.items() if own.runner)
ALWAYS_BUILT = ("rules", "python", "sql", "dot")
_OTHER_SUFFIXES = {".gv": ".dot", ".js": ".mjs", ".mts": ".ts"}
# The start of a line that only this format has, of those that share its suffix.
_TELLING_LINES = {
    "classes": r"# The rules for |\S.* = .*\n\s*(?:if .*[^:\s]|always|never)\s*$",
    "sympy": r"(?:from|import) sympy\b",
}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise OptionError(f"Unknown format {name!r}. {suggest_format(name, FORMATS)}")
    return FORMATS[name]


def suggest_format(name: str, known: Collection[str]) -> str:
    """As `suggest`, but a suffix stands for its format: `js` is JavaScript, and not JSON."""
    meant = [own for own in formats_for(f".{name}") if own in known]
    return suggest(meant[0] if meant else name, known)


def formats_for(suffix: str) -> list[str]:
    """The formats whose files end so, the usual one first."""
    suffix = _OTHER_SUFFIXES.get(suffix.lower(), suffix.lower())
    return [name for name, own in FORMATS.items() if own.suffix == suffix]


def format_of(text: str, possible: Sequence[str]) -> str:
    """Which of the formats that share a suffix a text with no stamp is in."""
    for name in possible:
        if name in _TELLING_LINES and re.search(f"(?m)^(?:{_TELLING_LINES[name]})", text):
            return name
    return possible[0]


def imported(package: str, path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"{package}.{module}"), name)
