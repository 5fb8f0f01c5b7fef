"""Among hundreds of columns, the selector keeps those that matter and few others."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy.sparse import csr_array
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from dsmga.integrations.sklearn import FeatureSelector

select = partial(FeatureSelector, max_evaluations=30, cv=3, random_state=0)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def kept(selector):
    return set(selector.get_support(indices=True).tolist())


def test_few_useful_columns_and_none_of_their_copies(rng):
    X = rng.normal(size=(200, 600))
    X[:, 300:304] = X[:, :4]
    selector = select(Ridge(), max_evaluations=100, cv=5).fit(X, X[:, :4].sum(axis=1) + 0.5 * rng.normal(size=200))
    assert sorted(column % 300 for column in kept(selector)) == [0, 1, 2, 3]
    assert sorted(sorted(pair) for pair in selector.redundant_) == [[f"x{i}", f"x30{i}"] for i in range(4)]


def test_many_weak_columns_stay(rng):
    X = rng.normal(size=(400, 150))
    found = kept(select(Ridge()).fit(X, X[:, :60].sum(axis=1) + 2 * rng.normal(size=400)))
    assert found >= set(range(60))
    assert len(found) < 80


def test_a_pair_that_matters_only_together_for_a_model_without_weights(rng):
    X = rng.normal(size=(300, 400))
    selector = select(KNeighborsClassifier()).fit(X, np.where(X[:, 17] * X[:, 333] > 0, "same", "other"))
    assert (kept(selector), selector.complementary_) == ({17, 333}, [("x17", "x333")])


def test_chance_matches_do_not_pile_up(rng):
    """Ranked on all rows, the best 30 of these columns would score over 0.9 in the folds."""
    found = [select(RidgeClassifier()).fit(rng.normal(size=(60, 1000)), np.arange(60) % 2) for _ in range(5)]
    assert np.median([len(kept(selector)) for selector in found]) <= 4


def test_sparse_counts(rng):
    y, rates = np.arange(300) % 3, np.full((3, 2000), 0.02)
    rates[[0, 1, 2], [10, 20, 30]] = 3
    assert kept(select(MultinomialNB()).fit(csr_array(rng.poisson(rates[y])), y)) == {10, 20, 30}


def test_gaps_categories_and_free_text(rng):
    frame = pd.DataFrame(rng.normal(size=(240, 60))).add_prefix("n")
    colour, mood, is_missing = rng.integers(4, size=240), rng.integers(2, size=240), rng.random(240) < 0.3
    y = frame["n0"] + 2 * (colour == 2) + 2 * mood + 2 * is_missing
    frame.loc[is_missing, "n1"] = np.nan
    frame["colour"], frame["shape"] = pd.Categorical(colour), pd.Categorical(rng.integers(4, size=240))
    frame["review"] = [f"order{row} was {['poor', 'fine'][good]}" for row, good in enumerate(mood)]
    by_type = make_column_transformer(
        (CountVectorizer(min_df=2), "review"),
        (OneHotEncoder(), make_column_selector(dtype_include="category")),
        (SimpleImputer(add_indicator=True), make_column_selector(dtype_include="number")),
    )
    selector = select(make_pipeline(by_type, Ridge())).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["n0", "n1", "colour", "review"]


def test_rows_count_by_their_weights(rng):
    X, counts = rng.normal(size=(300, 100)), np.arange(300) % 5 == 0
    selector = select(
        Ridge(), max_features=1, scoring=lambda model, X, y: -np.abs(model.predict(X) - y)[::5].mean()
    ).fit(X, np.where(counts, X[:, 1], X[:, 0]), sample_weight=1.0 * counts)
    assert kept(selector) == {1}


def test_the_number_of_jobs_does_not_change_the_result(rng):
    X = rng.normal(size=(60, 50))
    y = X[:, :5].sum(axis=1) + rng.normal(size=60)
    with parallel_config(backend="threading"):
        one, two = (select(Ridge(), max_evaluations=8, n_jobs=jobs).fit(X, y) for jobs in (1, 2))
    assert (kept(one), one.search_score_) == (kept(two), pytest.approx(two.search_score_))
