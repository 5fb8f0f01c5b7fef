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


def maximize(f, space, budget, **options):
    return dsmga.maximize(f, space, method=Surrogate(), max_evaluations=budget, rng=0, explain=False, **options)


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

    assert np.mean([ties(seed) for seed in range(3)]) < 48  # Without bold climbs, about 60 tie.


def test_it_uses_the_order_of_many_choices():
    space = {name: range(40) for name in "abc"}
    result = maximize(lambda x: -abs(x["a"] - 7) - abs(x["b"] - 30) - abs(x["c"] - 19), space, 60)
    assert result.fun >= -4


def test_it_swaps_features_at_the_limit_of_what_is_feasible():
    weights = np.random.default_rng(0).permutation(500)
    result = maximize(lambda x: x @ weights, 500, 150, feasible=lambda x: x.sum() <= 10)
    assert result.x.sum() == 10
    assert result.fun > 3800  # Ten at random give 2,500, and the best of 150 such draws about 3,650.


def test_a_flat_objective_still_spends_the_budget():
    assert maximize(lambda x: 1.0, 8, 200).nfev == 200


def context(bits, **fields):
    sizes = np.full(bits, 2)
    return Context(sizes, Archive(sizes), Structure(tuple(map(str, range(bits)))), **fields)


def test_its_share_is_all_of_a_small_budget_and_none_of_an_ample_one():
    shares = [surrogate_share(context(60, budget=budget)) for budget in (100, 300, 100_000, None)]
    assert shares == [100, 300, 0, 0]


def test_it_gives_way_to_a_structure_that_the_budget_can_try_in_full():
    small = context(60, budget=300)
    assert surrogate_share(replace(small, structure=replace(small.blank, groups=((0, 1, 2),)))) == 0
    assert surrogate_share(replace(small, structure=replace(small.blank, groups=(tuple(range(9)),)))) == 300
