"""Score 10 million Parquet rows on Spark, and check every one against `model.predict`.

    python examples/sql_on_spark.py [ROWS]

Needs pyspark and Java. The rows are made up. On a cluster, use its session in place of the local
one: the SQL is the same.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from pyspark.sql import SparkSession

import treegen

ROWS_PER_FILE = 1_000_000


def loans(first: int, count: int) -> pl.DataFrame:
    """Made-up loans, with gaps as both NULL and NaN."""
    random = np.random.default_rng(first)
    income, amount = random.lognormal(10.5, 0.5, count), random.lognormal(9, 0.8, count).round(2)
    age, purpose = random.integers(18, 80, count), random.integers(0, 5, count)
    risk = 2 * amount / income - age / 60 + 0.4 * (purpose == 1) + random.normal(0, 0.3, count)
    return pl.DataFrame(
        {
            "id": np.arange(first, first + count),
            "income": np.where(random.random(count) < 0.05, np.nan, income),
            "amount": amount,
            "age": age,
            "purpose": pl.Series(["car", "business", "home", "study", None]).gather(purpose),
            "outcome": np.where(risk > 0.3, "default", "repaid"),
        }
    )


def local_session() -> SparkSession:
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {"spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}
    return SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()


def main(rows: int = 10_000_000) -> None:
    model = treegen.fit(loans(rows, 50_000).drop("id"), "outcome", max_depth=8)
    query = treegen.export(model, "sql", dialect="spark", table="loans")
    spark = local_session()
    spark.sql("SET spark.sql.codegen.hugeMethodLimit = 8000")  # as the query's first lines advise
    with TemporaryDirectory() as folder:
        Path(folder, "loans").mkdir()
        for first in range(0, rows, ROWS_PER_FILE):
            part = loans(first, min(ROWS_PER_FILE, rows - first)).drop("outcome")
            part.write_parquet(f"{folder}/loans/{first}.parquet")

        start = time.perf_counter()
        spark.read.parquet(f"{folder}/loans").createOrReplaceTempView("loans")
        spark.sql(query).write.parquet(f"{folder}/scored")
        print(
            f"Spark ran a tree of {model.n_leaves} leaves in {time.perf_counter() - start:.0f} s."
        )

        agreed = 0
        for path in Path(folder, "scored").glob("*.parquet"):
            scored = pl.read_parquet(path)
            same = model.predict(scored) == scored["prediction"].to_numpy()
            same &= model.predict_proba(scored)[:, 0] == scored["probability_default"].to_numpy()
            agreed += int(same.sum())
    print(f"{agreed:,} of {rows:,} rows match model.predict and model.predict_proba.")
    if agreed != rows:
        raise SystemExit(1)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
