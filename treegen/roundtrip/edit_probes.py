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
MOST_ROWS = 40_000
COMBINED_ROWS = 3_000  # with several cells changed at once, for tests joined by AND
MOST_NEW_COLUMNS = 30
# Where not every value can be tried from every row, one that a fresh export lacks goes first.
NEW_LITERAL, NEW_WORD, USUAL = 100.0, 5.0, 1.0

_QUOTED = re.compile(r"""(?='((?:[^'\n]|''){1,200})'|"([^"\n]{1,200})"|`([^`\n]{1,200})`)""")
_WORD = re.compile(r"[^\W\d][\w./&'+-]*")
_NUMBER = re.compile(r"(?<![\w.])-?\d[\d_]*\.?\d*(?:[eE][+-]?\d+)?")
_DATE = re.compile(r"(\d{4})(?:-|, ?)(\d\d?)(?:-|, ?)(\d\d?)")

Weights = dict[Any, float]


class _Literals(NamedTuple):
    texts: Weights
    numbers: Weights
    dates: Weights


def edit_probes(model: Model, text: str, fresh: str, probes: Batch, new_columns: bool) -> Batch:
    """Variations on `probes`, which have every column. `fresh` is an unedited export.

    With `new_columns`, names that no table has become columns too.
    """
    random, literals = np.random.default_rng(0), _literals(text, fresh)
    folded = text.casefold()
    bases = dict(probes.cells)
    if new_columns:
        names = [name for name, weight in literals.texts.items() if weight == NEW_LITERAL]
        for name in [name for name in names if name not in bases][:MOST_NEW_COLUMNS]:
            bases[name] = pl.repeat("1", len(probes), dtype=pl.String, eager=True)
    tested = {model.features[place].name for place in model.used}
    named = [name for name in bases if name in tested or name.casefold() in folded]
    features = {feature.name: feature for feature in model.features}
    options = {name: _options(bases[name].dtype, features.get(name), literals) for name in named}

    # First each value in one cell of each row, or of as many as there is room for.
    room = min(MOST_ROWS, MOST_CELLS // max(len(bases), len(model.trees)))
    changes = [(name, at) for name in named for at in range(len(options[name]))]
    weights = np.array([weight for name in named for weight in options[name].values()])
    repeats = np.clip(room * weights / max(weights.sum(), 1), 1, len(probes)).astype(int)
    kept = np.argsort(-weights, kind="stable")[:room]
    picks = np.repeat(kept, repeats[kept])
    starts = [random.choice(len(probes), count, replace=False) for count in repeats[kept]]
    rows = np.concatenate([*starts, random.integers(len(probes), size=min(room, COMBINED_ROWS))])

    cells = {name: column.gather(rows) for name, column in bases.items()}
    owners = np.array([name for name, _ in changes], object)[picks]
    places = np.array([at for _, at in changes], np.intp)[picks]
    for name in named:
        chances = np.array(list(options[name].values()))
        combined = len(picks) + np.flatnonzero(random.random(len(rows) - len(picks)) < 0.5)
        drawn = random.choice(len(chances), len(combined), p=chances / chances.sum())
        values = pl.Series(list(options[name]), dtype=cells[name].dtype)
        changed = np.concatenate([np.flatnonzero(owners == name), combined])
        new = values.gather(np.concatenate([places[owners == name], drawn]))
        order = np.arange(len(rows))
        order[changed] = len(rows) + np.arange(len(changed))
        cells[name] = cells[name].append(new).gather(order)
    return of_cells(model, cells) if cells else probes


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
