"""The models that `scoring.py` times. Each case gives a fitted model and the rows to score."""

import numpy as np
from speed_tables import numeric

ROWS = 50_000


def booster(trees, leaves, classes=0, categories=0):
    import lightgbm

    x, y = numeric(2 * ROWS, classes=classes, gaps=0.05 if categories else 0.0)
    coded = list(range(1, x.shape[1], 2)) if categories else []
    codes = np.random.default_rng(1).permutation(categories)
    for column in (x[:, place] for place in coded):
        known = ~np.isnan(column)
        column[known] = codes[((np.tanh(column[known] / 1.2) + 1) / 2 * categories).astype(int)]
    settings = {"num_leaves": leaves, "num_threads": 1, "verbose": -1}
    if classes > 2:
        settings |= {"objective": "multiclass", "num_class": classes}
    elif classes:
        settings |= {"objective": "binary"}
    table = lightgbm.Dataset(x[:ROWS], y[:ROWS], categorical_feature=coded)
    return lightgbm.train(settings, table, trees // settings.get("num_class", 1)), x[ROWS:]


def forest(trees, depth, classes=0):
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    x, y = numeric(2 * ROWS, classes=classes)
    kind = RandomForestClassifier if classes else RandomForestRegressor
    source = kind(trees, max_depth=depth, max_features="sqrt", random_state=0)
    return source.fit(x[:ROWS], y[:ROWS]), x[ROWS:]


CASES = {
    "booster": ("LightGBM, 300 trees of 63 leaves", lambda: booster(300, 63)),
    "forest": ("Forest, 100 trees of depth 12", lambda: forest(100, 12)),
    "categories": (
        "LightGBM, 150 of 63, two classes, gaps, ten columns of 30 categories",
        lambda: booster(150, 63, classes=2, categories=30),
    ),
    "classes": ("LightGBM, 150 of 31, five classes", lambda: booster(150, 31, classes=5)),
    "small": ("LightGBM, 50 of 15", lambda: booster(50, 15)),
    "leafy": ("LightGBM, 40 of 255", lambda: booster(40, 255)),
    "votes": ("Forest, 30 of depth 9, three classes", lambda: forest(30, 9, classes=3)),
}
