"""Probe rows for a file that may have been edited: its own names and literals, as cells.

The model's probes try the model's tests. An edit may test anything, but must spell it out.
"""

import datetime
import math
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from treegen.model.model import Model
from treegen.roundtrip.batches import Batch, of_cells
from treegen.schema import Feature

MOST_CELLS = 600_000
MOST_ROWS = 20_000
COMBINED_ROWS = 6_000
MOST_PASSAGES = 100
MOST_NEW_COLUMNS = 30
# Where not every value can be tried from every row, one that a fresh export lacks goes first.
NEW_LITERAL, NEW_WORD, USUAL = 100.0, 5.0, 1.0

_QUOTED = re.compile(r"""(?='((?:[^'\n]|''){1,200})'|"([^"\n]{1,200})"|`([^`\n]{1,200})`)""")
_WORD = re.compile(r"[^\W\d][\w./&'+-]*")
_NUMBER = re.compile(r"(?<![\w.])-?\d[\d_]*\.?\d*(?:[eE][+-]?\d+)?")
# 2024-01-31, date(2024, 1, 31), 2024_01_31 or 20240131
_DATE = re.compile(
    r"(\d{4})(?:[-_]|, ?|(?<!\d{5})(?=\d{4}\b))(\d\d?)(?:[-_]|, ?|(?=\d\d\b))(\d\d?)"
)

Weights = dict[Any, float]


class _Literals(NamedTuple):
    texts: Weights
    numbers: Weights
    dates: Weights


def edit_probes(model: Model, text: str, fresh: str, probes: Batch, new_columns: bool) -> Batch:
    """Variations on `probes`, which have every column. `fresh` is an unedited export.

    With `new_columns`, names that no table has become columns too.
    """
    literals, bases = _literals(text, fresh), dict(probes.cells)
    if new_columns:
        names = [name for name, weight in literals.texts.items() if weight == NEW_LITERAL]
        for name in [name for name in names if name not in bases][:MOST_NEW_COLUMNS]:
            bases[name] = pl.repeat("1", len(probes), dtype=pl.String, eager=True)
    if not bases:
        return probes
    room = min(MOST_ROWS, MOST_CELLS // max(len(bases), len(model.trees)))
    changer = _Changer(model, bases, len(probes))
    changer.try_each(text, literals, room)
    # Tests joined by AND need several cells changed at once, and stand close together.
    passages = [own for own in _new_passages(text, fresh) if len(changer.named_in(own)) > 1]
    passages = passages[:: len(passages) // MOST_PASSAGES + 1]
    for passage in passages:
        changer.combine(passage, min(room, COMBINED_ROWS) // len(passages))
    return of_cells(model, changer.cells())


class _Changer:
    """Gathers rows, each a base row with some of its cells changed."""

    def __init__(self, model: Model, bases: dict[str, pl.Series], size: int) -> None:
        self._bases, self._size = bases, size
        self._features = {feature.name: feature for feature in model.features}
        self._random = np.random.default_rng(0)
        self._rows = [0]
        self._changes: dict[str, dict[int, Any]] = {name: {} for name in bases}

    def named_in(self, text: str) -> list[str]:
        folded = text.casefold()
        return [name for name in self._bases if name.casefold() in folded]

    def try_each(self, text: str, literals: _Literals, room: int) -> None:
        """Each value in each column, from every base row or as many as there is room for."""
        changes = [
            (weight, name, value)
            for name in self.named_in(text)
            for value, weight in self._options(name, literals).items()
        ]
        changes = sorted(changes, key=lambda change: -change[0])[:room]
        total = sum(weight for weight, _, _ in changes)
        for weight, name, value in changes:
            count = min(max(int(room * weight / total), 1), self._size)
            for base in self._random.choice(self._size, count, replace=False).tolist():
                self._changes[name][len(self._rows)] = value
                self._rows.append(base)

    def combine(self, passage: str, count: int) -> None:
        """Rows in which the columns of a passage take its literals at random."""
        literals, start = _literals(passage, ""), len(self._rows)
        self._rows += self._random.integers(self._size, size=count).tolist()
        for name in self.named_in(passage):
            options = self._options(name, literals)
            values, chances = list(options), np.array(list(options.values()))
            drawn = self._random.choice(len(values), count, p=chances / chances.sum())
            self._changes[name] |= {start + row: values[at] for row, at in enumerate(drawn)}

    def cells(self) -> dict[str, pl.Series]:
        cells = {}
        for name, column in self._bases.items():
            changes, places = self._changes[name], np.array(self._rows)
            places[list(changes)] = len(column) + np.arange(len(changes))
            new = pl.Series(list(changes.values()), dtype=column.dtype)
            cells[name] = pl.concat([column, new]).gather(places)
        return cells

    def _options(self, name: str, literals: _Literals) -> Weights:
        return _options(self._bases[name].dtype, self._features.get(name), literals)


def _new_passages(text: str, fresh: str) -> list[str]:
    """Each line that a fresh export lacks: alone, and with the new lines that follow it."""
    usual = {line.strip() for line in fresh.splitlines()}
    lines = [line.strip()[:1000] for line in text.splitlines() if line.strip() not in usual]
    return lines + ["\n".join(lines[at : at + 3]) for at in range(len(lines) - 1)]


def with_every_column(model: Model, probes: Batch, real: Batch | None) -> Batch:
    """The model's probes, with usual values in the columns that it does not test."""
    others = {
        feature.name: pl.Series([*_usual_values(feature), None], dtype=_dtype(feature))
        for feature in model.features
        if feature.name not in probes.cells
    }
    cells, random = dict(probes.cells), np.random.default_rng(0)
    for name, column in ((real.cells if real else {}) | others).items():
        drawn = column.gather(random.integers(len(column), size=len(probes)))
        cells.setdefault(name, drawn.cast(pl.String) if probes.is_text else drawn)
    return replace(probes, cells=cells)


def _dtype(feature: Feature) -> Any:
    others = {"boolean": pl.Boolean, "date": pl.Date}
    return pl.String if feature.holds_text else others.get(feature.kind, pl.Float64)


def _usual_values(feature: Feature) -> list[Any]:
    if feature.kind == "boolean":
        return [False, True]
    if feature.kind == "category":
        return list(feature.categories if feature.holds_text else map(float, feature.categories))
    deciles = feature.summary.deciles if feature.summary else ()
    return list(map(feature.decode, deciles or (0.0,)))


def _options(dtype: Any, feature: Feature | None, literals: _Literals) -> Weights:
    """The values to try in a column, each with its claim on the rows."""
    options: Weights = {None: USUAL}
    if feature is not None:
        options |= dict.fromkeys(_usual_values(feature)[:200], USUAL)
    if dtype == pl.String:
        options |= literals.texts
    if dtype == pl.Date:
        options |= literals.dates
    elif dtype == pl.Float64:
        options |= literals.numbers
    elif dtype == pl.Int64:
        options |= {int(x): weight for x, weight in literals.numbers.items() if abs(x) < 2**53}
    elif dtype == pl.String:  # a file's cells are text, whatever they spell
        new = {x: w for x, w in (literals.numbers | literals.dates).items() if w > USUAL}
        options |= {str(x).removesuffix(".0"): weight for x, weight in new.items()}
    return options


def _literals(text: str, fresh: str) -> _Literals:
    def weighed(pattern: re.Pattern[str], if_new: float) -> Weights:
        usual = set(pattern.findall(fresh))
        return {found: USUAL if found in usual else if_new for found in pattern.findall(text)}

    literals = _Literals(weighed(_WORD, NEW_WORD), {}, {})
    for (single, double, ticked), weight in weighed(_QUOTED, NEW_LITERAL).items():
        word = single.replace("''", "'") or double or ticked
        if word.isprintable():  # what lies between two literals is caught too, and does no harm
            plain = word == word.strip() and "=" not in word
            literals.texts[word] = max(weight if plain else USUAL, literals.texts.get(word, 0))
    for digits, weight in weighed(_NUMBER, NEW_LITERAL).items():
        if math.isfinite(number := float(digits.replace("_", ""))):
            near = (math.nextafter(number, -math.inf), math.nextafter(number, math.inf))
            for value in (number, *near, number - 1, number + 1, -number):
                literals.numbers[value] = max(weight, literals.numbers.get(value, 0))
    for parts, weight in weighed(_DATE, NEW_LITERAL).items():
        with suppress(ValueError, OverflowError):
            day = datetime.date(*map(int, parts))
            literals.dates.update({day + datetime.timedelta(n): weight for n in (-1, 0, 1)})
    return literals
