import pickle

import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import treegen
from tests.paths import EXAMPLES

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
