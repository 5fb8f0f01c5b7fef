"""What every method promises, whatever it does inside."""

from collections import Counter

import numpy as np
import pytest

import dsmga
from dsmga import methods, problems

TRAP = problems.trap(20, k=4, seed=1)
CHOICES = {"a": [0, 1, 2], "fixed": ["only"], "b": [False, True], **{f"c{i}": [0, 1, 2, 3] for i in range(6)}}

pytestmark = pytest.mark.parametrize("method", methods.NAMES)


class Recorded:
    def __init__(self, function):
        self.function, self.seen, self.scores = function, [], []

    def __call__(self, x):
        self.seen.append(tuple(x.values() if isinstance(x, dict) else x.tolist()))
        self.scores.append(self.function(x))
        return self.scores[-1]


def named_score(x):
    return x["a"] * x["b"] + sum(x[f"c{i}"] == x[f"c{i + 1}"] for i in range(5)) + x["c0"] / 7


@pytest.mark.parametrize("budget", [1, 2, 7, 60, 700])
@pytest.mark.parametrize("batch_size", [1, 5])
def test_the_budget_is_spent_exactly(method, budget, batch_size):
    f = Recorded(TRAP)
    result = dsmga.maximize(f, TRAP.n, method=method, max_evaluations=budget, batch_size=batch_size, rng=0)
    assert result.nfev == len(f.seen) == budget
    assert result.history.tolist() == f.scores
    assert result.fun == max(f.scores) == TRAP(result.x)


def test_a_budget_just_short_of_the_space_is_spent(method):
    settings = {"dsmga++": methods.DSMGAPlusPlus(population=20), "dsmga": methods.DSMGA(population=20)}
    f = Recorded(np.sum)
    dsmga.maximize(f, 10, method=settings.get(method, method), max_evaluations=1000, noisy=False, rng=0)
    assert len(f.seen) == len(set(f.seen)) == 1000


@pytest.mark.parametrize("bits", [1, 2, 6])
def test_a_small_space_is_exhausted(method, bits):
    table = np.random.default_rng(bits).random((2,) * bits)
    result = dsmga.minimize(lambda x: table[tuple(x)], bits, method=method, max_evaluations=500, noisy=False, rng=0)
    assert (result.stop, result.nfev, result.fun) == ("exhausted", 2**bits, table.min())


def test_only_the_test_for_noise_repeats_a_candidate(method):
    f = Recorded(TRAP)
    result = dsmga.maximize(f, TRAP.n, method=method, max_evaluations=1500, rng=0)
    assert sum(count - 1 for count in Counter(f.seen).values()) <= 5
    assert str(result) and str(result.structure)
    assert len(f.seen) == 1500


def test_the_target_ends_the_run_at_once(method):
    f = Recorded(TRAP)
    result = dsmga.maximize(f, TRAP.n, method=method, target=TRAP.optimum, max_evaluations=300_000, rng=0)
    assert result.success and result.stop == "target"
    assert f.scores.index(TRAP.optimum) == len(f.scores) - 1


def test_without_limits_it_stops_by_a_stated_rule(method):
    result = dsmga.minimize(np.sum, 24, method=method, rng=0)
    assert (result.stop, result.fun) == ("converged", 0)


def test_the_objective_may_overwrite_its_argument(method):
    def vandal(x):
        assert x.dtype == np.int64
        score = TRAP(x)
        x[:] = 7
        return score

    options = {"method": method, "max_evaluations": 500, "rng": 0}
    plain, overwritten = (dsmga.maximize(f, TRAP.n, **options) for f in (TRAP, vandal))
    assert plain.history.tolist() == overwritten.history.tolist()


def test_every_interface_gives_the_same_candidates(method):
    options = {"method": method, "max_evaluations": 600, "rng": 3}
    one_by_one, batched, told = Recorded(TRAP), Recorded(TRAP), Recorded(TRAP)
    dsmga.maximize(one_by_one, TRAP.n, **options)
    dsmga.maximize(lambda rows: [batched(row) for row in rows], TRAP.n, vectorized=True, **options)
    optimizer = dsmga.Optimizer(TRAP.n, **options)
    while not optimizer.done:
        rows = optimizer.ask()
        optimizer.tell(rows, [told(row) for row in rows])
    assert one_by_one.seen == batched.seen == told.seen


def test_reading_the_structure_during_a_run_changes_nothing(method):
    def look(result):
        assert result.structure.names[0] == "x0"

    options = {"method": method, "max_evaluations": 300, "rng": 3, "target": 99}
    watched, plain = dsmga.maximize(TRAP, TRAP.n, callback=look, **options), dsmga.maximize(TRAP, TRAP.n, **options)
    assert watched.history.tolist() == plain.history.tolist()


@pytest.mark.parametrize("failure", [None, np.nan])
def test_failures_are_never_best_and_do_not_stop_the_search(method, failure):
    def f(x):
        return failure if x[0] and x[1] else x.sum() + x[0]

    result = dsmga.maximize(f, 16, method=method, target=16, max_evaluations=30_000, rng=0)
    assert result.x.tolist() == [1, 0] + [1] * 14


def test_nothing_but_failures_stops_early(method):
    result = dsmga.maximize(lambda x: None, 30, method=method, max_evaluations=10_000, rng=0)
    assert (result.stop, result.success, result.x) == ("failures", False, None)
    assert result.nfev <= 200


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_an_exception_carries_the_best_so_far(method, error):
    def fragile(x):
        if len(f.scores) == 250:
            raise error
        return TRAP(x)

    f = Recorded(fragile)
    with pytest.raises(error) as caught:
        dsmga.maximize(f, TRAP.n, method=method, max_evaluations=1000, rng=0)
    assert (caught.value.result.nfev, caught.value.result.fun) == (250, max(f.scores))


def test_named_choices_are_searched_like_bits(method):
    result = dsmga.maximize(named_score, CHOICES, method=method, target=7 + 3 / 7, max_evaluations=30_000, rng=0)
    assert result.x == {"a": 2, "fixed": "only", "b": True, **{f"c{i}": 3 for i in range(6)}}


def test_x0_comes_first_and_only_feasible_candidates_follow(method):
    f, x0 = Recorded(lambda x: float(x @ np.arange(40))), [1] + [0] * 39
    dsmga.maximize(f, 40, method=method, x0=x0, feasible=lambda x: x.sum() <= 3, max_evaluations=600, rng=0)
    assert f.seen[0] == tuple(x0)
    assert len(f.seen) == 600 and max(map(sum, f.seen)) == 3


@pytest.mark.parametrize("score", [lambda x: 1.0, lambda x: 1e306 * x.sum(), lambda x: 1e-310 * x.sum()])
@pytest.mark.filterwarnings("error")
def test_constant_huge_and_tiny_scores_are_safe(method, score):
    result = dsmga.maximize(score, 14, method=method, max_evaluations=700, rng=0)
    assert result.nfev == 700 and result.fun == score(result.x)
