import math
import pickle

import numpy as np
import pytest

import dsmga
from dsmga import Choice, Int, Real
from dsmga.methods import NAMES

SPACE = {
    "model": ["svc", "knn"],
    "C": Real(1e-3, 1e3, log=True, when="model == 'svc'"),
    "k": Int(1, 500, when="model == 'knn'"),
    "weights": Choice(["uniform", "distance"], when="model == 'knn'"),
    "lc": Int(0, 4),
    "lp": [0, 1, 2, 3, 4],
}
RULE = {"constraints": ["lc + lp <= 4"]}
BASELINE = {"model": "knn", "k": 133, "weights": "uniform", "lc": 0, "lp": 0}


def error(x):
    assert x["lc"] + x["lp"] <= 4
    assert list(x)[1:-2] == (["C"] if x["model"] == "svc" else ["k", "weights"])
    own = math.log10(x["C"] / 20) ** 2 if x["model"] == "svc" else 0.3 + abs(x["k"] - 33) / 100
    return own - 0.1 * x["lc"] - 0.15 * x["lp"]


@pytest.mark.parametrize("batch_size", [1, 5])
@pytest.mark.parametrize("method", NAMES)
def test_every_method_spends_its_budget_on_distinct_allowed_candidates(method, batch_size, tmp_path):
    options = {"method": method, "batch_size": batch_size, "max_evaluations": 150, "noisy": False, "rng": 0}
    result = dsmga.minimize(error, SPACE, **RULE, **options)
    assert len({tuple(trial.items()) for trial in result.trials}) == result.nfev == 150
    assert result.fun == error(result.x) < -0.3
    result.structure.save(tmp_path / "structure.json")
    assert dsmga.Structure.load(tmp_path / "structure.json").choices == result.structure.choices


@pytest.mark.parametrize("limits", [{}, {"max_evaluations": 150}, {"target": 0}, {"batch_size": 4}])
def test_one_value_among_millions_is_found(limits):
    result = dsmga.minimize(lambda x: abs(x["n"] - 1_234_567), {"n": Int(0, 5_000_000)}, rng=0, **limits)
    assert (result.x, result.success) == ({"n": 1_234_567}, True)


def test_a_narrow_valley_is_followed_to_its_digits():
    def valley(x):
        return 30 * (x["a"] - x["b"] - 0.2) ** 2 + (x["a"] + x["b"] - 0.9) ** 2

    result = dsmga.minimize(valley, {"a": Real(0, 1), "b": Real(0, 1)}, rng=0)
    assert result.x == pytest.approx({"a": 0.55, "b": 0.35}, abs=2e-3)
    assert all(len(str(trial["a"])) <= 7 for trial in result.trials)


def test_interacting_switches_beside_a_range_are_solved_and_no_model_is_called_exact():
    trap = dsmga.problems.trap(20, seed=0)
    space = {f"x{bit}": [0, 1] for bit in range(20)} | {"rate": Real(0, 1)}
    result = dsmga.maximize(lambda x: trap(np.array([*x.values()][:20])) - abs(x["rate"] - 0.617), space, rng=0)
    assert result.fun == pytest.approx(trap.optimum)
    assert sorted(map(len, result.structure.groups)) == [5] * 4
    assert not result.structure.complete


@pytest.mark.parametrize("noise", [0, 0.02])
def test_undoing_a_change_restores_the_baselines_own_variables(noise, tmp_path):
    rng = np.random.default_rng(0)
    result = dsmga.minimize(
        lambda x: error(x) + noise * rng.normal(), SPACE, **RULE, x0=BASELINE, max_evaluations=200, rng=0
    )
    found = result.structure.explanation
    effects = {result.structure.names[effect.variable]: effect.size for effect in found.effects}
    assert effects["model"] == pytest.approx(-1.3, abs=0.05)
    assert (found.inactive, found.baseline_inactive, found.changes) == ((2, 3), (1,), [0, 1, 5])
    result.report(tmp_path / "page.html")
    assert "Make 3 changes" in (tmp_path / "page.html").read_text()


def test_a_range_is_explained_by_a_step_to_its_side_and_an_inactive_one_not_at_all():
    structure = dsmga.explain(error, SPACE, BASELINE, direction="minimize", **RULE)
    found = structure.explanation
    (effect,) = (effect for effect in found.effects if effect.variable == 2)
    assert (structure.choices[2][effect.other], effect.size) == ("33", pytest.approx(1))
    assert 1 not in {*found.inert, *found.untested, *structure.irrelevant}


def test_a_told_value_keeps_its_digits_also_through_pickle():
    optimizer = dsmga.Optimizer(SPACE, "minimize", max_evaluations=40, rng=0, **RULE)
    optimizer.tell(told := {"model": "svc", "C": 19.123456789, "lc": 0, "lp": 4}, -1.0)
    optimizer.tell(candidates := optimizer.ask(8), list(map(error, candidates)))
    copy = pickle.loads(pickle.dumps(optimizer))
    assert (copy.result.x, copy.ask(3)) == (told, optimizer.ask(3))


def test_a_journal_resumes_as_if_nothing_had_happened(tmp_path):
    options = {"max_evaluations": 70, "rng": 1, **RULE}
    dsmga.minimize(error, SPACE, journal=tmp_path / "j", callback=lambda result: result.nfev >= 30, **options)
    resumed = dsmga.minimize(error, SPACE, journal=tmp_path / "j", **options)
    assert resumed.history.tolist() == dsmga.minimize(error, SPACE, **options).history.tolist()


def test_an_endless_budget_plans_for_a_costly_objective_and_never_ends():
    optimizer = dsmga.Optimizer(SPACE, "minimize", max_evaluations=math.inf, rng=0, **RULE)
    for _ in range(55):
        optimizer.tell(candidates := optimizer.ask(8), list(map(error, candidates)))
    assert (optimizer.done, optimizer.result.nfev) == (False, 440)
    assert optimizer.result.history[:64].min() < -0.55


def test_an_endless_run_that_must_explain_also_looks_far_from_the_best():
    def upper_quartile_of_later_scores(explain):
        optimizer = dsmga.Optimizer(SPACE, "minimize", max_evaluations=math.inf, rng=0, explain=explain, **RULE)
        for _ in range(6):
            optimizer.tell(candidates := optimizer.ask(8), list(map(error, candidates)))
        return np.quantile(optimizer.result.history[24:], 0.75)

    assert upper_quartile_of_later_scores(explain=False) < upper_quartile_of_later_scores(explain=True) / 2
