"""Compact trees against greedy trees and ConTree, on raw public tables.

    python benchmarks/compact.py [--rows 7500] [--cache FOLDER]

Scores are means over three folds, so 7,500 rows train on 5,000. Times are CPU seconds for one fit
from a frame. `--cache` keeps ConTree's scores, which take the longest, for another run.
"""

import argparse
import json
import logging
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from raw_tables import TABLES
from sklearn.metrics import r2_score, roc_auc_score

import treegen

CONTREE_SECONDS = 2
OURS = {
    "compact": {"algorithm": "compact", "max_leaves": 16},
    "greedy": {"max_leaves": 16, "prune": "none"},
    "pruned": {"max_leaves": 16},
    "forest": {"algorithm": "forest", "voting": "average", "min_samples_leaf": 3},
    "depth 3": {"algorithm": "compact", "max_depth": 3},
}
COMPARED = [
    ("compact", "greedy"),
    ("compact", "pruned"),
    ("forest", "greedy"),  # about the most that any model gains
    ("depth 3", "ConTree"),
]


def ours(options, task, train, answers, test, truth):
    started = time.process_time()
    model = treegen.fit(train, answers, task=task, **options)
    scores = {"seconds": time.process_time() - started}
    if task == "regression":
        return scores | {"R²": 100 * r2_score(truth, model.predict(test))}
    by_class = zip(model.classes, model.predict_proba(test).T, strict=True)
    auc = np.mean([roc_auc_score(truth == label, shares) for label, shares in by_class])
    return scores | {"accuracy": 100 * np.mean(model.predict(test) == truth), "AUC": 100 * auc}


def contree(train, answers, test, truth):
    """It takes only numbers: a column for each category of ten rows or more, and gaps filled."""
    from pycontree import ConTree

    table = pd.get_dummies(train, dtype=float).astype(float)
    table = table.loc[:, table.columns.isin(train.columns) | (table.sum() >= 10)]
    fresh = pd.get_dummies(test, dtype=float).reindex(columns=table.columns, fill_value=0)
    table, fresh = (own.astype(float).fillna(table.median()).fillna(0) for own in (table, fresh))
    labels, codes = np.unique(answers, return_inverse=True)
    tree = ConTree(max_depth=3, time_limit=CONTREE_SECONDS)
    tree.fit(table.to_numpy(), codes)
    return {"accuracy": 100 * np.mean(labels[tree.predict(fresh.to_numpy())] == truth)}


def over_folds(trial, table, rows, kept=None):
    if kept and kept.exists():
        return json.loads(kept.read_text())
    scores = pd.DataFrame([trial(*fold) for fold in table.folds(rows)]).mean().to_dict()
    if kept:
        kept.write_text(json.dumps(scores))
    return scores


def gain(scores, first, second):
    gains = (scores[first] - scores[second]).dropna()
    wins = f"ahead on {(gains > 0).sum()} and behind on {(gains < 0).sum()} of {len(gains)}"
    return f"{first} less {second}: {gains.mean():+.2f} ± {gains.sem():.2f}, {wins}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=7_500)
    parser.add_argument("--cache", type=Path)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    logging.getLogger("treegen").setLevel(logging.ERROR)
    treegen.fit(*TABLES[0].load(), "forest")  # loads the kernels
    results = {}
    for table in TABLES:
        for name, options in OURS.items():
            trial = partial(ours, options, table.task)
            results[table.name, name] = over_folds(trial, table, given.rows)
        if table.task == "classification":
            kept = given.cache and given.cache / f"contree-{table.name}-{given.rows}.json"
            results[table.name, "ConTree"] = over_folds(contree, table, given.rows, kept)
    frame = pd.DataFrame(results).T
    for measure in ("accuracy", "AUC", "R²", "seconds"):
        scores = frame[measure].dropna().unstack()
        print(f"\n{measure}\n{scores.round(2).to_string()}")
        print("mean", scores.mean().round(2).to_dict())
        for pair in COMPARED:
            if pair[1] in scores and measure != "seconds":
                print(gain(scores, *pair))


if __name__ == "__main__":
    main()
