import pickle
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import treegen
from tests.paths import EXAMPLES
from treegen.base.options import names_in
from treegen.learners.options import FIT_OPTIONS, ForestOptions

PENGUINS = pd.read_csv(EXAMPLES / "penguins.csv")


@parametrize_with_checks(
    [
        treegen.TreeClassifier(),
        treegen.TreeRegressor(),
        treegen.ForestClassifier(10),
        treegen.ForestRegressor(10),
    ]
)
def test_the_checks_of_scikit_learn(estimator, check):
    check(estimator)


def test_text_and_gaps_through_a_pipeline_a_search_and_pickle():
    x, y = PENGUINS.drop(columns="species"), PENGUINS["species"]
    pipeline = make_pipeline(FunctionTransformer(), treegen.TreeClassifier(prune="none"))
    search = GridSearchCV(pipeline, {"treeclassifier__max_depth": [1, 4]}, cv=3).fit(x, y)
    assert search.best_params_ == {"treeclassifier__max_depth": 4} and search.best_score_ > 0.9
    revived = pickle.loads(pickle.dumps(search.best_estimator_))
    assert (revived.predict(x) == search.predict(x)).all()
    assert treegen.verify(revived[-1].model_, x).ok


def test_a_forest_has_its_out_of_bag_score_and_importances():
    known = PENGUINS.dropna(subset="body_mass_g")
    x = known.drop(columns="body_mass_g")
    forest = treegen.ForestRegressor(20).fit(x, known["body_mass_g"])
    assert 0.75 < forest.oob_score_ < 0.95
    assert len(forest.feature_importances_) == x.shape[1]
    assert forest.feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("form", ["arrow", "lists", "nullable objects"])
def test_other_forms_of_a_frame_give_the_same_tree(form):
    x = PENGUINS.drop(columns="species")
    y, weights = PENGUINS["sex"].isna(), np.arange(len(x)) % 3
    if form == "arrow":
        other = pytest.importorskip("pyarrow").table(x)
    elif form == "lists":
        other = x.to_numpy().tolist()
    else:
        x = x.select_dtypes("number")
        other = x.convert_dtypes().to_numpy()
    ours, theirs = (treegen.TreeClassifier(prune="none").fit(it, y, weights) for it in (x, other))
    assert theirs.feature_importances_.tolist() == ours.feature_importances_.tolist()
    gaps = [[feature.n_missing for feature in it.model_.features] for it in (ours, theirs)]
    assert gaps[0] == gaps[1]


def test_columns_go_by_position_when_only_one_side_has_names():
    x, y = PENGUINS.drop(columns="species").reset_index(), PENGUINS["species"]
    for fitted_on, asked in ((x, x.to_numpy()), (x.to_numpy(), x)):
        tree = treegen.TreeClassifier(max_depth=3).fit(fitted_on, y)
        with pytest.warns(UserWarning, match="feature names"):
            assert tree.predict(asked).tolist() == tree.predict(fitted_on).tolist()


def test_whole_weights_do_not_leak_rows_into_their_own_test():
    random = np.random.default_rng(0)
    x, noise, weights = random.random((200, 3)), random.integers(2, size=200), np.full(200, 5)
    assert treegen.TreeClassifier().fit(x, noise, weights).model_.provenance.estimate.score < 0.65
    assert treegen.ForestClassifier(20).fit(x, noise, weights).oob_score_ < 0.65


def test_out_of_bag_r_squared_weighs_the_spread_as_it_does_the_errors():
    y = np.append(np.random.default_rng(0).random(100), 1e6)
    weights = np.append(np.ones(100), 0)
    assert treegen.ForestRegressor(20).fit(np.zeros((101, 1)), y, weights).oob_score_ < 0.1


def test_the_parameters_are_the_options_with_their_defaults():
    options = {part.name: part.default for group in FIT_OPTIONS for part in fields(group)}
    options["random_state"] = options.pop("seed")
    del options["validation"]
    options["order"] = None  # the one option of reading that they take
    forest, tree = treegen.ForestClassifier().get_params(), treegen.TreeClassifier().get_params()
    assert forest | {"algorithm": "cart", "teacher": None, "start": None} == options
    assert tree == {name: options[name] for name in options.keys() - names_in(ForestOptions)}


def test_dates_as_labels():
    y = np.array(["2024-01-02", "2024-01-01"], "datetime64[D]")
    tree = treegen.TreeClassifier().fit([[1], [2]], y)
    assert tree.predict([[1]]) == y[0] and tree.predict_proba([[1]]).tolist() == [[0, 1]]


def test_nullable_labels_keep_their_type():
    y = (PENGUINS["species"] == "Adelie").astype("boolean")
    tree = treegen.TreeClassifier(max_depth=1).fit(PENGUINS[["bill_length_mm"]], y)
    assert repr(tree.model_.classes) == "[False, True]"
