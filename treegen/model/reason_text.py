"""The codes and sentences that stand for columns when reasons are given."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from treegen.base.errors import DataError, OptionError, suggest
from treegen.base.progress import warn
from treegen.model.model import Model
from treegen.model.parts import Wording
from treegen.tables.notes import listed, quoted

if TYPE_CHECKING:
    from treegen.tables.table import Table

HEADER = ("column", "code", "text")
_CURE = f"Give it the header {','.join(HEADER)} and a row for each column."


def with_reason_text(model: Model, given: Any) -> Model:
    """The model with the wording in a table, or in a dict of `column: (code, text)`, if given."""
    if given is None:
        return model
    wording = read_reason_text(given, [feature.name for feature in model.features])
    tested = (model.features[place].name for place in model.used)
    if lacking := [name for name in tested if name not in wording]:
        warn(
            f"The reason text leaves out {listed(map(quoted, lacking))}, which the model tests. "
            "Such a reason has no code, and the column's name as its text."
        )
    return replace(model, reason_text=wording)


def require_reasons(reason_text: Any, reasons: Any) -> None:
    if reason_text is not None and not reasons:
        raise OptionError("reason_text words the reasons, and none are asked for. Give reasons.")


def read_reason_text(given: Any, names: list[str]) -> dict[str, Wording]:
    """By column. `names` are the model's columns, which match despite case and spacing."""
    from treegen.tables.matching import Matcher, fold_name

    table, matcher = _opened(given), Matcher(names, fold_name)
    titles = _titles(table, names)
    columns = [_cells(table, title) for title in titles]
    wording: dict[str, Wording] = {}
    for row, (typed, code, text) in enumerate(zip(*columns, strict=True)):
        if not (typed or code or text):
            continue
        name, where = typed if typed in names else matcher.find(typed), table.place(titles[0], row)
        if name is None:
            raise DataError(f"{where}: the model has no column {typed!r}. {suggest(typed, names)}")
        if name in wording:
            raise DataError(f"{where}: {name!r} has a reason already. Keep one row for it.")
        if not text:
            raise DataError(f"{table.place(titles[2], row)}: {name!r} has no text. Write one.")
        if "\0" in code + text:
            raise DataError(f"{where}: the reason for {name!r} holds a NUL character. Remove it.")
        wording[name] = Wording(code or None, text)
    if not wording:
        raise DataError(f"There are no reasons in {table.source.name}. {_CURE}")
    return wording


def _opened(given: Any) -> "Table":
    from treegen.tables.options import DEFAULTS
    from treegen.tables.sources import open_source
    from treegen.tables.table import Source

    if isinstance(given, Mapping) and not {"column", "text"} <= given.keys():
        pairs = [own if isinstance(own, tuple | list) else (None, own) for own in given.values()]
        if any(len(pair) != 2 for pair in pairs):
            raise OptionError("reason_text gives each column a text, or a pair of code and text.")
        codes, texts = [code for code, _ in pairs], [text for _, text in pairs]
        given = {"column": list(given), "code": codes, "text": texts}
    source = Source(DEFAULTS, "the reason text", wanted=HEADER, textual=HEADER, as_typed=True)
    return open_source(given, source)


def _titles(table: "Table", names: list[str]) -> list[str]:
    """The table's names for HEADER, with "" if it has no codes. Other names go by position."""
    column, code, text = map(table.find, HEADER)
    rest = [title for title in table.columns if title not in (column, code, text)]
    lacks_header = column is None and bool(rest) and rest[0] in names
    if column is None and rest:
        column = rest.pop(0)
    if code is None and len(rest) > (text is None):
        code = rest.pop(0)
    if text is None and rest:
        text = rest.pop(0)
    if column is None or text is None or lacks_header:
        raise DataError(f"Cannot tell the reasons in {table.source.name}. {_CURE}")
    return [column, code or "", text]


def _cells(table: "Table", title: str) -> list[str]:
    if not title:
        return [""] * len(table)
    coded = table.column(title).coded()
    return ["" if code < 0 else str(coded.levels[code]).strip() for code in coded.codes.tolist()]
