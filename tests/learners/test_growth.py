"""Growth controls, weights, and the promise of one model from one input."""

import datetime

import numpy as np
import pytest

import treegen
from tests.learners.samples import leaf_values, mixed_table
from treegen.jit.compiler import Kernel
from treegen.learners.growing import grower, scheduling
from treegen.learners.kernels.growth import grow
from treegen.model.file import loads
from treegen.model.writing import dumps

TABLE = mixed_table(200, gaps=0.1)
KINDS = [
    {},
    {"criterion": "entropy", "splitter": "random", "prune": "none"},
    {"criterion": "gain_ratio", "prune": "ebp", "class_weight": "balanced"},
    {"algorithm": "c45"},
    {"algorithm": "id3", "max_leaves": 20},
    {"algorithm": "forest", "n_trees": 4},
    {"algorithm": "forest", "n_trees": 3, "learner": "c45", "voting": "average"},
    {"algorithm": "rules"},
    {"task": "regression", "cv_folds": 3},
]


def unpruned(table=TABLE, **options):
    return treegen.fit(table, "y", prune="none", **options)


@pytest.mark.parametrize("options", KINDS)
def test_one_model_file_compiled_or_not_at_any_thread_count(monkeypatch, options):
    monkeypatch.setattr(grower, "TASK_ROWS", 20)  # so that a small tree is grown in many pieces
    monkeypatch.setattr(scheduling, "HANDED_OVER", 10)
    files = set()
    for compiled, threads in (("never", "1"), ("always", "1"), ("always", "3")):
        monkeypatch.setenv("TREEGEN_COMPILE", compiled)
        monkeypatch.setenv("TREEGEN_THREADS", threads)
        files.add(dumps(treegen.fit(TABLE, "y", **options)))
    (file,) = files
    assert dumps(loads(file)) == file


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_growing_in_pieces_changes_nothing(monkeypatch, algorithm):
    table = mixed_table(900, gaps=0.2)
    whole = dumps(unpruned(table, algorithm=algorithm, min_samples_split=30))
    monkeypatch.setattr(grower, "TASK_ROWS", 100)
    monkeypatch.setattr(grower, "CACHED_CELLS", 0)
    assert dumps(unpruned(table, algorithm=algorithm, min_samples_split=30)) == whole


@pytest.mark.parametrize("algorithm", ["cart", "forest", "rules"])
def test_the_order_of_rows_does_not_matter(algorithm):
    options = {"n_trees": 3} if algorithm == "forest" else {}
    backwards = {name: column[::-1] for name, column in TABLE.items()}
    one, another = (treegen.fit(t, "y", algorithm, **options) for t in (TABLE, backwards))
    assert (one.predict_proba(TABLE) == another.predict_proba(TABLE)).all()


def test_a_random_subset_of_categories_ignores_the_order_of_rows():
    backwards = {name: column[::-1] for name, column in TABLE.items()}
    options = {"splitter": "random", "prune": "none", "max_depth": 2, "columns": ["colour"]}
    one, another = (treegen.fit(table, "y", **options) for table in (TABLE, backwards))
    assert (one.predict_proba(TABLE) == another.predict_proba(TABLE)).all()


def test_rows_that_differ_only_in_weight_may_come_in_any_order():
    table = {"x": [1.5] * 8, "y": list("aaaabbbb")}
    one, another = (
        treegen.fit(table, "y", prune="rep", weights=weights * 2)
        for weights in ([1, 2, 3, 4], [4, 3, 2, 1])
    )
    assert one.trees[0].value.tolist() == another.trees[0].value.tolist()


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_limits_on_size(algorithm):
    assert unpruned(algorithm=algorithm, max_depth=2).depth == 2
    assert unpruned(algorithm=algorithm, max_depth=0).n_leaves == 1
    assert 4 <= unpruned(algorithm=algorithm, max_leaves=9).n_leaves <= 9
    tree = unpruned(algorithm=algorithm, min_samples_split=40).trees[0]
    assert tree.weight[tree.feature >= 0].min() >= 40


@pytest.mark.parametrize("options", [{}, {"algorithm": "id3"}, {"splitter": "random"}])
@pytest.mark.parametrize("weights", [None, np.linspace(0.01, 9, 200), np.arange(200) % 7 + 1])
def test_min_samples_leaf_counts_rows_and_not_weights(options, weights):
    tree = unpruned(min_samples_leaf=8, weights=weights, **options).trees[0]
    assert len(tree) > 3 and tree.rows[tree.weight > 0].min() >= 8


def test_max_leaves_makes_the_best_split_first():
    table = {"x": [1.5, 2.5, 3.5, 4.5], "y": [0.0, 1.5, 100.0, 120.0]}
    assert leaf_values(unpruned(table, max_leaves=3)) == [[0.75], [100], [120]]


def test_least_gain_and_least_entropy():
    table = {"x": list("aaaabbbb"), "y": list("pppqqqqq")}  # 0.954 bits, and a gain of 0.549
    for option, value in (("min_gain", 0.549), ("min_entropy", 0.954)):
        assert unpruned(table, criterion="entropy", **{option: value - 0.001}).n_leaves == 2
        assert unpruned(table, criterion="entropy", **{option: value + 0.001}).n_leaves == 1


def test_the_random_splitter_follows_its_seed_and_still_fits():
    table = mixed_table(80)
    models = [unpruned(table, splitter="random", seed=seed) for seed in (1, 1, 2)]
    assert leaf_values(models[0]) == leaf_values(models[1]) != leaf_values(models[2])
    assert (models[0].predict(table) == table["y"]).all()


@pytest.mark.parametrize("algorithm", ["cart", "c45"])
def test_a_whole_weight_acts_as_repeats(algorithm):
    weights = np.arange(200) % 3 + 1
    repeated = {name: np.repeat(column, weights) for name, column in TABLE.items()}
    weighted = unpruned(algorithm=algorithm, weights=weights).predict_proba(TABLE)
    assert weighted == pytest.approx(unpruned(repeated, algorithm=algorithm).predict_proba(TABLE))


@pytest.mark.parametrize("options", [{"max_depth": 0}, {"algorithm": "forest", "n_trees": 300}])
def test_the_estimate_is_plain_accuracy_under_class_weights(options):
    table = {"x": [1.5] * 40, "y": ["p"] * 30 + ["q"] * 10}  # every row is called q
    model = treegen.fit(table, "y", class_weight={"q": 12}, **options)
    assert model.provenance.estimate.score == pytest.approx(0.25)


@pytest.mark.parametrize("scale", [1e-320, 1e300, 1e308])
@pytest.mark.parametrize("algorithm", ["cart", "c45", "rules"])
def test_the_scale_of_weights_that_are_not_counts_does_not_matter(algorithm, scale):
    scaled = treegen.fit(TABLE, "y", algorithm, weights=np.full(200, scale))
    assert leaf_values(loads(dumps(scaled))) == leaf_values(treegen.fit(TABLE, "y", algorithm))


def test_weights_far_apart_leave_every_class_some_weight():
    table, far = {"x": list("abc"), "y": list("pqr")}, [1e-300, 1, 1e300]
    by_class = dict(zip("pqr", far, strict=True))
    model = treegen.fit(table, "y", "id3", weights=far, class_weight=by_class)
    assert (loads(dumps(model)).trees[0].value[0] > 0).all()


def test_numpy_scalars_give_the_file_that_plain_numbers_give():
    plain = {"seed": 127, "n_trees": 2, "max_features": 0.5, "bootstrap": False, "min_gain": 0}
    kinds = (np.int8, np.uint8, np.float32, np.bool_, np.float16)
    scalars = {name: kind(plain[name]) for name, kind in zip(plain, kinds, strict=True)}
    one, another = (dumps(treegen.fit(TABLE, "y", "forest", **it)) for it in (plain, scalars))
    assert one == another


def test_gaps_learn_their_side():
    for label in "ab":
        model = unpruned({"x": [1.5, 2.5, 8.5, 9.5, None], "y": ["a", "a", "b", "b", label]})
        assert model.n_leaves == 2 and model.predict({"x": [None]}).tolist() == [label]


def test_a_gap_alone_can_be_the_test():
    model = unpruned({"x": [1.5, 2.5, None, None], "y": list("aabb")})
    assert model.predict({"x": [1e308, np.inf, None]}).tolist() == ["a", "a", "b"]


@pytest.mark.parametrize("algorithm", ["cart", "c45", "id3"])
def test_dates_and_booleans(algorithm):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 9, 10)] * 4
    flags = [False] * 8 + [True] * 8
    labels = [f"{day.day > 5 and flag}!" for day, flag in zip(days, flags, strict=True)]
    table = {"day": days, "flag": flags, "y": labels}
    model = loads(dumps(unpruned(table, algorithm=algorithm)))
    assert model.predict(table).tolist() == labels


def test_regression_keeps_small_differences_between_large_numbers():
    table = {"x": np.arange(6.0), "y": 1e12 + np.array([0.25, 0.25, 0.25, 0.5, 0.5, 0.5])}
    assert leaf_values(unpruned(table)) == [[1e12 + 0.25], [1e12 + 0.5]]


def test_a_tree_a_thousand_deep():
    table = {"x": np.arange(1001.0), "y": np.arange(1001) % 2}
    model = unpruned(table)
    assert model.depth == 1000 and (model.predict(table) == table["y"]).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"algorithm": "c4.5"}, "Did you mean 'c45'"),
        ({"maxdepth": 3}, "Did you mean 'max_depth'"),
        ({"max_depth": 2.5}, "whole number"),
        ({"n_trees": 5}, "needs algorithm 'forest'"),
        ({"prune": "pep", "alpha": 0.1}, "no effect"),
        ({"task": "regression", "algorithm": "c45"}, "needs classes"),
        ({"task": "regression", "prune": "mep"}, "needs classes"),
        ({"criterion": "squared_error"}, "for regression"),
        ({"class_weight": {"7": 2}}, "names no class"),
        ({"class_weight": {0: -1}}, "above 0"),
        ({"algorithm": "forest", "max_features": 1.5}, "max_features"),
        ({"algorithm": "forest", "max_features": True}, "max_features"),
        ({"algorithm": "forest", "bootstrap": "no"}, "True or False"),
        ({"intervals": 7}, "needs algorithm 'id3'"),
        ({"alpha": 0.1, "cv_folds": 3}, "cv_folds has no effect when alpha"),
        ({"alpha": 0.1, "validation": TABLE}, "validation has no effect when alpha"),
        ({"validation": TABLE, "validation_share": 0.5}, "validation_share has no effect"),
        ({"validation": TABLE, "prune": "cv", "cv_folds": 3}, "cv_folds has no effect"),
        ({"task": "regression", "algorithm": "forest", "learner": "id3"}, "Leave learner out"),
        ({"max_depth": True}, "whole number"),
        ({"min_samples_leaf": 10**400}, "whole number"),
        ({"alpha": np.inf}, "alpha is inf"),
        ({"criterion": np.array([1, 2])}, "Unknown criterion"),
        ({"class_weight": np.ones((3, 3))}, "class_weight is of type ndarray"),
        ({"class_weight": {0: True}}, "above 0"),
    ],
)
def test_bad_options_are_explained(options, cause):
    with pytest.raises(treegen.TreegenError, match=cause):
        treegen.fit(TABLE, "y", **options)


class Compiled(Exception):
    pass


def many_classes_and_categories():
    random = np.random.default_rng(0)
    return {
        "code": [f"c{n}" for n in random.permutation(400) % 220],
        "y": [f"k{n}" for n in random.permutation(400) % 150],
    }


@pytest.mark.parametrize(
    ("table", "options", "allowed_seconds"),
    [
        (many_classes_and_categories(), {}, 6.0),
        # The forecast is a tenth of a second, but the tree goes a thousand deep.
        ({"x": np.arange(1500.0), "y": np.arange(1500) % 2}, {"prune": "none"}, 0.3),
    ],
)
def test_long_work_is_not_left_to_the_interpreter(monkeypatch, table, options, allowed_seconds):
    def refuse(arguments):
        raise Compiled

    kernel = Kernel(grow._function, allowed_seconds)
    monkeypatch.setattr(kernel, "_compile", refuse)
    monkeypatch.setattr(kernel, "_is_cached", lambda: False)
    monkeypatch.setattr(Kernel, "_started", True)
    monkeypatch.setattr("treegen.learners.growing.grower.grow", kernel)
    monkeypatch.delenv("TREEGEN_COMPILE", raising=False)
    with pytest.raises(Compiled):
        treegen.fit(table, "y", **options)
