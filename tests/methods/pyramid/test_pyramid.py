import math

import numpy as np
import pytest

import dsmga
from dsmga import problems
from dsmga.methods import Method
from dsmga.methods.pyramid import PyramidSearch

TRAP = problems.trap(40, seed=1)
ORDER, MASK = np.random.default_rng(0).permutation(60), np.random.default_rng(1).integers(2, size=60)


def run(f, space, **options):
    return dsmga.maximize(f, space, **{"method": "pyramid", "rng": 0, "noisy": False, "explain": False, **options})


def leading_ones(x):
    return np.cumprod(x[ORDER] ^ MASK).sum()


def driven(drive):
    """A method whose search is `drive(pyramid)`."""

    class Driven(Method):
        name = "driven"

        def start(self, context, rng):
            search = PyramidSearch(context, rng)
            search.run = lambda: drive(search)
            return search

    return Driven()


@pytest.mark.parametrize(
    ("problem", "budget"),
    [(TRAP, 8_000), (problems.hiff(64, seed=1), 10_000), (problems.nk(30, seed=1), 20_000)],
    ids=["trap", "hiff", "nk"],
)
def test_it_solves_structured_problems(problem, budget):
    assert run(problem, problem.n, target=problem.optimum, max_evaluations=budget).success


@pytest.mark.parametrize("batch_size", [1, 4])
def test_a_monotone_warp_changes_no_candidate(batch_size):
    problem, options = problems.spin_glass(36, seed=2), {"max_evaluations": 2_000, "batch_size": batch_size}
    plain, warped = run(problem, 36, **options), run(lambda x: math.exp(problem(x)), 36, **options)
    assert np.log(warped.history) == pytest.approx(plain.history)


def test_group_tests_climb_a_chain_in_far_fewer_than_n_trials_a_link():
    assert run(leading_ones, 60, target=60, max_evaluations=500).success


def test_the_mildest_losses_together_cross_a_valley():
    def rugged(x):  # Every fifth count of ones is a local optimum.
        ones = int((x ^ MASK).sum())
        return 60 if ones == 60 else ones // 5 * 5 + 4 - ones % 5

    assert run(rugged, 60, target=60, max_evaluations=6_000).success


def test_it_finds_a_needle_among_256_choices_and_solves_traps_of_three_choices():
    def f(x):
        blocks = [[x[f"v{at}"] for at in range(start, start + 3)] for start in range(0, 12, 3)]
        return (x["wide"] == 201) + sum(4 if block == [2, 2, 2] else block.count(0) for block in blocks)

    space = {"wide": range(256), "fixed": [0], **{f"v{at}": range(3) for at in range(12)}}
    assert run(f, space, target=17, max_evaluations=40_000).success


def test_failed_and_infeasible_candidates_are_worked_around():
    best = TRAP.solution

    def fragile(x):
        assert (x[:3] == best[:3]).any()
        return math.nan if x[5] != best[5] and x[6] != best[6] else TRAP(x)

    options = {"feasible": lambda x: (x[:3] == best[:3]).any(), "max_evaluations": 20_000}
    assert run(fragile, 40, target=TRAP.optimum, **options).success


def test_the_first_climb_starts_from_x0():
    x0 = TRAP.solution.copy()
    x0[7] ^= 1
    assert run(TRAP, 40, x0=x0, target=TRAP.optimum).nfev <= 41


def test_a_true_structure_saves_evaluations_and_a_wrong_one_is_survived():
    def cost(structure):
        return sum(run(TRAP, 40, structure=structure, target=TRAP.optimum, rng=seed).nfev for seed in range(4))

    plain = cost(None)
    assert cost(TRAP.groups) < plain / 2
    assert cost(problems.trap(40, seed=9).groups) < 2 * plain


def test_sixteen_workers_are_kept_busy():
    sizes = []

    def f(rows):
        sizes.append(len(rows))
        return TRAP(rows)

    result = run(f, 40, vectorized=True, batch_size=16, target=TRAP.optimum, max_evaluations=15_000)
    assert result.success and sum(math.ceil(size / 16) for size in sizes) * 15 <= sum(sizes)


def test_it_converges_at_the_optimum_and_reports_only_true_groups():
    problem = problems.trap(24, k=3, seed=3)
    result = run(lambda x: problem(x[:24]), 30)
    assert (result.stop, result.fun) == ("converged", problem.optimum) and "not proof" in result.message
    assert result.structure.groups == problem.groups
    assert result.structure.evidence[0].kind == "population"
    for group in problem.groups:
        assert result.structure.schemata[group][0] == tuple(problem.solution[list(group)])


@pytest.mark.parametrize("problem", [problems.onemax(30), problems.nk(30, k=2)], ids=["onemax", "chain"])
def test_no_group_is_claimed_beyond_the_true_ones(problem):
    structure = run(problem, 30, max_evaluations=3_000).structure
    assert all(max(group) - min(group) < len(group) + 2 for group in structure.groups)
    assert bool(structure.links) <= bool(problem.groups)


def test_added_optima_are_mixed_along_suggested_groups():
    def drive(search):
        for half in (TRAP.groups[:4], TRAP.groups[4:]):
            genes = TRAP.solution.astype(np.uint8)
            genes[np.ravel(half)] ^= 1
            search.add(genes, (yield genes[None]).item())
        search.suggest(TRAP.groups)
        yield from search.iterate()
        return "One round is over."

    assert run(TRAP, 40, method=driven(drive)).fun == TRAP.optimum
