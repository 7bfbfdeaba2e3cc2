"""The result of a query, as the answers that it gives and owes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from treegen.base.errors import OptionError
from treegen.database.sessions import QueryError
from treegen.exporters.sql.outputs import chosen_outputs, possible_outputs
from treegen.exporters.sql_options import MAX_REASONS, SqlOptions
from treegen.exporters.stamps import Stamp
from treegen.model.model import Model
from treegen.roundtrip.answers import Answers
from treegen.roundtrip.runners.sql.local import ROW, Columns
from treegen.roundtrip.runners.sql.script import RESULT, Script

# What an ensemble's select may show beside its outputs, after the prefix.
_WORKING = re.compile(r"votes(_\d+)?|raw_score|(score|contribution)_.*", re.DOTALL)


def in_order(result: Columns, count: int) -> Columns:
    """One entry per row given. A row that the SQL dropped or repeated has None throughout."""
    key = next((name for name in result if name.lower() == ROW), None)
    if key is None:
        return result
    outputs = {name: column for name, column in result.items() if name != key}
    places = np.array([-1 if place is None else place for place in result[key]], np.int64)
    if np.array_equal(places, np.arange(count)):
        return outputs
    if ((places < 0) | (places >= count)).any():
        raise QueryError("it returns rows that the table does not have")
    found = np.full(count, -1)
    found[places] = np.arange(len(places))
    found[np.bincount(places, minlength=count) != 1] = -1
    order = found.tolist()
    return {name: [c[at] if at >= 0 else None for at in order] for name, c in outputs.items()}


def answers_in(result: Columns, script: Script, model: Model, stamp: Stamp | None) -> Answers:
    prefix = script.marks.get("prefix", "")
    outputs = possible_outputs(model, script.dialect, prefix, MAX_REASONS)
    columns = {name.lower(): column for name, column in result.items()}
    if script.is_expression:
        kind, number = script.marks.get("output", "prediction"), script.marks.get("class", "1")
        names = [o.name for o in outputs if (o.kind, str(o.place + 1)) == (kind, number)]
        columns = {name.lower(): columns[RESULT] for name in names}
    lacking = [name for name in _promised(script, model, stamp) if name.lower() not in columns]
    found: dict[str, dict[int, Sequence[Any]]] = {}
    for kind, name, place in outputs:
        if name.lower() in columns:
            found.setdefault(kind, {})[place] = columns.pop(name.lower())
    # A file with no stamp may have been asked for fewer outputs, but not for one under a new name.
    has_others = any(not _WORKING.fullmatch(name, len(prefix)) for name in columns)
    # Nor could it be asked for several probabilities but not all.
    has_some_shares = 1 < len(found.get("probability", ())) < len(model.classes)
    if has_some_shares:
        lacking = [name for name in lacking if name.startswith(f"{prefix}probability_")]
    if not found or (lacking and (stamp or has_others or has_some_shares)):
        name = lacking[0] if lacking else f"{prefix}prediction"
        raise QueryError(f"it returns no column named {name}. Export it again")
    shares = {model.classes[place]: c for place, c in found.get("probability", {}).items()}
    stem = f"{prefix}probability_".lower()  # what is left with this name is for a stale class
    shares |= {name.removeprefix(stem): c for name, c in columns.items() if name.startswith(stem)}
    return Answers(
        predictions=found.get("prediction", {}).get(0),
        probabilities=shares or None,
        rules=found.get("rule", {}).get(0),
        reasons=list(found.get("reason", {}).values()) or None,
        reason_codes=list(found.get("reason_code", {}).values()) or None,
        reason_texts=list(found.get("reason_text", {}).values()) or None,
        unseen=found.get("unseen", {}).get(0),
    )


def _promised(script: Script, model: Model, stamp: Stamp | None) -> list[str]:
    """The names of the outputs that the select was written to have."""
    if script.is_expression:
        return []
    asked = stamp.promises if stamp else {}
    try:
        options = SqlOptions(
            table="t",
            outputs=asked.get("outputs"),
            probability_of=asked.get("probability_of"),
            reasons=int(asked.get("reasons", 0)),
        )
        chosen = chosen_outputs(model, script.dialect, script.marks.get("prefix", ""), options)
    except (OptionError, ValueError):
        raise QueryError("it promises outputs that this model lacks. Export it again") from None
    return [output.name for output in chosen]
