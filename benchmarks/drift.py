"""How often the report's drift check flags a planted change, and how often it flags none.

    python benchmarks/drift.py

Each table is shuffled and split afresh for each of several models. A draw is 1,000 rows that the
model did not learn from, with one change in one of the columns that it tests, picked at random.
"""

from collections import Counter

import numpy as np
from raw_tables import TABLES

import treegen
from treegen.audit.reporting.drift import DriftSection
from treegen.exporters.text.rule_table import RuleTable
from treegen.measures.fresh_rows import read_fresh

NAMES = ("lending_club", "hotel_rates", "mlc_churn", "nassCDS", "Wage", "diamonds")
MODELS = (("cart", 500), ("forest", 1000), ("cart", 2000), ("forest", 2000))  # and training rows
DRAWS, ROWS = 25, 1000  # for each model
UNITS = (2.54, 1 / 2.54, 2.2046, 1 / 1.609, 12, 100, 0.001)


def shifted(column, rng):
    return column + rng.choice([-0.5, 0.5]) * column.std()


def in_another_unit(column, rng):
    return column * rng.choice(UNITS)


def renamed(column, rng):
    """The category of a random row gets a new name."""
    return column.astype(object).mask(column == rng.choice(column.dropna()), "a new name")


def drift(model, rows):
    fresh = read_fresh(model, rows, {})
    return DriftSection(model, fresh, None, None if model.ensemble else RuleTable(model, None))


def trial(table):
    frame, answers = table.load()
    frame = frame.drop(columns="caseid", errors="ignore")  # an id has no category to rename
    rng, flagged, tried = np.random.default_rng(0), Counter(), Counter()
    for algorithm, size in MODELS:
        train, rest = np.split(rng.permutation(len(frame)), [size])
        options = {"n_trees": 10} if algorithm == "forest" else {"prune": "none", "max_depth": 5}
        model = treegen.fit(
            frame.iloc[train], answers[train], algorithm, task=table.task, **options
        )
        used = [model.features[place] for place in model.used]
        numbers = [feature.name for feature in used if feature.kind == "number"]
        texts = [feature.name for feature in used if feature.holds_text]
        changes = {shifted: numbers, in_another_unit: numbers, renamed: texts}
        for _ in range(DRAWS):
            rows = frame.iloc[rng.choice(rest, ROWS, replace=False)]
            tried["unchanged"] += 1
            flagged["unchanged"] += drift(model, rows).tile.tone in ("warn", "bad")
            for change, names in changes.items():
                if not names:
                    continue
                name = str(rng.choice(names))
                found = drift(model, rows.assign(**{name: change(rows[name], rng)}))
                tried[change.__name__] += 1
                flagged[change.__name__] += any(c.feature.name == name for c in found.flagged)
    return flagged, tried


if __name__ == "__main__":
    for table in (table for table in TABLES if table.name in NAMES):
        flagged, tried = trial(table)
        print(f"{table.name:14}", *(f"{k} {flagged[k]}/{n} " for k, n in tried.items()), flush=True)
