"""A made-up table of loans, in which no column is quite monotone."""

import numpy as np

GRADES = ["top", "good", "fair", "poor", "awful"]


def loans(seed=0, rows=500, target="bad"):
    random = np.random.default_rng(seed)
    income, debt = random.uniform(0, 5000, rows).round(2), random.uniform(0, 1, rows).round(3)
    grade, home = random.integers(5, size=rows), random.choice(["own", "rent", "other"], rows)
    risk = np.sin(income / 400) - income / 2500 + 2 * debt * np.where(home == "own", -0.5, 1)
    risk += np.array([-1, 0.5, -0.5, 1, 0.7])[grade] + random.normal(0, 0.6, rows)
    answers = {
        "bad": np.where(risk > 0.3, "bad", "good"),
        "band": np.array(["good", "late", "bad"])[np.digitize(risk, [-0.7, 0.5])],
        "loss": risk.round(3),
    }
    return {
        "income": np.where(random.random(rows) < 0.08, np.nan, income),
        "debt": debt,
        "grade": [None if random.random() < 0.05 else GRADES[rank] for rank in grade],
        "home": home,
        "y": answers[target],
    }
