"""Exported SQL read back from its text, in any form, so that it can be run over other rows."""

import re
from dataclasses import dataclass

from treegen.database.sessions import QueryError, unterminated
from treegen.exporters.fingerprints import FOR_DBT
from treegen.exporters.sql.comments import renames_in
from treegen.exporters.sql.dialects import DIALECTS, Dialect

RESULT = "_tg__result"  # the column that an expression's value is given

_PART = r'(?:"(?:[^"]|"")*"|`(?:[^`\\]|``|\\.)*`|`[^`]*`|\[(?:[^\]]|\]\])*\]|\w+)'
_TABLE = rf"{_PART}(?:\.{_PART})*"
_GAP = r"(?:\s|--[^\n]*\n|/\*(?s:.*?)\*/)++"
_SOURCE = rf"(?i:FROM){_GAP}({_TABLE}|\(SELECT \* FROM relation\)){_GAP}(?i:AS{_GAP})?t\b"
_DBT_SOURCE = re.compile(r"^ *FROM\s+(?:\(SELECT \* FROM )?\{\{", re.MULTILINE | re.IGNORECASE)
# What may stand before the statement: comments, and dbt's config() above a plain select.
_COMMENTS = re.compile(rf"(?:[\s\ufeff]|--[^\n]*|/\*.*?\*/|{FOR_DBT})*", re.DOTALL)
_VIEW = re.compile(rf"CREATE\s+(?:\w+\s+)*?VIEW\s+(?:\w+\s+)*?{_TABLE}\s+AS\b", re.IGNORECASE)
_MARK = re.compile(r"(?:^-- |/\* )treegen (dialect=\w+(?: \w+=\w+)*)", re.MULTILINE)
# Only the settings that an export states, as a value in the SQL could say anything.
_KEY = (
    r"(?:jit|max_query_size|max_(?:expanded_)?ast_elements"
    r"|spark\.sql\.(?:variable\.substitute|codegen\.hugeMethodLimit))"
)
_SETTING = re.compile(rf"Run first: (SET {_KEY} = \w+(?:, {_KEY} = \w+)*);")


@dataclass(frozen=True)
class Script:
    dialect: Dialect
    marks: dict[str, str]  # what its comment says: the prefix, or an expression's output
    settings: list[str]  # those for one session; a server's own are never touched
    is_expression: bool
    _around: tuple[str, str]
    renames: dict[str, str]  # the table's name for a model's column

    def over(self, source: str) -> str:
        """A SELECT that scores `source`, a table or a subquery, in place of its own."""
        return source.join(self._around)


def read_script(text: str, default: str = "sqlite") -> Script:
    """`default` is the dialect of a text that has lost the comment which names it."""
    mark = _MARK.search(text)
    marks = dict(pair.split("=") for pair in mark[1].split()) if mark else {}
    name = marks.get("dialect", default)
    if name not in DIALECTS:
        raise QueryError(f"The SQL names an unknown dialect, {name!r}. Export it again.")
    settings, renames = _SETTING.findall(text), renames_in(text)
    if "{{" in text and _DBT_SOURCE.search(text):
        text = _render_dbt(text)
    body = unterminated(_past_comments(text))
    if view := _VIEW.match(body):
        body = _past_comments(body[view.end() :])
    if not body:
        raise QueryError("The file holds no SQL. Export it again.")
    if not re.match(r"(?i:SELECT|WITH)\b", body):
        around = (f"SELECT t.*, {body}\nAS {RESULT} FROM ", " AS t")
        return Script(DIALECTS[name], marks, settings, True, around, renames)
    # A value may hold these words too, but not at the start of a line.
    source = re.search(rf"^ *{_SOURCE}", body, re.MULTILINE) or re.search(_SOURCE, body)
    if source is None:
        raise QueryError("The SQL reads from no table. Keep its `FROM table AS t`.")
    around = (body[: source.start(1)], body[source.end(1) :])
    return Script(DIALECTS[name], marks, settings, False, around, renames)


def _past_comments(text: str) -> str:
    return _COMMENTS.sub("", text, count=1)


def _render_dbt(text: str) -> str:
    from jinja2 import StrictUndefined, TemplateError
    from jinja2.sandbox import SandboxedEnvironment

    def relation(*_: object, **__: object) -> str:
        return "relation"

    try:
        template = SandboxedEnvironment(undefined=StrictUndefined).from_string(text)
        return template.render(ref=relation, source=relation, config=lambda **_: "")
    except TemplateError as error:
        raise QueryError(f"The dbt model does not render: {error}. Give dbt's output.") from None
