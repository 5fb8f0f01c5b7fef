"""Feature selection for scikit-learn."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from dsmga.arrays import Flags
from dsmga.integrations.feature_structure import describe_subset
from dsmga.messages import require

require("sklearn", "sklearn")

from sklearn.base import BaseEstimator, MetaEstimatorMixin, is_classifier  # noqa: E402
from sklearn.feature_selection import SelectorMixin  # noqa: E402
from sklearn.utils import Tags, check_array, check_random_state, get_tags  # noqa: E402
from sklearn.utils._param_validation import HasMethods, Interval  # noqa: E402
from sklearn.utils._set_output import _get_output_config  # noqa: E402
from sklearn.utils.metadata_routing import MetadataRouter  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

from dsmga.integrations.columns import is_frame, is_numeric, take, with_columns  # noqa: E402
from dsmga.integrations.encoding import encoded  # noqa: E402
from dsmga.integrations.fold_scores import FoldScores, router  # noqa: E402
from dsmga.integrations.selection import select  # noqa: E402


class FeatureSelector(SelectorMixin, MetaEstimatorMixin, BaseEstimator):  # type: ignore[misc]
    """Select the features with the best cross-validated score, and say how they depend on each other.

    It starts from rankings that cost no fit, so it also suits thousands of columns. Of subsets that score alike, it
    keeps the smaller. It never fits the estimator on no features.

    Parameters
    ----------
    estimator
        An unfitted estimator.
    max_evaluations
        The most subsets to score. Each costs one fit per fold.
    cv, scoring
        As in `sklearn.model_selection.cross_val_score`. All subsets are scored on the same folds.
    max_features
        The most features to keep; by default any number.
    n_jobs
        How many folds to fit at once. It does not change the result.
    random_state
        Seeds the search. The estimator and `cv` have seeds of their own.

    Attributes
    ----------
    support_
        A mask of the features kept.
    structure_
        Each kept feature's effect on the score, and the pairs that interact beyond the scatter between folds.
    redundant_, complementary_
        The pairs of feature names that do less together than apart, and those that do more.
    search_score_
        The cross-validated score of the kept features. They were chosen on the same rows, so it is optimistic: to
        estimate the test error, cross-validate the whole pipeline.
    n_evaluations_
        How many subsets were scored.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> X = np.random.default_rng(0).integers(2, size=(200, 5))
    >>> selector = FeatureSelector(DecisionTreeClassifier(random_state=0), random_state=0).fit(X, X[:, 1] ^ X[:, 3])
    >>> selector.get_feature_names_out().tolist(), selector.complementary_
    (['x1', 'x3'], [('x1', 'x3')])
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit"])],
        "max_evaluations": [Interval(Integral, 1, None, closed="left")],
        "cv": ["cv_object"],
        "scoring": [None, str, callable],
        "max_features": [None, Interval(Integral, 1, None, closed="left")],
        "n_jobs": [None, Integral],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        estimator: Any,
        *,
        max_evaluations: int = 300,
        cv: Any = 5,
        scoring: Any = None,
        max_features: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.max_evaluations = max_evaluations
        self.cv = cv
        self.scoring = scoring
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, groups: Any = None, **params: Any) -> Self:
        """Search for the best subset. The estimator gets columns of `X` as they are, and decides what it accepts.

        `groups` go to the splitter `cv`, and `params` to the estimator's `fit`. With metadata routing enabled,
        each goes to whichever of the estimator, the scorer and the splitter requested it.
        """
        self._validate_params()
        X = self._checked(X, y=None if y is None else "no_validation")
        scores = FoldScores(self, X, y, params if groups is None else {**params, "groups": groups})
        names = tuple(getattr(self, "feature_names_in_", [f"x{index}" for index in range(X.shape[1])]))
        count, rng = X.shape[1], np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        table = encoded(X, y, scores.weights, classes=is_classifier(self.estimator))
        kept = select(X, table, scores, min(count, self.max_features or count), self.max_evaluations, rng)
        scores.check_refusals(names)
        self.structure_, self.redundant_, self.complementary_ = describe_subset(names, kept, scores.table)
        self.support_ = np.isin(np.arange(count), list(kept))
        self.search_score_ = float(scores.table[kept].mean())
        self.n_evaluations_ = scores.count
        return self

    def transform(self, X: Any) -> Any:
        """Return the kept columns of `X`.

        As with other selectors, a data frame of plain numbers becomes an array unless `set_output` says otherwise.
        One with text, categorical or nullable columns stays a data frame, since an array would lose their types.
        """
        check_is_fitted(self)
        X = self._checked(X, reset=False)
        if is_frame(X) and _get_output_config("transform", self)["dense"] == "default" and is_numeric(X):
            X = check_array(X, dtype=None, ensure_all_finite=False)
        return take(X, self.get_support(indices=True).tolist())

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the routes from `fit` to the estimator, the scorer and the splitter."""
        return router(self)

    def _checked(self, X: Any, **options: Any) -> Any:
        X = validate_data(self, with_columns(X), skip_check_array=True, **options)
        if _surely_needs_finite_numbers(self.estimator) and (not is_frame(X) or is_numeric(X)):
            check_array(X, accept_sparse=True, dtype=None, allow_nd=True, input_name="X", estimator=self.estimator)
        return X

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.allow_nan, tags.input_tags.sparse = inner.input_tags.allow_nan, inner.input_tags.sparse
        tags.target_tags.required = inner.target_tags.required
        return tags


def _surely_needs_finite_numbers(estimator: Any) -> bool:
    """The tag that forbids NaN is a default. A pipeline that imputes has it too, as may anyone's own estimator."""
    tags = get_tags(estimator)
    if not type(estimator).__module__.startswith("sklearn.") or tags.input_tags.allow_nan or tags.no_validation:
        return False
    return not any(callable(value) or hasattr(value, "fit") for value in estimator.get_params().values())
