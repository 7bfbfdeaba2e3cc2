"""Count the rows on which treegen, m2cgen and orbital disagree with the source model.

    pip install m2cgen orbital
    python benchmarks/imports.py path/to/credit_data.csv

docs/importing.md gives the method and the results.
"""

import argparse
import copy
import sys
import warnings
from collections.abc import Callable, Iterator
from importlib.metadata import version
from typing import Any

import duckdb
import m2cgen
import numpy as np
import orbital
import orbital.types
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import treegen

TARGET = "Status"
ROWS_PER_THRESHOLD = 5
FAR = 1e30  # beyond every value in the data
TOLERANCE = 1e-5  # loose enough for constants that are held as float32

Answers = tuple[Any, Any]  # each row's label, and its probability of class 1


def pipelines(numbers: list[str], texts: list[str]) -> Iterator[tuple[str, Pipeline]]:
    def behind(on_numbers: Any, model: Any) -> Pipeline:
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        columns = ColumnTransformer([("numbers", on_numbers, numbers), ("texts", encoder, texts)])
        return Pipeline([("columns", columns), ("model", model.set_params(random_state=0))])

    def tidied() -> Pipeline:
        return Pipeline([("fill", SimpleImputer(strategy="median")), ("scale", StandardScaler())])

    def tree() -> DecisionTreeClassifier:
        return DecisionTreeClassifier(max_depth=6)

    small = {"n_estimators": 30, "max_depth": 4}
    yield "Decision tree", behind("passthrough", tree())
    yield "Decision tree, imputed and scaled", behind(tidied(), tree())
    yield "Random forest", behind("passthrough", ensemble.RandomForestClassifier(**small))
    booster = ensemble.GradientBoostingClassifier(**small)
    yield "GradientBoosting, imputed and scaled", behind(tidied(), booster)
    histogram = ensemble.HistGradientBoostingClassifier(max_iter=30, max_depth=4)
    yield "HistGradientBoosting", behind("passthrough", histogram)
    yield "LightGBM", behind("passthrough", LGBMClassifier(**small, verbose=-1))
    # m2cgen needs the base score to be stated.
    yield "XGBoost", behind("passthrough", XGBClassifier(**small, base_score=0.5))


def plain_trees(model: Any) -> list[Any]:
    members = np.ravel(getattr(model, "estimators_", [model]))
    return [member.tree_ for member in members if hasattr(member, "tree_")]


def for_peers(fitted: Pipeline) -> Pipeline:
    """The same model with no infinite threshold, which breaks m2cgen's code and hangs orbital."""
    fitted = copy.deepcopy(fitted)
    for tree in plain_trees(fitted["model"]):
        tree.threshold[np.isinf(tree.threshold)] = FAR
    if isinstance(fitted["model"], ensemble.HistGradientBoostingClassifier):
        for (tree,) in fitted["model"]._predictors:
            tree.nodes["num_threshold"][np.isinf(tree.nodes["num_threshold"])] = FAR
    return fitted


def thresholds(model: Any) -> set[tuple[int, float]]:
    """Each column and threshold, from the source's own records and not from any exporter's."""
    if isinstance(model, LGBMClassifier):
        nodes = model.booster_.trees_to_dataframe().dropna(subset="split_feature")
        pairs = [zip(nodes.split_feature.str.removeprefix("Column_"), nodes.threshold, strict=True)]
    elif isinstance(model, XGBClassifier):
        nodes = model.get_booster().trees_to_dataframe().dropna(subset="Split")
        pairs = [zip(nodes.Feature.str.removeprefix("f"), nodes.Split, strict=True)]
    elif isinstance(model, ensemble.HistGradientBoostingClassifier):
        inner = [tree.nodes[tree.nodes["is_leaf"] == 0] for (tree,) in model._predictors]
        pairs = [zip(n["feature_idx"], n["num_threshold"], strict=True) for n in inner]
    else:
        pairs = [zip(tree.feature, tree.threshold, strict=True) for tree in plain_trees(model)]
    return {(int(column), float(cut)) for tree in pairs for column, cut in tree}


def boundary_rows(fitted: Pipeline, table: pd.DataFrame, numbers: list[str]) -> pd.DataFrame:
    """Real rows with one number moved onto a threshold, or onto the double on either side."""
    random, parts = np.random.default_rng(0), []
    steps = fitted["columns"].named_transformers_["numbers"]
    for column, cut in sorted(thresholds(fitted["model"])):
        if 0 <= column < len(numbers) and abs(cut) < FAR:
            if isinstance(steps, Pipeline):
                cut = cut * steps["scale"].scale_[column] + steps["scale"].mean_[column]
            rows = table.iloc[random.integers(len(table), size=ROWS_PER_THRESHOLD)]
            for value in (np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)):
                parts.append(rows.assign(**{numbers[column]: value}))
    return pd.concat(parts, ignore_index=True)


def on_duckdb(query: str, rows: pd.DataFrame) -> pd.DataFrame:
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.register("given", rows)  # NaN arrives as NULL
        connection.execute("CREATE TABLE t AS SELECT * FROM given")
        return connection.execute(query).df()


def treegen_python(fitted: Pipeline, rows: pd.DataFrame) -> Answers:
    module: dict[str, Any] = {"__name__": "model"}
    exec(treegen.export(treegen.import_model(fitted), "python"), module)
    records = rows.to_dict("records")
    return list(map(module["predict"], records)), [module["predict_proba"](r)[1] for r in records]


def treegen_sql(fitted: Pipeline, rows: pd.DataFrame) -> Answers:
    query = treegen.export(treegen.import_model(fitted), "sql", dialect="duckdb", table="t")
    result = on_duckdb(query, rows)
    return result["prediction"], result["probability_1"]


def m2cgen_python(fitted: Pipeline, rows: pd.DataFrame) -> Answers:
    """m2cgen takes no pipelines, so it is handed what scikit-learn's own transformers give."""
    module: dict[str, Any] = {}
    exec(m2cgen.export_to_python(for_peers(fitted)["model"]), module)
    shares = np.array([module["score"](row) for row in fitted[:-1].transform(rows).tolist()])
    return shares.argmax(axis=1), shares[:, 1]


def orbital_sql(fitted: Pipeline, rows: pd.DataFrame) -> Answers:
    number, text = orbital.types.DoubleColumnType, orbital.types.StringColumnType
    types = {name: number() if rows[name].dtype == float else text() for name in rows}
    parsed = orbital.parse_pipeline(for_peers(fitted), types)
    query = orbital.export_sql("t", parsed, dialect="duckdb")
    result = on_duckdb(query, rows)
    return result["output_label"], result["output_probability.1"]


TOOLS: dict[str, Callable[[Pipeline, pd.DataFrame], Answers]] = {
    "treegen Python": treegen_python,
    "treegen SQL": treegen_sql,
    "m2cgen Python": m2cgen_python,
    "orbital SQL": orbital_sql,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare exports with their source models.")
    parser.add_argument("credit_data", help="the path of credit_data.csv")
    table = pd.read_csv(parser.parse_args().credit_data)
    answers = (table.pop(TARGET) == "bad").astype(int)
    numbers = list(table.select_dtypes("number"))
    texts = [name for name in table if name not in numbers]
    # Tools differ on how a gap in text is written, so for all of them it becomes a category.
    table = table.astype(dict.fromkeys(numbers, float)).fillna(dict.fromkeys(texts, "unknown"))
    warnings.simplefilter("ignore")

    print(f"| Source model | Rows | {' | '.join(TOOLS)} | treegen's largest error |")
    print("|---|" + "--:|" * (len(TOOLS) + 2))
    for name, fitted in pipelines(numbers, texts):
        fitted.fit(table, answers)
        rows = pd.concat([table, boundary_rows(fitted, table, numbers)], ignore_index=True)
        labels, shares = fitted.predict(rows), fitted.predict_proba(rows)[:, 1]
        cells, largest = [], 0.0
        for tool, run in TOOLS.items():
            try:
                their_labels, their_shares = map(np.asarray, run(fitted, rows))
            except Exception as error:
                if tool.startswith("treegen"):
                    raise
                print(f"{tool} on {name}: {error!r:.200}", file=sys.stderr)
                cells.append("no export")
                continue
            errors = np.abs(their_shares.astype(float) - shares)
            wrong = (their_labels != labels) | ~(errors <= TOLERANCE)
            cells.append(f"{wrong[: len(table)].sum():,} / {wrong[len(table) :].sum():,}")
            largest = max(largest, errors.max()) if tool.startswith("treegen") else largest
        counts = f"{len(table):,} / {len(rows) - len(table):,}"
        print(f"| {name} | {counts} | {' | '.join(cells)} | {largest:.1g} |", flush=True)
    libraries = ("scikit-learn", "m2cgen", "orbital", "duckdb")
    versions = [f"{library} {version(library)}" for library in libraries]
    versions += [f"{name} {sys.modules[name].__version__}" for name in ("lightgbm", "xgboost")]
    print(f"\n{', '.join(versions)}")


if __name__ == "__main__":
    main()
