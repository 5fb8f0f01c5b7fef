import itertools
from dataclasses import dataclass, replace

import numpy as np
import pytest

import dsmga
from dsmga.archive import Archive
from dsmga.methods.base import Context, Method
from dsmga.methods.surrogate import SurrogateSearch, surrogate_share
from dsmga.structure import Structure


@dataclass(frozen=True)
class Surrogate(Method):
    name = "surrogate"

    def start(self, context, rng):
        return SurrogateSearch(context, rng)


def maximize(f, space, budget, seed=0, **options):
    return dsmga.maximize(f, space, method=Surrogate(), max_evaluations=budget, rng=seed, explain=False, **options)


def few_that_matter(x):
    return 9.0 * x[3] - 5 * x[17] + 3 * x[20] * x[21] + 2 * (x[30] ^ x[31]) - x[39]


@pytest.mark.parametrize("width", [1, 4])
def test_it_finds_the_few_variables_that_matter(width):
    assert maximize(few_that_matter, 40, 80, batch_size=width, target=14).success


@pytest.mark.parametrize("warp", [lambda y: y * 1e-200, lambda y: y * 1e307, lambda y: y if y > 3 else None])
def test_extreme_scores_and_failures_do_not_throw_it(warp):
    assert maximize(lambda x: warp(few_that_matter(x)), 40, 100, target=warp(14)).success


def test_most_evaluations_go_beyond_the_plateau_of_idle_variables():
    def ties(seed):
        couplings = np.random.default_rng(seed).integers(-9, 10, size=(15, 15))
        history = maximize(lambda x: (2.0 * x[:15] - 1) @ couplings @ (2.0 * x[:15] - 1), 40, 100).history
        return np.count_nonzero(history[1:] == np.maximum.accumulate(history)[:-1])

    assert np.mean([ties(seed) for seed in range(10)]) < 55  # Without a margin, about 65 tie.


def test_it_orders_numbers_by_value():
    space = dict.fromkeys("abc", np.random.default_rng(0).permutation(40).tolist())
    result = maximize(lambda x: -abs(x["a"] - 7) - abs(x["b"] - 30) - abs(x["c"] - 19), space, 60)
    assert result.fun >= -4


def test_it_swaps_features_at_the_limit_of_what_is_feasible():
    weights = np.random.default_rng(0).permutation(500)
    result = maximize(lambda x: x @ weights, 500, 150, feasible=lambda x: x.sum() <= 10)
    assert result.x.sum() == 10
    assert result.fun > 3800  # Ten at random give 2,500, and the best of 150 such draws about 3,650.


def test_it_moves_where_no_single_change_is_feasible():
    weights = np.random.default_rng(0).permutation(24)
    best = weights.reshape(6, 4).max(axis=1).sum()

    def one_hot(x):
        return bool((x.reshape(6, 4).sum(axis=1) == 1).all())

    assert maximize(lambda x: x @ weights, 24, 60, feasible=one_hot, x0=[1, 0, 0, 0] * 6, target=best).success


def test_it_leaves_a_spent_basin():
    def two_hills(x):
        return max(10.0 - x.sum(), 11.0 - 1.15 * (20 - x.sum()))

    found = [maximize(two_hills, 20, 400, seed, x0=[0] * 20, target=11).success for seed in range(6)]
    assert sum(found) >= 5


def test_it_works_with_thousands_of_variables_and_hundreds_of_choices():
    space = {f"v{index}": range(2 if index % 100 else 256) for index in range(2000)}
    history = maximize(lambda x: sum(value for name, value in x.items() if not name.endswith("00")), space, 25).history
    assert history.max() > history[:10].max() + 50


EFFECTS = np.array([0.3, 0.15, 0.1, 0.08, 0.05, 0, 0, 0, 0, 0, 0, 0])
FACTORS = {
    "cold": lambda rng, x, call: 2.0 if call < 3 else 1.0,
    "drift": lambda rng, x, call: np.exp(0.3 * np.sin(call / 20)),
    "slow and lucky": lambda rng, x, call: {7: 2.0, 12: 0.5}.get(call % 15, 1.0),
    "noisy choice": lambda rng, x, call: np.exp(0.3 * x[1] * rng.normal()),
}


@pytest.mark.parametrize(("name", "noise"), [*((name, 0.02) for name in FACTORS), ("slow and lucky", 0.0)])
def test_disturbances_do_not_capture_the_favourite(name, noise):
    searches, calls, rng = [], itertools.count(), np.random.default_rng(0)

    class Watched(Surrogate):
        def start(self, context, rng):
            searches.append(super().start(context, rng))
            return searches[-1]

    def seconds(x):
        return np.exp(x @ EFFECTS + noise * rng.normal()) * FACTORS[name](rng, x, next(calls))

    dsmga.minimize(seconds, 12, method=Watched(), max_evaluations=100, noisy=noise > 0, explain=False, rng=0)
    assert searches[-1].favourite @ EFFECTS == 0


def test_a_flat_objective_still_spends_the_budget():
    assert maximize(lambda x: 1.0, 8, 200).nfev == 200


def context(bits, **fields):
    sizes = np.full(bits, 2)
    return Context(sizes, Archive(sizes), Structure(tuple(map(str, range(bits)))), **fields)


def test_its_share_is_all_of_a_small_budget_and_none_of_an_ample_one():
    shares = [surrogate_share(context(60, budget=budget)) for budget in (100, 300, 2_500, 3_750, 5_000, None)]
    assert shares == [100, 300, 400, 200, 0, 0]
    assert [surrogate_share(context(bits, budget=5_000)) for bits in (100, 1_000, 10_000)] == [0, 0, 400]


def test_it_gives_way_to_a_structure_that_the_budget_can_try_in_full():
    small = context(60, budget=300)
    assert surrogate_share(replace(small, structure=replace(small.blank, groups=((0, 1, 2),)))) == 0
    assert surrogate_share(replace(small, structure=replace(small.blank, groups=(tuple(range(9)),)))) == 300
