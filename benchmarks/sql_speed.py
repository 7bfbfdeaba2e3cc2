"""Time treegen's SQL beside orbital's: writing it, and running it on DuckDB and SQLite.

    python benchmarks/sql_speed.py

Needs scikit-learn, duckdb and orbital. Both tools translate one scikit-learn tree, and both
queries store a label and every probability for each row.
"""

import sqlite3
import time
from collections.abc import Callable
from functools import partial

import duckdb
import orbital
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

import treegen

ROWS, COLUMNS, LEAVES = 100_000, 20, 700


def best_time(work: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def store(connection: sqlite3.Connection | duckdb.DuckDBPyConnection, query: str) -> None:
    connection.execute(f"CREATE TABLE scored AS {query}")
    connection.execute("DROP TABLE scored")


def main() -> None:
    values, labels = make_classification(ROWS, COLUMNS, n_informative=15, random_state=0)
    frame = pd.DataFrame(values, columns=[f"x{n}" for n in range(COLUMNS)])
    tree = DecisionTreeClassifier(max_depth=10, max_leaf_nodes=LEAVES, random_state=0)
    pipeline = Pipeline([("tree", tree)]).fit(frame, labels)
    model = treegen.import_model(tree)
    types = dict.fromkeys(frame.columns, orbital.types.DoubleColumnType())

    def by_orbital(dialect: str) -> str:
        return orbital.export_sql("t", orbital.parse_pipeline(pipeline, types), dialect=dialect)

    def by_treegen(dialect: str, **options: str) -> str:
        return treegen.export(model, "sql", dialect=dialect, **options)

    def report(work: str, ours: float, theirs: float) -> None:
        print(f"{work:44} {ours:9.4f} {theirs:9.4f} {theirs / ours:6.1f}x")

    print(f"{model.n_leaves} leaves, {ROWS:,} rows by {COLUMNS}; seconds, best of several runs")
    print(f"{'':44} {'treegen':>9} {'orbital':>9}")
    connections = {"duckdb": duckdb.connect(), "sqlite": sqlite3.connect(":memory:")}
    connections["duckdb"].from_df(frame).create("t")
    frame.to_sql("t", connections["sqlite"], index=False)
    for dialect, connection in connections.items():
        writing = best_time(partial(by_treegen, dialect, table="t"))
        report(f"Writing SQL for {dialect}", writing, best_time(partial(by_orbital, dialect), 2))
        ours, theirs = by_treegen(dialect, table="t"), by_orbital(dialect)
        label = connection.execute(f"SELECT * FROM ({theirs}) LIMIT 0").description[0][0]
        pairs = {
            "label and probabilities": (
                f"SELECT prediction, probability_0, probability_1 FROM ({ours})",
                theirs,
            ),
            "label alone": (
                f"SELECT {by_treegen(dialect)} AS prediction FROM t",
                f'SELECT "{label}" FROM ({theirs})',
            ),
        }
        for outputs, queries in pairs.items():
            times = [best_time(partial(store, connection, query)) for query in queries]
            report(f"Running on {dialect}: {outputs}", *times)


if __name__ == "__main__":
    main()
