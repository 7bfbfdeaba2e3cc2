"""A hash of an export's code, in which comments, layout and line ends do not count.

Released files carry these hashes, so what counts as code in a syntax must not change.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import xxhash

from treegen.exporters.formats import imported
from treegen.model.identity import HASH_DIGITS

_SINGLE, _DOUBLE = r"'[^'\\]*(?:\\.[^'\\]*)*'", r'"[^"\\]*(?:\\.[^"\\]*)*"'
_BLOCK_COMMENT = r"/\*.*?\*/"
_LITERAL = "\0"  # holds a literal's place in the code
FOR_DBT = r"\{#.*?#\}|\{\{-?\s*config\s*\(.*?\)\s*-?\}\}"
# What stands before a whole Python expression, and so before a parenthesis that a formatter adds.
_KEYWORDS = ("if", "elif", "while", "return", "for", "in", "import", "with", "except", "assert")
_BEFORE_EXPRESSION = ("=", ":", ",", "[", "{", "->", *(f" {word}" for word in _KEYWORDS))


class Syntax(NamedTuple):
    code: Callable[[Any], str]
    with_stamp: Callable[[Any, str], Any]
    # Of a binary file: some text in which its stamp stands, and its names and numbers as text.
    stamp_text: Callable[[Any], str] = str
    as_text: Callable[[Any], str] = str


def fingerprint(text: str | bytes, syntax: str) -> str:
    if isinstance(text, str) and "\r" in text:
        text = text.replace("\r\n", "\n")
    code = SYNTAXES[syntax].code(text)
    return xxhash.xxh3_128_hexdigest(code.encode(errors="replace"))[:HASH_DIGITS]


def _lexed(text: str, literals: str, comments: str) -> tuple[str, list[str]]:
    """The text without its comments and with a mark for each literal, and those literals."""
    pieces = re.split(f"({literals})|{comments}", text, flags=re.DOTALL)
    found = pieces[1::2]
    pieces[1::2] = [" " if literal is None else _LITERAL for literal in found]
    return "".join(pieces), list(filter(None, found))


def _unspaced(code: str) -> str:
    return code.encode(errors="replace").translate(None, b" \t\r\n\f").decode()


def _plain(literals: str, comments: str, text: str) -> str:
    """For a syntax in which spacing means nothing."""
    code, found = _lexed(text, literals, comments)
    return _LITERAL.join([_unspaced(code), *found])


def _sql(text: str) -> str:
    dialect = mark[1] if (mark := re.search(r"treegen dialect=(\w+)", text)) else "sqlite"
    literals = [r"'[^']*'", r'"[^"]*"', r"`[^`]*`"]
    if dialect in ("spark", "clickhouse", "bigquery", "snowflake"):
        literals[0] = _SINGLE
    literals += {"postgres": [f"E{_SINGLE}"], "tsql": [r"\[[^\]]*\]"]}.get(dialect, [])
    # MySQL runs what is inside /*! */, and takes 1--1 for a sum.
    line_comment = r"--(?=\s)[^\n]*|#[^\n]*" if dialect == "mysql" else r"--[^\n]*"
    code, found = _lexed(text, "|".join(literals), rf"{line_comment}|/\*(?!M?!).*?\*/|{FOR_DBT}")
    return _LITERAL.join([_unspaced(code).lower().rstrip(";"), *found])


def _python(text: str) -> str:
    """Formatters also change quotes, brackets and final commas. Indentation counts by its level."""
    long_strings = r'""".*?(?<!\\)"""' + r"|'''.*?(?<!\\)'''"
    code, found = _lexed(text, f"{long_strings}|{_SINGLE}|{_DOUBLE}", r"#[^\n]*|\\\n")
    lines, literals = [], list[str]()
    margins, open_brackets, taken = [0], 0, 0
    for line in code.split("\n"):
        words, count = line.lstrip(), line.count(_LITERAL)
        own, taken = found[taken : taken + count], taken + count
        is_docstring = not open_brackets and words.rstrip() in (_LITERAL, f"r{_LITERAL}")
        if not words or is_docstring:
            continue
        if not open_brackets:
            margin = len(line) - len(words)
            while margin < margins[-1]:
                margins.pop()
            if margin > margins[-1]:
                margins.append(margin)
            lines.append(f";{len(margins)};")
        lines.append(words)
        literals += own
        open_brackets += sum(map(words.count, "([{")) - sum(map(words.count, ")]}"))
    code = re.sub(r",(?=[)\]}])", "", _unspaced(_without_idle_openings(" ".join(lines))))
    code = re.sub(r"\)(?=[)\]},:=;]|in|for|$)", "", code).replace("e+", "e")
    quoted = _LITERAL.join(literals).replace("'", '"').replace('\\"', '"')
    return code + quoted


def _without_idle_openings(code: str) -> str:
    """A parenthesis stays where it makes a call, or groups what follows an operator."""
    *pieces, last = code.split("(")
    for place, piece in enumerate(pieces):
        if (before := piece.rstrip()) and not before.endswith(_BEFORE_EXPRESSION):
            pieces[place] += "("
    return "".join([*pieces, last])


def _braces(text: str) -> str:
    """C and its kin. Formatters also add and drop the comma that may end a list."""
    code, found = _lexed(text, f"{_DOUBLE}|{_SINGLE}|`[^`]*`", rf"//[^\n]*|{_BLOCK_COMMENT}")
    return _LITERAL.join([re.sub(r",(?=[)\]}])", "", _unspaced(code)), *found])


def _json(text: str) -> str:
    try:
        document = json.loads(text, parse_int=float)
        document.pop("stamp", None)
    except (ValueError, TypeError, AttributeError, RecursionError):
        return text
    return json.dumps(document, sort_keys=True)


def _dot(text: str) -> str:
    """What a picture says: its words and where its edges lead, but not its colours or fonts."""
    text = re.sub(r"\n *//[^\n]*", "", text, count=1)
    if "//" in text or "/*" in text:
        text = re.sub(rf"({_DOUBLE})|//[^\n]*|{_BLOCK_COMMENT}", r"\1", text, flags=re.DOTALL)
    words = rf" *= *({_DOUBLE}(?: \+ {_DOUBLE})*)"
    patterns = (f"label{words}", f"tooltip{words}", r'-> *"?(\w+)')
    return _LITERAL.join(_LITERAL.join(re.findall(pattern, text)) for pattern in patterns)


def _on_line(number: int, comment: str) -> Callable[[str, str], str]:
    """Put the stamp into `comment`, as this line of the text, counted from 0."""

    def with_stamp(text: str, stamp: str) -> str:
        *before, after = text.split("\n", number)
        return "\n".join([*before, comment.replace("{}", stamp), after])

    return with_stamp


def _at_end(comment: str) -> Callable[[str, str], str]:
    return lambda text, stamp: text + comment.replace("{}", stamp) + "\n"


def _stamp_sql(text: str, stamp: str) -> str:
    # A line comment would swallow whatever follows a pasted expression.
    is_statement = text.startswith("--")
    return (_on_line(0, "-- {}") if is_statement else _at_end("/* {} */"))(text, stamp)


def _deferred(path: str) -> Callable[..., Any]:
    """A function of an exporter, which is imported only for files of its format."""
    return lambda *given: imported("treegen.exporters", path)(*given)


def _binary(module: str) -> Syntax:
    return Syntax(*(_deferred(f"{module}.{function}") for function in Syntax._fields))


_NOTE = r"#[^\n]*"
_DESCRIPTION = r"\n(?:Model|Origin|Stamp):[^\n]*"

SYNTAXES = {
    "rules": Syntax(
        partial(_plain, _DOUBLE, f"{_NOTE}|{_DESCRIPTION}"), _on_line(4, "Stamp:   {}")
    ),
    "notes": Syntax(partial(_plain, _DOUBLE, _NOTE), _on_line(1, "# {}")),
    "json": Syntax(_json, _on_line(1, '  "stamp": "{}",')),
    "python": Syntax(_python, _on_line(0, "# {}")),
    "braces": Syntax(_braces, _on_line(0, "// {}")),
    "sql": Syntax(_sql, _stamp_sql),
    "dot": Syntax(_dot, _on_line(1, "    // {}")),
    "markup": Syntax(
        partial(_plain, rf"`[^`\n]*`|{_DOUBLE}", r"<!--.*?-->"), _at_end("\n<!-- {} -->")
    ),
    "pmml": Syntax(_deferred("pmml.markup.code"), _on_line(1, "<!-- {} -->")),
    "onnx": _binary("onnx.stamping"),
    "xlsx": _binary("workbook.stamping"),
    "latex": Syntax(partial(_plain, r"\\[%\\]", r"%[^\n]*"), _on_line(1, "% {}")),
}
