"""What `evaluate` found, side by side, as JSON, and against the least scores that CI accepts."""

import math
from collections.abc import Mapping
from typing import Any

from treegen.base.errors import OptionError
from treegen.base.wording import columns
from treegen.measures.quality import SCORES, Quality
from treegen.words.figure_text import NO_FIGURE


class Comparison(dict[str, Quality]):
    """The quality of each algorithm, or of each saved model, on the same rows."""

    subject = "Algorithm"

    @property
    def first(self) -> Quality:
        return next(iter(self.values()))

    def __repr__(self) -> str:
        summaries = {name: quality.summary() for name, quality in self.items()}
        fullest = max(summaries.values(), key=len)
        titles = list(fullest)
        rows = [[name, *(own.get(t, NO_FIGURE) for t in titles)] for name, own in summaries.items()]
        remarks = [self.first.baseline_sentence]
        for finding in dict.fromkeys(f for quality in self.values() for f in quality.findings):
            names = [name for name, quality in self.items() if finding in quality.findings]
            remarks.append(f"Warning ({', '.join(names)}): {finding}")
        parts = [self.first.heading, columns([[self.subject, *titles], *rows]), "\n".join(remarks)]
        parts += [f"{name}: {quality.by}" for name, quality in self.items() if quality.by]
        return "\n\n".join(parts)


def as_json(result: Quality | Comparison) -> dict[str, Any]:
    """Plain values, with None for a figure that is undefined or unbounded."""
    if isinstance(result, Comparison):
        return {name: as_json(quality) for name, quality in result.items()}
    names = ["rows", "method", "weighted", *result.scores, "baseline", "leaves", "fold_scores"]
    if result.classes:
        names += ["classes", "positive", "precision", "recall", "f1"]
    document = {name: getattr(result, name) for name in [*names, "gains", "notes", "findings"]}
    if result.classes:
        document["confusion"] = result.confusion.tolist()
    if by := result.by:
        document["by"] = {"column": by.column, "reference": by.reference, "groups": by.groups}
    return {name: _plain(part) for name, part in document.items()}


def _plain(part: Any) -> Any:
    if hasattr(part, "_asdict"):
        part = part._asdict()
    if isinstance(part, dict):
        return {key: _plain(value) for key, value in part.items()}
    if isinstance(part, list | tuple):
        return [_plain(value) for value in part]
    return None if isinstance(part, float) and not math.isfinite(part) else part


def shortfalls(result: Quality | Comparison, floors: Mapping[str, float]) -> list[str]:
    """A sentence for each score under its floor. The name "" is accuracy, or R² for amounts."""
    if isinstance(result, Comparison):
        return [f"{name}: {s}" for name, own in result.items() for s in shortfalls(own, floors)]
    found = []
    for name, floor in floors.items():
        name = name or ("accuracy" if result.classes else "r2")
        if name not in result.scores:
            raise OptionError(f"This model has no {name} for --fail-under. Name another score.")
        if not result.scores[name] >= floor:  # an undefined score fails too
            found.append(f"{SCORES[name].title} is {result.scores[name]:.6g}, under {floor:g}.")
    return found
