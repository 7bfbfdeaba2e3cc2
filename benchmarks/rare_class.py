"""The default tree's AUC when one class is 2%, against a depth-tuned scikit-learn tree's.

    python benchmarks/rare_class.py

The tables are made up, and AUC is measured on fresh rows. docs/learning.md has the results.
"""

import numpy as np
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import treegen

FRESH_ROWS = 30_000
TABLES_EACH = 10
CLOSE = 0.02


def made_up(kind, size, seed):
    if kind == "Clusters":
        shape = {"n_informative": 5, "weights": [0.98], "flip_y": 0.003}
        return make_classification(size, 10, **shape, random_state=seed)
    random = np.random.default_rng(seed)
    x = random.normal(size=(size, 8))
    smooth = 1 / (1 + np.exp(5 - x[:, :3] @ [1.2, 0.8, -0.6]))
    corner = np.where((x[:, 0] > 1) & (x[:, 1] > 0), 0.15, 0.009)
    return x, random.random(size) < (smooth if kind == "Smooth risk" else corner)


def compare(x, y, rows):
    """treegen's leaves, its AUC, and scikit-learn's."""
    grid = {"max_depth": [2, 3, 4, 5, 6, 8, 10]}
    tuned = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, scoring="roc_auc")
    models = treegen.fit(x[:rows], y[:rows]), tuned.fit(x[:rows], y[:rows])
    scores = (roc_auc_score(y[rows:], model.predict_proba(x[rows:])[:, 1]) for model in models)
    return models[0].n_leaves, *scores


def main():
    print(f"| Class of 2% | Rows | Leaves | AUC | scikit-learn | Behind by over {CLOSE} |")
    print("|---|--:|--:|--:|--:|--:|")
    for kind in ("Smooth risk", "One risky corner", "Clusters"):
        for rows in (5_000, 20_000):
            tables = (made_up(kind, rows + FRESH_ROWS, rows + n) for n in range(TABLES_EACH))
            leaves, own, theirs = np.transpose([compare(x, y, rows) for x, y in tables])
            means = f"{leaves.mean():.1f} | {own.mean():.3f} | {theirs.mean():.3f}"
            behind = np.count_nonzero(theirs - own > CLOSE)
            print(f"| {kind} | {rows:,} | {means} | {behind} of {TABLES_EACH} |", flush=True)


if __name__ == "__main__":
    main()
