"""Running the Python export: importing its text, and calling it on rows."""

import math
from collections.abc import Callable, Mapping
from itertools import cycle, zip_longest
from typing import Any

from treegen.roundtrip.answers import Answers
from treegen.roundtrip.runners.program import Unreadable

Module = dict[str, Any]  # its globals

_GAPS = (None, math.nan, "")  # each way to be missing gets its turn


def load(text: str) -> Module:
    """Run the text, as importing it would."""
    module: Module = {"__name__": "model"}
    try:
        exec(compile(text.encode(), "model.py", "exec", dont_inherit=True), module)
    except (Exception, SystemExit) as error:
        raise Unreadable(f"importing it raises {type(error).__name__}: {error}") from None
    if not callable(module.get("predict")):
        raise Unreadable("it has no function predict")
    return module


def run(module: Module, columns: Mapping[str, list[Any]], size: int) -> Answers:
    gaps = cycle(_GAPS)
    cells = [
        [next(gaps) if cell is None else cell for cell in column] if None in column else column
        for column in columns.values()
    ]
    names = list(columns)
    rows = [dict(zip(names, row, strict=False)) for row in zip(*cells, strict=True)] or [{}] * size

    def column(function: str) -> Any:
        return _each(module[function], rows) if function in module else None

    probabilities = reasons = None
    if (shares := column("predict_proba")) is not None:
        shares = [own if isinstance(own, dict) else {} for own in shares]
        labels = dict.fromkeys([*module.get("CLASSES", ()), *shares[0]])
        probabilities = {label: [own.get(label) for own in shares] for label in labels}
    if (ranked := column("reasons")) is not None:
        ranks = list(zip_longest(*(own if isinstance(own, list) else [own] for own in ranked)))
        reasons = ranks + [(None,) * size] * (module.get("MOST_REASONS", 0) - len(ranks))
    return Answers(column("predict"), probabilities, column("rule"), reasons, column("unseen"))


def _each(function: Callable[[Any], Any], rows: list[Any]) -> list[Any]:
    """Each row's result, or the error that it raises."""
    results: list[Any] = []
    pending = map(function, rows)
    while len(results) < len(rows):
        try:
            results.extend(pending)
        except Exception as error:
            results.append(f"{type(error).__name__}: {error}")
    return results
