"""Accuracy and size against published results, on a folder of tables.

    python benchmarks/reference.py FOLDER

Each CSV file has its target last, and row i is in test fold i % 5. Where the folder holds them,
reference.csv gives other learners' results and j48.json gives J48's leaves. Without those, treegen
is compared with scikit-learn alone. docs/learning.md has the results.
"""

import csv
import json
import sys
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

import treegen
from treegen.tables import read_dataset

FOLDS = 5
LEAST_ROWS = 50
FOREST_SEEDS = 3


def fold_numbers(size, dealing=0):
    """Dealing 0 puts row i in fold i % 5, and the others shuffle the rows first."""
    places = np.random.default_rng(dealing).permutation(size) if dealing else np.arange(size)
    return places % FOLDS


def folds(data, dealing=0):
    fold = fold_numbers(len(data), dealing)
    return [(data.take(fold != k), data.take(fold == k)) for k in range(FOLDS)]


def read_tables(folder):
    tables = {}
    for path in sorted(set(folder.glob("*.csv")) - {folder / "reference.csv"}):
        with path.open(encoding="utf-8") as file:
            tables[path.stem] = read_dataset(path, next(csv.reader(file))[-1])
    return tables


def ours(data, algorithm, seeds=1, dealing=0):
    """Mean accuracy or RMSE, leaves and conditions."""
    results = []
    for seed in range(seeds):
        for train, test in folds(data, dealing):
            model = treegen.fit(train, None, algorithm, seed=seed)
            scored = model.score(model.encode(test))
            if model.classes:
                score = np.mean(scored.classes == test.answers)
            else:
                score = np.sqrt(np.mean((scored.outputs[:, 0] - test.answers) ** 2))
            results.append(
                (score, model.n_leaves, np.nan if model.ensemble else model.n_conditions)
            )
    return np.mean(results, axis=0)


def sklearn_forest(data):
    def one_hot(part):
        return np.column_stack(
            [
                column if f.ordered else column[:, None] == np.arange(len(f.categories))
                for f, column in zip(part.features, part.values.T, strict=True)
            ]
        )

    scores = [
        RandomForestClassifier(random_state=seed)
        .fit(one_hot(train), train.answers)
        .score(one_hot(test), test.answers)
        for seed in range(FOREST_SEEDS)
        for train, test in folds(data)
    ]
    return np.mean(scores), np.nan, np.nan


def show(title, results, percent):
    tables = list(results["treegen cart"])
    print(f"\n| {title} | Mean | Leaves or rules | Conditions | {' | '.join(tables)} |")
    print("|---" + "|--:" * (len(tables) + 3) + "|")
    for learner, by_table in results.items():
        score, size, conditions = np.mean([by_table[table] for table in tables], axis=0)
        scores = [score, *(by_table[table][0] for table in tables)]
        first, *rest = (f"{100 * s:.1f}" if percent else f"{s:.4g}" for s in scores)
        sizes = ("" if np.isnan(figure) else f"{figure:,.1f}" for figure in (size, conditions))
        print(f"| {' | '.join([learner, first, *sizes, *rest])} |")


def main(folder):
    warnings.simplefilter("ignore", treegen.TreegenWarning)
    published, leaves_file = folder / "reference.csv", folder / "j48.json"
    tables = read_tables(folder)
    if leaves_file.exists():
        print("| Table | C4.5's leaves | J48's non-empty leaves |\n|---|--:|--:|")
        for name, j48 in json.loads(leaves_file.read_text()).items():
            leaves = treegen.fit(tables[name], None, "c45").n_leaves
            print(f"| {name} | {leaves} | {j48['nonempty_leaves']} |")
    results = {"classification": defaultdict(dict), "regression": defaultdict(dict)}
    for name, data in tables.items():
        if len(data) >= LEAST_ROWS:
            own = results[data.target.task]
            for algorithm in ("cart", "c45", "rules") if data.target.classes else ("cart",):
                own[f"treegen {algorithm}"][name] = ours(data, algorithm)
            own["treegen forest"][name] = ours(data, "forest", FOREST_SEEDS)
            if data.target.classes:
                own["scikit-learn forest, run here"][name] = sklearn_forest(data)
    for row in csv.DictReader(published.read_text().splitlines()) if published.exists() else ():
        figures = [float(row[column] or "nan") for column in ("score", "size", "conditions")]
        results[row["task"]][row["learner"]][row["dataset"]] = figures
    for task, title in (("classification", "Accuracy, %"), ("regression", "RMSE")):
        if results[task]:
            show(title, results[task], task == "classification")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
