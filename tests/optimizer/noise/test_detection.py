import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsmga


def run(f, space=16, **options):
    calls = []
    result = dsmga.maximize(
        lambda x: calls.append(tuple(x)) or f(x), space, **{"method": "pyramid", "rng": 0, **options}
    )
    return result, Counter(calls)


def once_off(f, call, by):
    calls = itertools.count()
    return lambda x: f(x) + by * (next(calls) == call)


@given(
    st.integers(0, 10**6), st.integers(2, 12), st.none() | st.integers(5, 150), st.booleans(), st.sampled_from([1, 4])
)
def test_an_exact_answer_is_repeated_and_five_repeats_are_the_most(seed, bits, budget, with_baseline, width):
    couplings = np.random.default_rng(seed).normal(size=(bits, bits))
    options = {"max_evaluations": budget, "x0": [0] * bits if with_baseline else None, "batch_size": width}
    result, calls = run(lambda x: x @ couplings @ x, bits, rng=seed, **options)
    assert (result.fun_error, calls.total() - len(calls) <= 5) == (0, True)
    assert calls[tuple(result.x)] > 1 or (budget == 2**bits and "assumes exact" in result.message)


def test_an_answer_that_could_not_be_repeated_says_so():
    assert run(sum, callback=lambda result: result.nfev > 5)[0].message.endswith("was not repeated.")
    optimizer = dsmga.Optimizer(16, max_evaluations=8, batch_size=8, rng=0)
    optimizer.tell(batch := optimizer.ask(), batch @ 2 ** np.arange(16))
    assert (len(batch), optimizer.result.message.endswith("was not repeated.")) == (8, True)


@pytest.mark.parametrize(("budget", "step"), [(50, 20), (50, 40), (200, 30), (200, 100), (200, 180)])
def test_a_change_of_level_without_noise_is_no_gain(budget, step):
    calls = itertools.count()
    result, _ = run(lambda x: 1.0 * (next(calls) >= step), x0=[0] * 16, max_evaluations=budget, method="auto")
    assert (result.x.sum(), result.gain.size) == (0, 0)


def test_a_budget_that_only_covers_the_space_says_what_it_assumes():
    result, _ = run(lambda x: x @ [1, 2, 4], 3, max_evaluations=8)
    assert (result.stop, result.fun, "assumes exact scores" in result.message) == ("exhausted", 7, True)
    assert run(lambda x: x @ [1, 2, 4], 3, max_evaluations=9)[0].message.endswith("so the best is optimal.")


@pytest.mark.parametrize("call", [0, 2, 30, 100, 150, 197, 198])
@pytest.mark.parametrize("x0", [None, [0] * 16])
def test_one_lucky_score_is_never_the_answer(call, x0):
    result, _ = run(once_off(lambda x: x[:10].sum(), call, 50), max_evaluations=200, x0=x0)
    assert (result.fun, result.x[:10].sum(), result.nfev, result.structure.groups) == (10, 10, 200, ())


@pytest.mark.parametrize("call", range(2, 250, 31))
def test_one_slow_score_makes_no_link(call):
    result, _ = run(once_off(lambda x: 3 * x[:4].sum(), call, -30), 8, method="auto", max_evaluations=300)
    assert (result.fun, result.structure.links) == (12, ())


@pytest.mark.parametrize("width", [1, 8])
def test_a_choice_that_is_only_lucky_does_not_exhaust_the_space(width):
    for seed in range(5):
        rng = np.random.default_rng(seed)
        options = {"x0": [0] * 4, "max_evaluations": 300, "batch_size": width, "rng": seed}
        result, _ = run(lambda x, rng=rng: x[1] + x[0] * rng.normal(-3, 4), 4, **options)
        assert (result.stop, result.nfev, result.x[0]) == ("budget", 300, 0)


def test_a_cold_start_without_noise_is_no_gain():
    for budget in 20, 200, None:
        calls = itertools.count()
        result, _ = run(lambda x, calls=calls: -1.0 * (next(calls) < 3), 6, x0=[0] * 6, max_evaluations=budget)
        assert (result.x.sum(), result.fun, result.gain.size) == (0, 0, 0)


def test_repeats_that_the_caller_tells_show_noise_too():
    optimizer = dsmga.Optimizer(8, target=9, rng=0)
    optimizer.tell([[0] * 8, [0] * 8, *np.eye(8, dtype=int)], [1, 2, *range(8)])
    optimizer.tell(optimizer.ask(1), [10])
    assert not optimizer.done
    assert optimizer.result.fun_error > 0
