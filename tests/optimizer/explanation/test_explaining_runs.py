from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsmga
from dsmga.archive import Archive
from dsmga.methods.base import Context, Method, Search
from dsmga.methods.sampling import flipped, mutated
from dsmga.optimizer.explanation.surroundings import ModelledSurroundings
from dsmga.structure import Evidence, Term


@dataclass(frozen=True)
class Drift(Method):
    """A (1+1) EA that accepts ties, and so gathers passengers. It claims to have learned `learned`."""

    name = "drift"
    learned: tuple = ()
    rounds: int = 10**9

    def start(self, context, rng):
        method = self

        class Walk(Search):
            def run(self):
                parent, score = context.archive.row(context.archive.best), context.archive.best_score
                for _ in range(method.rounds):
                    changes = max(3, len(parent) // 20)
                    rows = np.array([mutated(parent, context.sizes, rng, rng.integers(changes) + 1) for _ in range(3)])
                    scores = yield rows
                    if scores.max() >= score:
                        parent, score = rows[scores.argmax()], scores.max()
                return "Walked."

            def structure(self):
                return replace(context.blank, **dict(method.learned))

        return Walk(context, rng)


def gated(x):
    return 5.0 * x[0] + 3 * x[0] * x[1] + 2 * x[2] * x[3] + x[4]


def run(f=gated, space=40, **options):
    calls = []
    result = dsmga.maximize(lambda x: calls.append(x.copy()) or f(x), space, **{"method": Drift(), "rng": 0, **options})
    return result, np.array(calls)


def flip(x, *variables):
    x = x.copy()
    x[list(variables)] ^= 1
    return x


@pytest.mark.parametrize("width", [1, 8])
def test_the_winner_is_pruned_to_the_changes_that_matter(width):
    result, _ = run(x0=[0] * 40, max_evaluations=600, batch_size=width)
    found = result.structure.explanation
    assert result.x.tolist() == [1] * 5 + [0] * 35
    assert (found.score, found.baseline_score, found.untested, found.inert) == (11, 0, (), ())
    assert [effect[:3] for effect in found.effects] == [(0, 0, 8), (1, 0, 3), (2, 0, 2), (3, 0, 2), (4, 0, 1)]
    assert found.interactions == ((0, 1, 3, 0, 0, 1, False), (2, 3, 2, 0, 2, 1, True))
    assert result.structure.groups == ((0, 1), (2, 3))
    relations = [result.structure.relation(0, other) for other in (1, 2, 9)]
    assert relations == ["interacts", "independent", "untested"]


@given(st.integers(0, 10**6), st.integers(1, 200), st.booleans(), st.sampled_from([1, 4]))
def test_every_figure_is_true_of_the_returned_solution(seed, budget, with_baseline, width):
    rng = np.random.default_rng(seed)
    couplings = rng.integers(-3, 4, (14, 14)) * (rng.random((14, 14)) < 0.15)
    f, x0 = lambda x: float(x @ couplings @ x), rng.integers(2, size=14) if with_baseline else None
    result, calls = run(f, 14, x0=x0, max_evaluations=budget, rng=seed, batch_size=width)
    assert len(calls) == budget <= len(np.unique(calls, axis=0)) + 5
    assert result.fun == f(result.x) == max(map(f, calls))
    if (found := result.structure.explanation) is None:
        return
    x, seen = result.x, set(map(tuple, calls))
    assert found.solution == tuple(x)
    for variable, size in [(effect.variable, effect.size) for effect in found.effects] + [(v, 0) for v in found.inert]:
        assert tuple(flip(x, variable)) in seen
        assert size == f(x) - f(flip(x, variable))
    for a, b, size in [pair[:3] for pair in found.interactions] + [(*pair, 0) for pair in found.independent]:
        assert tuple(flip(x, a, b)) in seen
        assert size == f(x) - f(flip(x, a)) - f(flip(x, b)) + f(flip(x, a, b))
    covered = sorted([effect.variable for effect in found.effects] + list(found.inert + found.untested))
    assert covered == (list(range(14)) if x0 is None else np.flatnonzero(x != x0).tolist())


@pytest.mark.parametrize(("budget", "most"), [(100, 25), (400, 100), (4000, 60)])
def test_explaining_takes_a_quarter_at_most_and_no_more_than_it_needs(budget, most):
    _, explained = run(x0=[0] * 40, max_evaluations=budget)
    _, plain = run(x0=[0] * 40, max_evaluations=budget, explain=False)
    assert 0 < len(set(map(tuple, explained)) - set(map(tuple, plain))) <= most
    assert len(explained) == budget


def test_a_run_with_a_target_gives_nothing_to_explaining():
    plain, _ = run(target=11, explain=False)
    result, _ = run(target=11, max_evaluations=plain.nfev)
    assert result.success
    assert result.structure.explanation is None


def test_without_a_budget_the_explanation_follows_convergence():
    result, _ = run(space=12, method=Drift(rounds=60))
    assert (result.stop, result.structure.groups) == ("converged", ((0, 1), (2, 3)))
    assert result.structure.irrelevant == tuple(range(5, 12))


def test_flips_never_replace_learned_groups():
    result, _ = run(space=12, method=Drift((("groups", ((0, 1, 7),)),)), max_evaluations=500)
    assert result.structure.groups == ((0, 1, 7),)
    assert 7 not in result.structure.irrelevant
    assert result.structure.relation(2, 3) == "interacts"


def test_an_exact_model_saves_the_flips():
    terms = (Term((0,), (1,), 5), Term((0, 1), (1, 1), 3), Term((2, 3), (1, 1), 2), Term((4,), (1,), 1))
    method = Drift((("terms", terms), ("base", (0,) * 40), ("evidence", (Evidence("exact model", "", 200),))))
    result, calls = run(method=method, x0=[0] * 40, max_evaluations=600)
    _, plain = run(method=method, x0=[0] * 40, max_evaluations=600, explain=False)
    measured = run(x0=[0] * 40, max_evaluations=600)[0].structure.explanation
    assert result.structure.explanation == replace(measured, modelled=True)
    assert len(set(map(tuple, calls)) - set(map(tuple, plain))) <= 1


def test_thousands_of_passengers_go_in_few_evaluations():
    result, _ = run(space=3000, x0=[0] * 3000, max_evaluations=1000)
    assert result.x.sum() == len(result.structure.explanation.effects) <= 5


def test_pruning_that_cannot_finish_leaves_flips_for_the_effects():
    weights = np.random.default_rng(0).normal(size=2000) * (np.arange(2000) % 2)
    result, _ = run(lambda x: x @ weights, 2000, x0=[0] * 2000, max_evaluations=600)
    found = result.structure.explanation
    assert found.effects
    assert found.untested


def test_failing_and_infeasible_flips_are_told_apart():
    def f(x):
        return None if x[5] == 0 else gated(x)

    result, calls = run(f, 12, max_evaluations=500, feasible=lambda x: x[6] == 1)
    found = result.structure.explanation
    assert (found.required, found.untested) == ((5,), (6,))
    assert calls[:, 6].all()


def test_minimising_keeps_the_signs_of_the_score():
    result = dsmga.minimize(lambda x: 100 - gated(x), 40, method=Drift(), x0=[0] * 40, max_evaluations=600, rng=0)
    found = result.structure.explanation
    assert (found.score, found.baseline_score, found.effects[0].size, found.interactions[0].size) == (89, 100, -8, -3)


def test_jitter_is_neither_an_effect_nor_a_reason_to_keep_a_change():
    rng = np.random.default_rng(0)
    result, _ = run(lambda x: gated(x) + 1e-12 * rng.random(), x0=[0] * 40, max_evaluations=600)
    assert (result.x.sum(), result.fun_error, result.structure.groups) == (5, 0, ((0, 1), (2, 3)))


def test_under_noise_only_real_effects_are_claimed():
    rng = np.random.default_rng(0)
    result, _ = run(lambda x: gated(x) + 0.2 * rng.normal(), 20, max_evaluations=2000)
    found = result.structure.explanation
    assert {effect.variable for effect in found.effects} == set(range(5))
    assert all(abs(size - (11 - gated(flip(result.x, one)))) < 4 * error for one, _, size, error in found.effects)
    assert result.structure.groups == ((0, 1), (2, 3))
    assert result.structure.irrelevant == ()


def test_under_noise_passengers_are_pruned():
    rng = np.random.default_rng(0)
    result, _ = run(lambda x: gated(x) + 0.2 * rng.normal(), 20, x0=[0] * 20, max_evaluations=2000)
    assert result.x[:5].all()
    assert result.x.sum() <= 7


@given(st.integers(0, 10**6))
def test_flips_worked_out_from_a_model_agree_with_its_sum(seed):
    rng, sizes = np.random.default_rng(seed), np.full(5, 3)
    scopes = [tuple(sorted(rng.permutation(5)[: rng.integers(1, 5)].tolist())) for _ in range(25)]
    terms = [Term(scope, tuple(rng.integers(3, size=len(scope)).tolist()), rng.normal()) for scope in scopes]

    def f(genes):
        return sum(term.size for term in terms if tuple(genes[list(term.variables)]) == term.values)

    centre, archive = rng.integers(3, size=5, dtype=np.uint8), Archive(sizes)
    archive.add(archive.key(centre), centre, f(centre))
    around = ModelledSurroundings(Context(sizes, archive, dsmga.Structure(tuple("abcde"))), centre, None, terms)
    singles = around.flips(range(5), 100)
    for flips in [*zip(singles), *(pair for pair in combinations(singles, 2) if pair[0][0] != pair[1][0])]:
        assert around.at(*flips).mean == pytest.approx(f(flipped(centre, flips)))
