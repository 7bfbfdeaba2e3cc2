"""scikit-learn estimators. After `fit`, `model_` is the treegen model, ready to export."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from treegen.base.errors import TreegenError
from treegen.learners.fitting import fit_table
from treegen.learners.preparation import FEWEST_TO_VALIDATE
from treegen.model.model import Model

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils import check_array, check_consistent_length, check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError:
    raise ImportError("treegen's estimators need scikit-learn 1.6 or later. Install it.") from None

# scikit-learn's checks, on tiny tables, expect whole weights to act as repeats of their rows. On a
# larger table the copies of a row would be both trained on and held out, so it keeps its weights.
MOST_REPEATS = 10  # as a mean


class _Estimator(BaseEstimator):
    """Parameters are the options of `treegen.fit`, with `random_state` for its seed."""

    _task: str
    _fixed: dict[str, Any] = {}
    model_: Model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X = self._table(X, reset=True)
        if y is None:
            raise TreegenError("fit requires y to be passed, but the target y is None.")
        # Through NumPy, since scikit-learn makes floats of pandas' nullable booleans and integers.
        y = np.asarray(y) if hasattr(y, "iloc") else y
        y = column_or_1d(check_array(y, ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_consistent_length(X, y)
        if self._task == "classification":
            check_classification_targets(y)
            self.classes_ = np.unique(y)
        options = self.get_params() | self._fixed
        seed = options.pop("random_state")
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        if sample_weight is not None:
            X, y, options["weights"] = _weighted(X, y, sample_weight)
        self.model_ = fit_table(X, y, options | {"task": self._task, "seed": seed})
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return self.model_.predict(self._table(X, reset=False))

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        names = getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)])
        shares = self.model_.importances
        return np.array([shares.get(name, 0.0) for name in names])

    def _keep(self, parameters: dict[str, Any]) -> None:
        for name in self._get_param_names():
            setattr(self, name, parameters[name])

    def _table(self, X: Any, reset: bool) -> Any:
        """Columns by name if those of `fit` had names, and else an array."""
        columns = getattr(X, "column_names", getattr(X, "columns", [None]))
        fitted_names = None if reset else getattr(self, "feature_names_in_", None)
        if all(isinstance(name, str) for name in columns) and (reset or fitted_names is not None):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X
        # Beside text, NumPy would make text of a list's numbers and gaps.
        kind = object if isinstance(X, list | tuple) else None
        X = validate_data(self, X, reset=reset, dtype=kind, ensure_all_finite=False)
        if X.dtype == object and any(isinstance(cell, dict) for cell in X.flat):
            X = X.astype(float)  # raises the TypeError that scikit-learn expects
        return X if fitted_names is None else dict(zip(fitted_names, X.T, strict=True))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _repr_mimebundle_(self, **keywords: Any) -> Any:
        fitted = hasattr(self, "model_")
        return self.model_._repr_mimebundle_() if fitted else super()._repr_mimebundle_(**keywords)


def _weighted(X: Any, y: NDArray[Any], given: Any) -> tuple[Any, NDArray[Any], Any]:
    weights = np.full(len(y), given) if np.isscalar(given) else np.asarray(given)
    weights = check_array(weights, ensure_2d=False, dtype=float, input_name="sample_weight")
    if weights.shape != y.shape:
        raise TreegenError(f"sample_weight has shape {weights.shape}. Give one weight per row.")
    if not weights.any():
        raise TreegenError("Every sample weight is zero. Give some rows a weight above zero.")
    are_counts = (weights >= 0).all() and not (weights % 1).any()
    if not are_counts or len(y) >= FEWEST_TO_VALIDATE or weights.mean() > MOST_REPEATS:
        return X, y, weights
    rows = np.repeat(np.arange(len(y)), weights.astype(int))
    takes_rows = hasattr(X, "columns") and hasattr(X, "take")  # pandas and Arrow
    return X.take(rows) if takes_rows else X[rows], y[rows], None


class _Classifier(ClassifierMixin, _Estimator):
    _task = "classification"

    def predict(self, X: Any) -> NDArray[Any]:
        return super().predict(X).astype(self.classes_.dtype)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        known = self.model_.predict_proba(self._table(X, reset=False))
        # A class whose rows all had no weight is absent from the model.
        probabilities = np.zeros((len(known), len(self.classes_)))
        labels = np.array(self.model_.classes, self.classes_.dtype)
        probabilities[:, np.searchsorted(self.classes_, labels)] = known
        return probabilities


class _Regressor(RegressorMixin, _Estimator):
    _task = "regression"


class _Tree(_Estimator):
    def __init__(
        self,
        algorithm: str = "cart",
        *,
        criterion: str | None = None,
        splitter: str = "best",
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | str | None = None,
        min_samples_split: int = 2,
        min_gain: float = 0.0,
        min_entropy: float = 0.0,
        intervals: int = 4,
        class_weight: Any = None,
        positive: Any = None,
        threshold: float | None = None,
        positive_share: float | None = None,
        cost: Any = None,
        monotone: Any = None,
        round_cuts: Any = None,
        order: Any = None,
        teacher: Any = None,
        start: Any = None,
        prune: str | None = None,
        alpha: float | None = None,
        cv_folds: int | None = None,
        confidence: float | None = None,
        validation_share: float | None = None,
        entropy_threshold: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())


class _Forest(_Estimator):
    _fixed = {"algorithm": "forest"}

    def __init__(
        self,
        n_trees: int = 100,
        *,
        learner: str = "cart",
        criterion: str | None = None,
        splitter: str = "best",
        max_depth: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | str | None = None,
        min_samples_split: int = 2,
        min_gain: float = 0.0,
        min_entropy: float = 0.0,
        intervals: int = 4,
        max_features: Any = None,
        voting: str = "majority",
        bootstrap: bool = True,
        class_weight: Any = None,
        positive: Any = None,
        threshold: float | None = None,
        positive_share: float | None = None,
        cost: Any = None,
        monotone: Any = None,
        round_cuts: Any = None,
        order: Any = None,
        prune: str | None = None,
        alpha: float | None = None,
        cv_folds: int | None = None,
        confidence: float | None = None,
        validation_share: float | None = None,
        entropy_threshold: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @property
    def oob_score_(self) -> float:
        """Out-of-bag accuracy, or R squared for regression."""
        check_is_fitted(self)
        estimate = self.model_.provenance.estimate
        if estimate is None:
            raise AttributeError("Only a forest with bootstrap=True has out-of-bag rows.")
        if estimate.metric == "accuracy":
            return estimate.score
        return 1.0 if estimate.r2 is None else estimate.r2  # it has none if the target is constant


class TreeClassifier(_Classifier, _Tree):
    """A CART, compact, C4.5 or ID3 tree, or a rule list, that takes text and gaps as they are."""


class TreeRegressor(_Regressor, _Tree):
    """A CART or compact regression tree that takes text and gaps as they are."""


class ForestClassifier(_Classifier, _Forest):
    """A random forest that takes text and gaps as they are."""


class ForestRegressor(_Regressor, _Forest):
    """A random forest for regression that takes text and gaps as they are."""
