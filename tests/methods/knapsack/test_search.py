import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

import dsmga
from dsmga import problems
from dsmga.methods import Method
from dsmga.methods.ascent import Solution
from dsmga.methods.knapsack.planes import Plane, highest_under
from dsmga.methods.knapsack.search import KnapsackSearch
from dsmga.methods.pyramid import PyramidSearch

RNG = np.random.default_rng(5)
VALUES, WEIGHTS, MASK = *RNG.integers(1, 101, size=(2, 30)), RNG.integers(2, size=30)
CAPACITY = WEIGHTS.sum() // 2
BEST = round(-milp(-VALUES, constraints=LinearConstraint(WEIGHTS, ub=CAPACITY), integrality=1, bounds=Bounds(0, 1)).fun)


class Assisted(Method):
    name = "assisted"

    def start(self, context, rng):
        def take_turns():
            knapsack = KnapsackSearch(context, rng)
            while True:
                yield from knapsack.take_turn(search.climb)
                yield from search.iterate()

        search = PyramidSearch(context, rng)
        search.run = take_turns
        return search


def run(f, space, method=None, **options):
    return dsmga.maximize(f, space, method=method or Assisted(), rng=0, noisy=False, explain=False, **options)


def knapsack(beyond):
    def f(x):
        gain, excess = (x ^ MASK) @ VALUES, (x ^ MASK) @ WEIGHTS - CAPACITY
        return gain if excess <= 0 else beyond(gain, excess)

    return f


@given(st.integers(0, 9_999), st.sampled_from([[2] * 9, [1, 2, 3, 4, 5, 2], [1], [7]]))
def test_the_highest_point_under_two_planes_is_that_of_enumeration(seed, sizes):
    rng, sizes = np.random.default_rng(seed), np.array(sizes)
    first, second = (Plane(rng.normal(), rng.normal(size=(len(sizes), sizes.max()))) for _ in range(2))
    every = np.array(list(product(*map(range, sizes))))
    best = highest_under(first, second, sizes, 1_000)
    assert (best < sizes).all()
    assert min(first.at(best), second.at(best)) == pytest.approx(np.minimum(first.at(every), second.at(every)).max())


@pytest.mark.parametrize("scale", [1, 1e-12, 0.1])
def test_a_linear_penalty_costs_about_four_evaluations_a_variable(scale):
    f = knapsack(lambda gain, excess: gain - 101 * excess)
    assert run(lambda x: scale * f(x), 30, target=scale * BEST, max_evaluations=140).success


@pytest.mark.parametrize(
    "beyond",
    [lambda gain, excess: 0, lambda gain, excess: math.nan, lambda gain, excess: gain - 100 - excess**2],
    ids=["cut off", "failure", "square"],
)
def test_any_other_penalty_has_its_boundary_learned(beyond):
    options = {"target": 0.99 * BEST, "max_evaluations": 500}
    assert run(knapsack(beyond), 30, **options).success
    assert not run(knapsack(beyond), 30, "pyramid", **options).success


def test_a_budget_given_as_feasible_is_learned_without_evaluations():
    f = knapsack(lambda gain, excess: math.nan)
    assert run(f, 30, feasible=lambda x: not math.isnan(f(x)), target=0.99 * BEST, max_evaluations=150).success


def test_named_choices_are_fitted_to_a_budget():
    values, costs = np.sort(np.random.default_rng(0).integers(1, 60, size=(2, 9, 3)))
    every, rows = np.array(list(product(range(3), repeat=9))), np.arange(9)

    def score(genes):
        return values[rows, genes].sum(axis=-1) - 60 * np.maximum(
            costs[rows, genes].sum(axis=-1) - costs[:, 1].sum(), 0
        )

    space = {f"v{at}": range(3) for at in rows}
    assert run(lambda x: score(list(x.values())), space, target=score(every).max(), max_evaluations=100).success


def test_an_objective_of_another_kind_is_turned_down_at_little_cost():
    problem, verdicts = problems.nk(30, seed=0), []

    class Asking(Assisted):
        def start(self, context, rng):
            def ask():
                knapsack = KnapsackSearch(context, rng)
                yield from knapsack.discover(Solution(context.x0, problem.optimum))
                verdicts.append(knapsack.found)
                return "Asked."

            search = super().start(context, rng)
            search.run = ask
            return search

    assert run(problem, 30, Asking(), x0=problem.solution).nfev <= 1 + 2 * 30 + 12
    assert verdicts == [False]
