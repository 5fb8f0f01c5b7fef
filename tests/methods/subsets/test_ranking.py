import numpy as np
import pytest
from scipy.sparse import csr_array

from dsmga.methods.subsets.ranking import Table, rankings
from dsmga.methods.subsets.stepwise import Terms, forward_selection, standardised


def ranked(x, y, weights=None, rows=None):
    weights = np.ones(len(y)) if weights is None else weights
    table = Table(x, np.arange(x.shape[1]), x.shape[1], y[:, None], weights)
    return rankings(table, np.arange(len(y)) if rows is None else rows, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(5))
def test_each_step_adds_the_column_that_least_squares_would(seed):
    rng = np.random.default_rng(seed)
    x, weights = rng.normal(size=(80, 12)) @ rng.normal(size=(12, 12)), rng.uniform(0.5, 2, 80)
    y = x[:, :5] @ rng.normal(size=5) + 0.1 * rng.normal(size=80)
    terms = Terms(standardised(x, weights), np.column_stack([np.arange(12)] * 3), np.zeros(12, bool))
    path = forward_selection(terms, standardised(y[:, None], weights).astype(float), weights, 12).columns.tolist()

    def left_over(columns):
        design = np.column_stack([np.ones(80), x[:, columns]]) * np.sqrt(weights)[:, None]
        return np.linalg.lstsq(design, y * np.sqrt(weights))[1].item()

    assert len(path) >= 4
    for step, column in enumerate(path):
        assert column == min(set(range(12)) - set(path[:step]), key=lambda other: left_over([*path[:step], other]))


@pytest.mark.parametrize(
    ("columns", "useful", "effect"),
    [(700, [3, 650], np.prod), (60, [5, 20, 41], np.prod), (300, [7], lambda x, axis: np.cos(2 * x[:, 0]))],
)
def test_columns_without_any_correlation_come_first(columns, useful, effect):
    x = np.random.default_rng(0).normal(size=(400, columns))
    joint, _, _ = ranked(x, np.sign(effect(x[:, useful], axis=1)))
    assert sorted(joint.order[: len(useful)]) == useful
    assert sorted(joint.order) == list(range(columns))


def test_chance_is_seldom_significant():
    rng = np.random.default_rng(0)
    found = [ranked(rng.normal(size=(100, 150)), rng.normal(size=100)) for _ in range(20)]
    assert (np.mean([[way.significant > 0 for way in ways] for ways in found], axis=0) <= 0.25).all()


def test_copies_and_constants_add_nothing_and_sparse_values_rank_alike():
    rng = np.random.default_rng(1)
    x = rng.normal(size=(100, 20)) * (rng.random((100, 20)) < 0.5)
    x[:, 1], x[:, 2] = x[:, 0], 0.1
    for values in x, csr_array(x):
        _, linear, alone = ranked(values, 2 * x[:, 0] + x[:, 9])
        assert linear.order[: linear.significant].tolist() in ([0, 9], [1, 9])
        assert set(alone.order[:3]) == {0, 1, 9}


def test_other_rows_have_no_say():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(90, 50)), rng.normal(size=90)
    before = ranked(x, y, rows=np.arange(60))
    y[60:] = 100 * x[60:, 4]
    for one, other in zip(before, ranked(x, y, rows=np.arange(60)), strict=True):
        np.testing.assert_array_equal(one.order, other.order)
