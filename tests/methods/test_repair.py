import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsmga
from dsmga import Choice, Int, Real
from dsmga.methods.repair import repaired
from dsmga.methods.sampling import random_rows
from dsmga.optimizer.run import Run
from dsmga.space import Space

WEIGHTS = np.random.default_rng(0).permutation(30) + 1


def total(bits):
    return " + ".join(f"x{bit}" for bit in bits)


TIED = {
    "one-hot": (
        [f"{total(range(at, at + 5))} == 1" for at in range(0, 30, 5)],
        lambda x: (x.reshape(6, 5).sum(1) == 1).all(),
    ),
    "6 of 30": ([f"{total(range(30))} == 6"], lambda x: x.sum() == 6),
}
BEST = {"one-hot": WEIGHTS.reshape(6, 5).max(1).sum(), "6 of 30": np.sort(WEIGHTS)[-6:].sum()}


def ruled(kind, declared):
    return {"constraints": TIED[kind][0]} if declared else {"feasible": TIED[kind][1]}


@given(st.sampled_from(list(TIED)), st.booleans(), st.integers(0, 29), st.integers(0, 99))
def test_a_repair_keeps_the_change_and_adds_the_one_that_it_needs(kind, declared, bit, seed):
    options, rng = ruled(kind, declared), np.random.default_rng(seed)
    context = Run(Space(30, options.pop("constraints", None)), "maximize", x0=[1, 0, 0, 0, 0] * 6, **options).context
    (base,) = random_rows(context, rng, 1)
    changed = base.copy()
    changed[bit] ^= 1
    mended = repaired(context, changed, rng, base)
    assert TIED[kind][1](base) and TIED[kind][1](mended)
    assert (mended[bit], np.count_nonzero(mended != base)) == (changed[bit], 2)


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("kind", TIED)
@pytest.mark.parametrize("options", [{"max_evaluations": 100}, {"method": "pyramid"}, {"batch_size": 4}], ids=str)
def test_the_optimum_is_found_where_no_single_change_is_feasible(kind, declared, options):
    def score(x):
        assert TIED[kind][1](x)
        return WEIGHTS @ x

    assert dsmga.maximize(score, 30, rng=0, target=BEST[kind], **ruled(kind, declared), **options).success


def test_without_limits_a_tied_search_converges_at_the_optimum():
    result = dsmga.maximize(lambda x: WEIGHTS @ x, 30, rng=0, **ruled("one-hot", False))
    assert (result.fun, result.stop) == (BEST["one-hot"], "converged")


def test_a_tied_search_finds_the_optimum_under_noise():
    rng, options = np.random.default_rng(0), {"max_evaluations": 200, "rng": 0, **ruled("one-hot", True)}
    assert WEIGHTS @ dsmga.maximize(lambda x: WEIGHTS @ x + rng.normal(0, 0.2), 30, **options).x == BEST["one-hot"]


@pytest.mark.parametrize(
    "rule", [{"constraints": ["n % block == 0"]}, {"feasible": lambda x: x["n"] % x["block"] == 0}]
)
def test_numbers_that_must_divide_move_together(rule):
    space = {"n": Int(1, 4096), "block": Int(1, 256)}
    options = {"max_evaluations": 100, "rng": 0, **rule}
    result = dsmga.minimize(lambda x: abs(x["n"] - 2310) / 50 + abs(x["block"] - 77) / 10, space, **options)
    assert all(trial["n"] % trial["block"] == 0 for trial in result.trials)
    assert result.fun < 0.5


def test_shares_of_a_mixture_add_up_exactly_and_stay_short():
    space, best = dict.fromkeys("abc", Real(0, 1)), {"a": 0.2, "b": 0.5, "c": 0.3}
    options = {"constraints": ["a + b + c == 1"], "max_evaluations": 60, "rng": 0}
    result = dsmga.minimize(lambda x: math.dist(x.values(), best.values()), space, **options)
    assert result.x == pytest.approx(best, abs=0.02)
    assert all(sum(round(trial[name] * 10_000) for name in "abc") == 10_000 for trial in result.trials)


@pytest.mark.parametrize("method", ["auto", "pyramid", "dsmga++"])
@pytest.mark.parametrize("rule", [{"constraints": [f"{total(range(22))} == 2"]}, {"feasible": lambda x: x.sum() == 2}])
def test_the_budget_is_spent_up_to_the_last_feasible_candidate(method, rule):
    options = {"method": method, "max_evaluations": math.comb(22, 2), "noisy": False, "rng": 0, **rule}
    result = dsmga.maximize(lambda x: WEIGHTS[:22] @ x, 22, **options)
    assert len({tuple(trial.values()) for trial in result.trials}) == math.comb(22, 2)


def test_a_huge_product_of_few_distinct_candidates_is_exhausted():
    space = {"branch": range(12)} | {f"own{one}": Choice(range(5), when=f"branch == {one}") for one in range(12)}
    result = dsmga.maximize(lambda x: sum(x.values()), space, max_evaluations=500, noisy=False, rng=0)
    assert (result.nfev, result.fun, result.stop) == (60, 15, "exhausted")


def test_an_assignment_needs_four_changes_at_once():
    costs = WEIGHTS[:25].reshape(5, 5)
    lines = [*np.arange(25).reshape(5, 5), *np.arange(25).reshape(5, 5).T]
    best = min(costs[range(5), order].sum() for order in itertools.permutations(range(5)))
    options = {"constraints": [f"{total(line)} == 1" for line in lines], "max_evaluations": 50, "rng": 0}
    assert dsmga.minimize(lambda x: costs.ravel() @ x, 25, **options).fun == best


@pytest.mark.parametrize(("rule", "count"), [("1234560 <= a <= 1234570", 11), ("a in (5, 77777, 1234567)", 3)])
def test_the_few_allowed_values_of_a_wide_range_are_all_found(rule, count):
    options = {"constraints": [rule], "max_evaluations": 2 * count, "noisy": False, "rng": 0}
    result = dsmga.minimize(lambda x: x["a"] + x["b"], {"a": Int(0, 10**7), "b": [0, 1]}, **options)
    assert len({tuple(trial.values()) for trial in result.trials}) == 2 * count
