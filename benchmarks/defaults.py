"""The default tree on raw public tables, against three things that a careful user might do instead.

    python benchmarks/defaults.py [CACHE.json]

Scores are means over three folds: AUC for classes, and R² for amounts. The file, if named, keeps
scikit-learn's scores for the next run. docs/learning.md has the results.
"""

import json
import logging
import sys
import warnings
from pathlib import Path

import numpy as np
from raw_tables import TABLES
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder, TargetEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treegen

MANY_VALUES = 12
CLOSE = 0.02
GRID = {"max_depth": [2, 3, 4, 6, 8, 12, None], "min_samples_leaf": [1, 5, 20, 50]}


def score(task, model, frame, answers):
    if task == "regression":
        return r2_score(answers, model.predict(frame))
    shares = model.predict_proba(frame)
    return roc_auc_score(
        answers, shares[:, 1] if shares.shape[1] == 2 else shares, multi_class="ovr"
    )


def text_columns(frame, over=0):
    text = frame.select_dtypes(exclude=["number", "bool"])
    return [name for name in text if text[name].nunique() > over]


def default(task, train, answers, test):
    return treegen.fit(train, answers, task=task), test


def dropped(task, train, answers, test):
    return default(task, train.drop(columns=text_columns(train, MANY_VALUES)), answers, test)


def target_encoded(task, train, answers, test):
    if many := text_columns(train, MANY_VALUES):
        kind = "continuous" if task == "regression" else "auto"
        encoder = TargetEncoder(target_type=kind, random_state=0).set_output(transform="pandas")
        train = train.drop(columns=many).join(encoder.fit_transform(train[many], answers))
        test = test.drop(columns=many).join(encoder.transform(test[many]))
    return default(task, train, answers, test)


def tuned_sklearn(task, train, answers, test):
    """Text is one-hot encoded, and the depth and least leaf size are found by cross-validation."""
    text = text_columns(train)
    encoder = OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False)

    def numbers(frame):
        flags = encoder.transform(frame[text]) if text else np.empty((len(frame), 0))
        return np.hstack([frame.drop(columns=text).to_numpy(float), flags])

    if text:
        encoder.fit(train[text])
    tree = DecisionTreeRegressor if task == "regression" else DecisionTreeClassifier
    scoring = "r2" if task == "regression" else "roc_auc_ovr"
    search = GridSearchCV(tree(random_state=0), GRID, scoring=scoring, cv=3)
    return search.fit(numbers(train), answers), numbers(test)


def measure(table, method):
    """The mean score, and the mean number of leaves of a treegen model."""
    results = []
    for train, answers, test, truth in table.folds():
        model, test = method(table.task, train, answers, test)
        results.append((score(table.task, model, test, truth), getattr(model, "n_leaves", 0)))
    return np.mean(results, axis=0).tolist()


def main(cache=None):
    warnings.simplefilter("ignore")
    logging.getLogger("treegen").setLevel(logging.ERROR)
    kept = json.loads(cache.read_text()) if cache and cache.exists() else {}
    print("| Table | Leaves | Default | Dropped | Target-encoded | Tuned scikit-learn |")
    print("|---|--:|--:|--:|--:|--:|")
    rows = []
    for table in TABLES:
        if table.name not in kept:
            kept[table.name] = measure(table, tuned_sklearn)[0]
            if cache:
                cache.write_text(json.dumps(kept))
        own, leaves = measure(table, default)
        others = [own, own]
        if text_columns(table.load()[0], MANY_VALUES):
            others = [measure(table, method)[0] for method in (dropped, target_encoded)]
        rows.append([own, *others, kept[table.name]])
        figures = " | ".join(f"{figure:.3f}" for figure in rows[-1])
        print(f"| {table.package} {table.name} | {leaves:.0f} | {figures} |", flush=True)
    print(f"| Mean | | {' | '.join(f'{mean:.3f}' for mean in np.mean(rows, axis=0))} |")
    behind = [t.name for t, row in zip(TABLES, rows, strict=True) if max(row) - row[0] > CLOSE]
    print(f"\nBehind the best by over {CLOSE}: {', '.join(behind) or 'none'}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
