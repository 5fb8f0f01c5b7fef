import itertools
from dataclasses import dataclass

import numpy as np
import pytest

import dsmga
from benchmarks.costly import measuring
from dsmga.evaluation.reading import read_result
from dsmga.methods.base import Method, Search
from dsmga.methods.sampling import random_rows


@dataclass(frozen=True)
class Favouring(Method):
    """Samples at random, and names a favourite that it never scores."""

    name = "favouring"
    favourite: tuple
    samples: int = 10**9

    def start(self, context, rng):
        method = self

        class Sampling(Search):
            def run(self):
                self.favourite = np.array(method.favourite, np.uint8)
                for _ in range(method.samples):
                    yield random_rows(context, rng, 1)[0]
                return "Sampled."

            def structure(self):
                return context.blank

        return Sampling(context, rng)


ALL_ON = Favouring((1,) * 10)


def noisy(f, deviation, seed=0):
    rng = np.random.default_rng(seed)
    return lambda x: f(x) + deviation * rng.normal()


@pytest.mark.parametrize("parts", measuring.DISTURBANCES, ids=", ".join)
def test_a_flat_objective_gives_no_claim(parts):
    for seed, (x0, width) in enumerate(itertools.product([measuring.BASELINE, None], [1, 4])):
        result = measuring.run(parts, 0, seed, x0=x0, method="pyramid", max_evaluations=200, batch_size=width)
        assert not measuring.claims_anything(result)
        assert ("Nothing beat the baseline." in str(result)) == (x0 is not None)


@pytest.mark.parametrize("parts", measuring.DISTURBANCES, ids=", ".join)
def test_explaining_a_flat_objective_finds_nothing(parts):
    rng, calls, x = np.random.default_rng(0), itertools.count(), dict.fromkeys(measuring.SPACE, 1)

    def f(setting):
        call = next(calls)
        return 1 + sum(measuring.PARTS[part](setting, 1, call, rng) for part in parts)

    found = dsmga.explain(f, measuring.SPACE, x, x0=measuring.BASELINE, max_evaluations=200, rng=0).explanation
    assert (found.effects, found.interactions, found.gain.low <= 0 <= found.gain.high) == ((), (), True)


@pytest.mark.parametrize("method", dsmga.methods.NAMES)
def test_a_population_that_a_drift_has_shaped_shows_no_groups(method):
    for seed in range(4):
        result = measuring.run(["drift"], 0, seed, method=method, max_evaluations=120 if method == "auto" else 200)
        assert not measuring.claims_anything(result)


def test_a_population_still_shows_its_groups_under_noise():
    problem = dsmga.problems.trap(20, k=4, seed=0)
    found = dsmga.discover(noisy(problem, 0.03), 20, "dsmga++", max_evaluations=6000, rng=0)
    assert found.groups == problem.groups


def test_real_changes_are_kept_idle_ones_go_and_the_interval_holds():
    parts, options = ["noise", "cold start", "drift", "slow"], {"method": ALL_ON, "max_evaluations": 200}
    results = [measuring.run(parts, 0.08, seed, x0=measuring.BASELINE, **options) for seed in range(20)]
    assert sum(list(result.x.values()) == [1] * 3 + [0] * 7 for result in results) >= 18
    assert sum(one.gain.low < 1 - measuring.true_time(one.x, 0.08) < one.gain.high for one in results) >= 19
    assert sum(len(result.structure.explanation.effects) == 3 for result in results) >= 16


@pytest.mark.parametrize(
    ("f", "best"),
    [(lambda x: 10 * max(x[:3]), 10), (lambda x: 10 * min(x[:3]), 10), (lambda x: 0.6 * x.sum(), 4)],
    ids=["stand in for each other", "work only together", "are each too small to show"],
)
def test_changes_that_help_as_a_set_are_kept(f, best):
    for seed in range(4):
        result = dsmga.maximize(noisy(f, 1, seed), 10, x0=[0] * 10, method=ALL_ON, max_evaluations=300, rng=seed)
        assert f(result.x) >= best


def test_a_noisy_choice_in_the_winner_does_not_hide_the_real_changes():
    options = {"x0": measuring.BASELINE, "method": ALL_ON, "max_evaluations": 200}
    results = [measuring.run(["noise", "noisy choice"], 0.06, seed, **options) for seed in range(10)]
    assert sum(list(result.x.values()) == [1] * 3 + [0] * 7 for result in results) >= 7


def test_an_effect_is_that_in_the_answer_and_not_beside_a_change_that_went():
    f = noisy(lambda x: max(10 * x[0], 7 * x[1]) + 5 * x[2], 0.1)
    result = dsmga.maximize(f, 10, x0=[0] * 10, method=ALL_ON, max_evaluations=300, rng=0)
    assert np.flatnonzero(result.x).tolist() == [0, 2]
    assert [effect.size for effect in result.structure.explanation.effects] == pytest.approx([10, 5], abs=0.3)


def test_a_choice_that_is_often_far_slower_is_no_gain():
    for seed in range(4):
        rng = np.random.default_rng(seed)
        f = noisy(lambda x, rng=rng: x[0] * (1 - 20 * (rng.random() < 0.3)), 0.1, seed)
        assert not dsmga.maximize(f, 10, x0=[0] * 10, method=ALL_ON, max_evaluations=600, rng=seed).x[0]


def test_a_favourite_loses_only_to_a_rival_that_is_shown_to_be_better():
    def winners(f):
        options = {"method": ALL_ON, "max_evaluations": 400, "explain": False}
        return [dsmga.maximize(noisy(f, 1, seed), 10, rng=seed, **options).x for seed in range(8)]

    assert sum(x.all() for x in winners(lambda x: 0.05 * x.sum())) >= 7
    assert not any(x[0] for x in winners(lambda x: -4.0 * x[0]))


@pytest.mark.parametrize("x0", [None, [0] * 220])
def test_without_a_budget_the_closing_ends_soon_even_under_endless_drift(x0):
    calls = itertools.count()
    f = noisy(lambda x: x[:200].sum() + 0.001 * next(calls), 0.3)
    result = dsmga.maximize(f, 220, x0=x0, method=Favouring((1,) * 220, samples=8000), rng=0)
    assert (result.stop, result.x[:200].sum() >= 199, result.nfev < 8000 + 6000) == ("converged", True, True)


def test_reviews_take_a_small_share_of_a_long_run():
    seen, f = [], noisy(np.sum, 1)
    options = {
        "method": Favouring((1,) * 60),
        "max_evaluations": 30_000,
        "callback": lambda result: result.nfev >= 3000,
    }
    dsmga.maximize(lambda x: seen.append(x.tobytes()) or f(x), 60, rng=0, **options)
    assert len(seen) - len(set(seen)) < 0.04 * len(seen)


def test_a_target_that_is_met_comes_with_its_gain():
    result = dsmga.maximize(noisy(np.sum, 0.3), 8, x0=[0] * 8, target=7.5, max_evaluations=900, method="pyramid", rng=0)
    assert (result.stop, result.x.sum(), result.gain.low < 8 < result.gain.high) == ("target", 8, True)


def test_a_noisy_choice_does_not_meet_the_target_by_trying_often():
    options = {"target": 0.97, "max_evaluations": 300, "method": "pyramid"}
    assert sum(measuring.run(["noise", "noisy choice"], 0, seed, **options).success for seed in range(10)) <= 1


def test_a_target_that_only_the_best_just_meets_ends_the_run():
    result = dsmga.maximize(noisy(np.sum, 0.5), 10, target=10, max_evaluations=5000, method="pyramid", rng=0)
    assert (result.stop, result.x.sum()) == ("target", 10)


def test_a_baseline_that_meets_the_target_is_kept():
    result = dsmga.maximize(noisy(lambda x: 5, 0.3), 8, x0=[0] * 8, target=3, rng=0)
    assert (result.stop, result.x.sum()) == ("target", 0)


def test_changes_that_cannot_be_undone_stay():
    def f(x, score=noisy(lambda x: 5 * x[0], 0.1)):  # noqa: B008
        return None if x[0] and not x[1] else score(x)

    options = {"method": ALL_ON, "max_evaluations": 300, "feasible": lambda x: x[2] or not x[0]}
    result = dsmga.maximize(f, 10, x0=[0] * 10, rng=0, **options)
    found = result.structure.explanation
    assert (np.flatnonzero(result.x).tolist(), found.required, found.infeasible) == ([0, 1, 2], (1,), (2,))


def test_a_baseline_that_fails_has_no_gain():
    f = noisy(np.sum, 0.1)
    result = dsmga.maximize(lambda x: f(x) if x.any() else None, 10, x0=[0] * 10, method=ALL_ON, max_evaluations=200)
    assert (result.x.sum(), result.gain) == (10, None)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_huge_and_tiny_noisy_scores_are_safe(scale):
    f = noisy(lambda x: x[0], 0.1)
    result = dsmga.maximize(lambda x: scale * f(x), 10, x0=[0] * 10, method=ALL_ON, max_evaluations=200, rng=0)
    assert result.gain.low < scale < result.gain.high
    assert len(str(result.structure)) < 1000


@pytest.mark.parametrize("explain", [True, False])
def test_a_journal_keeps_the_gain(tmp_path, explain):
    options = {"x0": [0] * 10, "method": "pyramid", "max_evaluations": 120, "journal": tmp_path / "a.journal"}
    f = noisy(lambda x: -3.0 * x[0], 0.1)
    result = dsmga.minimize(f, 10, rng=0, explain=explain, **options)
    assert result.gain.low < 3 < result.gain.high
    assert read_result(options["journal"]).gain == dsmga.minimize(f, 10, **options).gain == result.gain
    assert dsmga.minimize(f, 10, **options | {"max_evaluations": 50}).gain == result.gain


@pytest.mark.parametrize("parts", [["noise"], ["noise", "cold start"]], ids=", ".join)
def test_a_short_run_leaves_idle_changes_out_too(parts):
    results = [measuring.run(parts, 0.1, seed, x0=measuring.BASELINE, max_evaluations=50) for seed in range(30)]
    changes = np.array([list(result.x.values()) for result in results])
    assert changes[:, :3].mean() > 0.9 and changes[:, 3:].any(axis=1).mean() <= 0.2  # It is about 0.1.


def test_a_short_run_keeps_most_of_many_small_changes():
    results = [dsmga.maximize(noisy(sum, 1, seed), 20, x0=[0] * 20, max_evaluations=50, rng=seed) for seed in range(6)]
    assert np.mean([result.x.sum() for result in results]) > 15


def test_a_pair_that_nearly_shows_its_interaction_is_not_called_independent():
    noise = np.random.default_rng(4)

    def cost(x):
        return 1254 - 30 * x[0] - 20 * x[1] * x[2] + 15 * x[3] + noise.normal(0, 4)

    result = dsmga.minimize(cost, 10, x0=[0] * 10, max_evaluations=400, rng=0)
    assert result.structure.relation(1, 2) in ("interacts", "estimated")
