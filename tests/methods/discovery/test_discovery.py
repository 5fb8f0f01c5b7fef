import numpy as np
import pytest

import dsmga
from dsmga import problems
from dsmga.methods.discovery import design


def measured(x):
    """Two pairs, on a ripple that makes every set of variables interact a little."""
    ripple = np.random.default_rng(x.tolist()).normal(0, 0.1)
    return x @ np.linspace(0, 2, 12) + 6 * x[0] * x[1] - 3 * x[2] * x[3] + ripple


@pytest.fixture
def designs(monkeypatch):
    starts, designed = [], design.designed
    monkeypatch.setattr(design, "designed", lambda *given: starts.append(given[0].spent) or designed(*given))
    return starts


@pytest.mark.parametrize("batch_size", [1, 8])
def test_a_score_without_an_exact_model_is_fitted(designs, batch_size):
    found = dsmga.discover(measured, 12, max_evaluations=120, rng=0, batch_size=batch_size)
    assert designs[0] < 40 + 8 * batch_size and found.groups == ((0, 1), (2, 3))
    assert found.matrix[[0, 2], [1, 3]] == pytest.approx([6, 3], abs=0.3)
    assert found.estimate.r2 > 0.99 and not found.estimate.crowded


@pytest.mark.parametrize("name", ["trap:20", "spin-glass:16", "hiff:16"])
def test_a_clean_sparse_score_gets_no_design(designs, name):
    problem = problems.parse(f"{name}:seed=1")
    assert dsmga.discover(problem, problem.n, max_evaluations=600, rng=0).links and not designs


def test_whole_numbers_that_add_up_do_not_pass_for_dense(designs):
    for seed in range(4):
        found = dsmga.discover(lambda x: 3 * x[0] * x[1] + x[5:].sum(), 20, max_evaluations=1000, rng=seed)
        assert found.complete and not designs


def test_a_noisy_sum_gives_no_interactions():
    rng = np.random.default_rng(0)
    found = dsmga.discover(lambda x: x @ np.arange(10) + rng.normal(), 10, max_evaluations=150, rng=0)
    assert not found.matrix.any() and found.estimate.r2 > 0.95


def test_the_design_is_not_drawn_to_where_candidates_fail():
    failed = []

    def f(x):
        failed.append(x["a"] > 0.7)
        return None if failed[-1] else np.sin(6 * x["a"]) * x["b"]

    found = dsmga.discover(f, {name: dsmga.Real(0, 1) for name in "abc"}, max_evaluations=100, rng=0)
    assert np.mean(failed) < 0.45 and found.groups == ((0, 1),)


def test_each_choice_takes_the_most_off_the_summed_variance():
    points = np.random.default_rng(0).random((12, 2))
    covariance = np.exp(-4 * ((points[:, None] - points) ** 2).sum(axis=2))

    def left(known):
        across, noisy = covariance[3:, known], covariance[np.ix_(known, known)] + 0.1 * np.eye(len(known))
        return -np.trace(across @ np.linalg.solve(noisy, across.T))

    known = [0, 1, 2]
    for _ in range(4):
        known.append(min(set(range(12)) - set(known), key=lambda one: left([*known, one])))
    assert design.most_telling(covariance, 0.1, 3, 4) == [one - 3 for one in known[3:]]
