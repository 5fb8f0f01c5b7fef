import itertools

import numpy as np
import pytest

import dsmga
from dsmga import problems
from dsmga.methods.auto import imperfect, search
from dsmga.methods.auto.averaging import Averaging
from dsmga.methods.auto.rules import mixing_owed_by_fit


@pytest.fixture
def fit_starts(monkeypatch):
    """The evaluations after which each run turned to the fit."""
    starts, start = [], imperfect.Imperfect.__init__

    def noted(self, context, *others, **options):
        starts.append(context.spent)
        start(self, context, *others, **options)

    monkeypatch.setattr(imperfect.Imperfect, "__init__", noted)
    return starts


def ripple(x):
    return np.random.default_rng(list(x)).normal()


def leading_ones(x):
    return np.cumprod(x).sum()


FORMS = {
    "ripple": (lambda x, y: y + 0.005 * ripple(x), 350),
    "throughput": (lambda x, y: 1 / (70 - y), 350),
    "exponential": (lambda x, y: np.exp(y), 350),
    "rounded": (lambda x, y: round(8 * y), 1_500),
}


@pytest.mark.parametrize("form", FORMS)
def test_inexact_scores_are_noticed_soon(form, fit_starts):
    problem, (measure, soon) = problems.nk(60, seed=0), FORMS[form]
    dsmga.maximize(lambda x: measure(x, problem(x)), 60, rng=0, callback=lambda result: bool(fit_starts))
    assert len(fit_starts) == 1 and fit_starts[0] < soon


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("make", [problems.nk, problems.spin_glass, problems.folded_trap])
def test_clean_sparse_scores_keep_their_exact_model(make, seed, fit_starts):
    assert dsmga.maximize(make(36, seed=seed), 36, rng=seed).structure.complete and not fit_starts


def test_a_plateau_with_a_ripple_is_left_to_the_pyramid(fit_starts):
    result = dsmga.maximize(lambda x: leading_ones(x) + 0.001 * ripple(x), 40, rng=0, target=39.9)
    assert result.success and not fit_starts


def test_a_hierarchy_that_the_survey_missed_is_chunked_after_the_fit(monkeypatch):
    surveys = iter([lambda *_: iter(()), search.Chunking.run_if_advised])
    monkeypatch.setattr(search.Chunking, "run_if_advised", lambda *arguments: next(surveys)(*arguments))
    problem, rng = problems.hiff(64, seed=0), np.random.default_rng(0)
    result = dsmga.maximize(lambda x: problem(x) + 0.2 * rng.normal(), 64, rng=0, explain=False)
    assert problem(result.x) == problem.optimum and len(result.structure.levels) >= 5


def test_averaged_scores_follow_no_drift(bench_for):
    calls = itertools.count()
    bench = bench_for(lambda x: x[0] + 0.01 * next(calls), 20, noise=0.05)
    rows = bench.rng.integers(2, size=(400, 20), dtype=np.uint8)

    def step():
        yield rows[0]
        averaging, scores = Averaging(bench.context), []
        for row in rows:
            scores.append((yield from averaging.score(row)))
        return scores

    assert np.ptp(bench.run(step()) - rows[:, 0].astype(float)) < 0.8  # The drift itself spans 4.


def test_a_fit_that_gains_keeps_its_share():
    assert mixing_owed_by_fit(8_000, 0, 100) == mixing_owed_by_fit(30_000, 15_000, 100) == 0
    assert mixing_owed_by_fit(16_000, 0, 100) > 4 * 16_000


@pytest.mark.parametrize("bits", [1, 3])
def test_a_noisy_run_ends_once_every_average_is_known(bits):
    rng = np.random.default_rng(0)
    result = dsmga.maximize(lambda x: x.sum() + rng.normal(0, 0.1), bits, x0=[0] * bits, max_evaluations=60, rng=0)
    assert result.x.all()
