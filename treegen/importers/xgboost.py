"""XGBoost's models, read from the JSON of `save_model`."""

import json
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from treegen.importers.columns import TO_FLOAT32, Column, blanking
from treegen.importers.errors import refuse
from treegen.importers.source import BinaryTree, Source, listed_codes
from treegen.model.ensemble import Ensemble

TOLERANCE = 1e-5  # XGBoost adds in float32
LINKS: dict[str, Any] = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:linear"), "identity"),
    **dict.fromkeys(("reg:pseudohubererror", "reg:absoluteerror", "reg:quantileerror"), "identity"),
    **dict.fromkeys(("rank:pairwise", "rank:ndcg", "rank:map"), "identity"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
    **dict.fromkeys(("survival:cox", "survival:aft"), "exp"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}


def read_estimator(fitted: Any) -> Source:
    document = json.loads(fitted.get_booster().save_raw("json"))
    source = _source(document, stop_at_best=True, missing=fitted.missing)
    classes = getattr(fitted, "classes_", ())
    if len(classes) != len(source.classes):
        what = f"{type(fitted).__name__} with the objective {fitted.objective}"
        raise refuse(f"{what} and {len(classes)} classes", "Import its get_booster() instead.")
    return replace(source, name=f"XGBoost {type(fitted).__name__}", judge=fitted)


def read_booster(booster: Any) -> Source:
    text = bytes(booster.save_raw("json"))
    return read_document(json.loads(text), text)


def read_binary(content: bytes) -> Source:
    """UBJSON, which XGBoost writes unless a file's name ends in .json."""
    if not find_spec("xgboost"):
        raise refuse("XGBoost's binary form", "Install xgboost, or save the model as model.json.")
    import xgboost

    return read_booster(xgboost.Booster(model_file=bytearray(content)))


def read_document(document: dict[str, Any], text: bytes) -> Source:
    """A wrapper predicts from its best iteration and marks its files. A booster uses all trees."""
    from_wrapper = "scikit_learn" in document["learner"].get("attributes", {})
    source = _source(document, stop_at_best=from_wrapper, missing=np.nan)
    rounds = _best_rounds(document) if from_wrapper else 0

    @cache
    def booster() -> Any:
        import xgboost

        loaded = xgboost.Booster(model_file=bytearray(text))
        if document["learner"]["objective"]["name"] == "multi:softmax":  # gives only labels
            loaded.set_param("objective", "multi:softprob")
        return loaded

    def predict(rows: Any) -> Any:
        return booster().inplace_predict(rows, iteration_range=(0, rounds))

    return replace(source, judge=predict if find_spec("xgboost") else None)


def _best_rounds(document: dict[str, Any]) -> int:
    """The rounds up to the best iteration, or 0 if there was no early stopping."""
    return int(document["learner"].get("attributes", {}).get("best_iteration", -1)) + 1


def _source(document: dict[str, Any], stop_at_best: bool, missing: float | None) -> Source:
    learner = document["learner"]
    shape, booster = learner["learner_model_param"], learner["gradient_booster"]
    objective, n_columns = learner["objective"]["name"], int(shape["num_feature"])
    if booster["name"] not in ("gbtree", "dart"):
        raise refuse(f"the XGBoost booster {booster['name']}", "Use gbtree or dart.")
    if objective not in LINKS:
        raise refuse(f"the XGBoost objective {objective}", f"Use one of {', '.join(LINKS)}.")
    if int(shape.get("num_target", 1)) > 1:
        raise refuse("a model with several outputs", "Fit one model for each.")
    link, n_scores = LINKS[objective], max(1, int(shape["num_class"]))
    model = booster.get("gbtree", booster)["model"]
    weights = booster.get("weight_drop") or model.get("weight_drop") or [1] * len(model["trees"])
    if n_scores > len(model["trees"]):
        raise ValueError("it has too few trees")
    by_score: list[list[BinaryTree]] = [[] for _ in range(n_scores)]
    for tree, score, weight in zip(model["trees"], model["tree_info"], weights, strict=True):
        by_score[score].append(_tree(tree, n_columns, weight))
    trees = [tree for one_each in zip(*by_score, strict=True) for tree in one_each]
    if stop_at_best and (rounds := _best_rounds(document)):
        trees = trees[: rounds * n_scores * int(model["gbtree_model_param"]["num_parallel_tree"])]
    names, kinds = learner.get("feature_names"), learner.get("feature_types") or []
    listings = list(map(_categories, model.get("cats", {}).get("enc", [])))
    if max(len(kinds), len(listings)) > n_columns or (names and len(names) != n_columns):
        raise ValueError("its columns do not add up")

    def prepare(columns: list[Column]) -> list[Column]:
        columns = list(columns)
        for place, listing in enumerate(listings):
            given = columns[place].input
            if listing is None and given.codes is None:
                raise refuse(
                    f"the categories of {given.name!r}",
                    "XGBoost garbles those that are not ASCII. Give their list as `categories`.",
                )
            if listing != []:
                given.pandas_categories = True
                columns[place] = columns[place].coded(listing or ())
        for place, kind in enumerate(kinds):
            if kind == "i" and not columns[place].steps:  # pandas held it as booleans
                columns[place] = columns[place].coded((False, True))
        for place, codes in listed_codes(trees).items():
            # A model with names was fitted on a frame, whose codes are not the values it showed.
            if names and columns[place].role != "lookup":
                raise refuse(
                    f"the categories of {names[place]!r}",
                    "This model holds only their codes. Give their list as `categories`.",
                )
            columns[place] = columns[place].holding_codes(codes)
        columns = [column.without_absent().then(TO_FLOAT32) for column in columns]
        if missing is None or np.isnan(missing):
            return columns
        blank = blanking(float(np.float32(missing)), float(np.float32(missing)))
        return [column.then(blank) for column in columns]

    return Source(
        name="XGBoost Booster",
        trees=trees,
        ensemble=Ensemble("sum", link, _base(shape["base_score"], link, n_scores)),
        classes=range({"logistic": 2, "softmax": n_scores}.get(link, 0)),
        n_inputs=n_columns,
        names=names or None,
        prepare=prepare,
        judge=None,
        tolerance=TOLERANCE,
    )


def _base(saved: str, link: str, n_scores: int) -> tuple[float, ...]:
    """The file holds one number or a list. Except for a softmax, they are past the link."""
    base = np.broadcast_to(np.array(saved.strip("[]").split(","), np.float32), n_scores)
    with np.errstate(all="ignore"):
        base = (
            -np.log(1 / base - 1) if link == "logistic" else np.log(base) if link == "exp" else base
        )
    if not np.isfinite(base).all():
        raise refuse(
            f"the base score {saved}", "Refit with a base_score that the objective allows."
        )
    return tuple((base + 0.0).tolist())


def _categories(saved: dict[str, Any]) -> list[Any] | None:
    """A column's categories in code order, or None if they cannot be trusted."""
    if "offsets" not in saved:
        return list(saved["values"])
    text = bytes(value & 0xFF for value in saved["values"])
    if not text.isascii():  # XGBoost 3.2 counts characters, yet cuts the text as bytes
        return None
    return [text[start:stop].decode() for start, stop in pairwise(saved["offsets"])]


def _tree(saved: dict[str, Any], n_columns: int, weight: float) -> BinaryTree:
    if int(saved["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise refuse("XGBoost's vector leaves", "Refit with multi_strategy='one_output_per_tree'.")
    left, right = np.array(saved["left_children"], int), np.array(saved["right_children"], int)
    kinds = np.array(saved.get("split_type") or np.zeros(len(left)), int)
    if (unknown := kinds[(kinds != 0) & (kinds != 1)]).size:
        raise refuse(f"XGBoost's kind of node {unknown[0]}", "Upgrade treegen.")
    # One list holds the thresholds and the leaves' values.
    numbers = np.array(saved["split_conditions"], np.float32).astype(np.float64)
    codes = np.array(saved.get("categories", ()), int)
    runs = (saved.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes"))
    by_set = (kinds == 1) & (left >= 0)
    sets = {node: codes[start : start + size] for node, start, size in zip(*runs, strict=True)}
    tree = BinaryTree(
        left=np.where(by_set, right, left),  # listed categories go right
        right=np.where(by_set, left, right),
        column=np.array(saved["split_indices"], int),
        threshold=np.nextafter(numbers, -np.inf),  # the test is "less than"
        missing_left=np.array(saved["default_left"], bool) != by_set,
        value=numbers[:, None] * weight,
        weight=np.array(saved["sum_hessian"], np.float64),
        sets={node: sets[node] for node in np.flatnonzero(by_set).tolist()},
    )
    tree.check(n_columns)
    return tree
