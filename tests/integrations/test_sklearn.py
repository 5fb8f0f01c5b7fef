import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from dsmga.integrations.sklearn import FeatureSelector


def linear(features=6):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, features))
    return X, 3 * X[:, 0] - 2 * X[:, 4] + 0.1 * rng.normal(size=60)


def test_it_passes_scikit_learns_own_checks():
    results = check_estimator(FeatureSelector(GaussianNB(), max_evaluations=3, cv=2), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_it_names_planted_pairs_and_duplicates():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(400, 8)), columns=list("abcdefgh"))
    X["copy of c"] = X["c"]
    y = 2.0 * (X["a"] ^ X["b"]) + X["c"] + 0.1 * rng.normal(size=400)
    selector = FeatureSelector(DecisionTreeRegressor(random_state=0), max_evaluations=80, cv=4, random_state=0)
    kept = set(selector.set_output(transform="pandas").fit_transform(X, y).columns)
    assert kept in ({"a", "b", "c"}, {"a", "b", "copy of c"})
    assert (selector.complementary_, selector.redundant_) == ([("a", "b")], [("c", "copy of c")])
    assert selector.structure_.groups == ((0, 1), (2, 8))
    assert "Redundant with each other: c and copy of c." in str(selector.structure_)
    assert "a = kept and b = kept matter only together" in str(selector.structure_)


@pytest.mark.parametrize("budget", [1, 40])
def test_the_estimator_never_sees_no_features_or_too_many(budget):
    widths = []

    class Useless(RegressorMixin, BaseEstimator):
        def fit(self, X, y):
            widths.append(X.shape[1])
            return self

        def predict(self, X):
            return np.full(len(X), 1e3)

    selector = FeatureSelector(Useless(), max_evaluations=budget, max_features=3, cv=2, random_state=0)
    assert selector.fit(*linear(200)).support_.sum() >= 1
    assert 1 <= min(widths) <= max(widths) <= 3
    assert len(widths) == 2 * selector.n_evaluations_ <= 2 * budget


def test_gains_in_the_fifth_digit_keep_no_column():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 10))
    y = 2 * X[:, 0] + X[:, 1] + 0.1 * rng.normal(size=200)
    selector = FeatureSelector(Ridge(), max_evaluations=80, cv=3, random_state=0).fit(X, y)
    assert selector.get_support(indices=True).tolist() == [0, 1]
    importance = selector.structure_.importance
    assert set(sorted(importance, key=importance.get)[-2:]) == {"x0", "x1"}


def test_it_works_in_a_grid_search_over_a_pipeline():
    pipeline = make_pipeline(FeatureSelector(Ridge(), max_evaluations=20, cv=2, random_state=0), Ridge())
    search = GridSearchCV(pipeline, {"featureselector__max_features": [1, 2]}, cv=2).fit(*linear(5))
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [0, 4]


def test_groups_reach_the_splitter():
    selector = FeatureSelector(Ridge(), max_evaluations=5, cv=GroupKFold(3), random_state=0)
    with pytest.raises(ValueError, match="groups"):
        selector.fit(*linear())
    assert selector.fit(*linear(), groups=np.arange(60) % 3).support_.any()


def test_sparse_input_gives_the_same_subset():
    X, y = linear()
    selector = FeatureSelector(LinearRegression(), max_evaluations=30, max_features=2, cv=2, random_state=0)
    assert selector.fit(csr_array(X), y).get_support(indices=True).tolist() == [0, 4]


def test_an_estimator_that_always_fails_raises_its_own_error():
    with pytest.raises(ValueError, match="Unknown label type"):
        FeatureSelector(DecisionTreeClassifier(), cv=2).fit(*linear())
