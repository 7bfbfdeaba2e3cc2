"""A made-up table in which one loan in twenty goes bad, and models that decide on it."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

import treegen
from tests.models import random_model
from treegen.learners.fitting import fit_table
from treegen.model.decision import Decision


@cache
def loans(rows=3000, seed=0):
    """Debt and late payments raise the risk, and income lowers it. No group is mostly bad."""
    random = np.random.default_rng(seed)
    income, debt = random.normal(50, 15, rows).round(), random.integers(0, 10, rows)
    late = random.choice(["no", "yes"], rows, p=[0.8, 0.2])
    odds = np.exp(-3.9 + 1.1 * (income < 40) + 0.9 * (debt > 6) + 1.3 * (late == "yes"))
    status = np.where(random.random(rows) < odds / (1 + odds), "bad", "good")
    return pl.DataFrame({"income": income, "debt": debt, "late": late, "status": status})


@cache
def fitted(algorithm="cart", **options):
    options |= {"n_trees": 15} if algorithm == "forest" else {}
    return fit_table(loans(), "status", options | {"algorithm": algorithm})


def declined(model, table=None):
    return model.predict(loans() if table is None else table) == "bad"


def worded_model(kind, seed, odd=True):
    """A random model with a class of interest, and awkward words for all its columns but one."""
    model = random_model(kind, seed, odd=odd, n_trees=3, depth=3)
    model = replace(model, decision=Decision(positive=seed % len(model.classes)))
    texts = ('It\'s "too" low, \\ {{ x }}', "=1+1 -- /*", "晴 ${x} %s", "two\nlines")
    wording = {
        feature.name: (f"0{place}" if place % 3 else None, texts[place % len(texts)])
        for place, feature in enumerate(model.features)
    }
    return treegen.decide(model, reason_text=wording)
