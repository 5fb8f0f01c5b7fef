"""Ways in which black-box optimisers have let their users down, each as the behaviour that we keep instead."""

import sqlite3
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from click.testing import CliRunner

import dsmga
from dsmga.cli import main
from dsmga.evaluation.reading import read_result
from tests.evaluation.objectives import Counted, assert_same_run, trap
from tests.evaluation.processes import has_ended, wait_until

LETTERS = {name: list("abcd") for name in "uvwxyz"}


def vowels(setting):
    return sum(weight for weight, letter in enumerate(setting.values(), 1) if letter == "a")


@pytest.mark.parametrize(("noisy", "repeats"), [(False, 0), (None, 5)])
def test_no_candidate_is_scored_twice_beyond_the_test_for_noise(noisy, repeats):
    f = Counted(vowels)
    dsmga.maximize(f, LETTERS, max_evaluations=120, noisy=noisy, rng=0)
    assert len(f.seen) - len(set(f.seen)) <= repeats


def test_reading_a_result_scores_nothing(tmp_path):
    f = Counted()
    result = dsmga.maximize(f, 16, max_evaluations=60, rng=0)
    assert all([str(result), str(result.structure), result.structure.matrix.size])
    result.report(tmp_path / "run.html")
    assert len(f.seen) == result.nfev == 60


def test_noise_is_noticed_and_the_answer_is_measured_again():
    rng = np.random.default_rng(0)
    f = Counted(lambda x: x.sum() + rng.normal())
    result = dsmga.maximize(f, 12, max_evaluations=400, rng=0)
    assert f.seen.count(tuple(result.x)) >= 5
    assert abs(result.fun - result.x.sum()) < 4 * result.fun_error
    assert result.fun < result.history.max()


@pytest.mark.parametrize("limits", [{"max_evaluations": 5}, {"max_evaluations": 1000}, {"target": 99}, {}])
@pytest.mark.parametrize("space", [{"a": [0, 1], "b": [0, 5]}, {"a": [1, 5, 2]}])
def test_a_covered_space_ends_the_run_with_its_optimum(space, limits):
    result = dsmga.maximize(lambda setting: sum(setting.values()), space, rng=0, **limits)
    assert (result.stop, result.fun) == ("exhausted", sum(map(max, space.values())))
    assert result.nfev <= 4 + 5  # The candidates, and the most repeats.


def test_stagnation_does_not_end_a_run_with_budget_left():
    f = Counted(lambda setting: 0)
    result = dsmga.maximize(f, {f"v{index}": list("abcd") for index in range(9)}, max_evaluations=700, rng=0)
    assert result.nfev == 700
    assert len(set(f.seen)) >= 695


@pytest.mark.parametrize("method", ["auto", "pyramid", "dsmga++"])
def test_the_budget_is_spent_exactly_and_reported(method):
    f = Counted()
    result = dsmga.maximize(f, 32, method=method, max_evaluations=333, batch_size=7, rng=0)
    assert (len(f.seen), result.nfev, result.stop) == (333, 333, "budget")
    assert "333" in result.message


def test_ctrl_c_leaves_the_best_so_far_and_a_clean_journal_that_resumes_to_the_same_run(tmp_path):
    path, options = tmp_path / "journal", {"max_evaluations": 90, "rng": 3}
    f = Counted(at=61)
    with pytest.raises(KeyboardInterrupt) as caught:
        dsmga.maximize(f, 16, journal=path, **options)
    assert caught.value.result.fun == max(map(trap, f.seen))
    assert caught.value.result.structure == read_result(path).structure
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT count(*), count(score) FROM evaluations").fetchone() == (60, 60)
    assert_same_run(dsmga.maximize(trap, 16, journal=path, **options), dsmga.maximize(trap, 16, **options))


def test_each_resumption_goes_on_from_the_last_one(tmp_path):
    history = []
    for budget in 30, 60, 90, 120:
        f = Counted()
        result = dsmga.maximize(f, 24, journal=tmp_path / "journal", max_evaluations=budget, rng=0)
        assert result.history[: len(history)].tolist() == history
        assert 30 <= len(f.seen) <= 38
        history = result.history.tolist()
    assert len(history) == 120


def test_a_seed_and_batch_size_repeat_on_any_number_of_workers():
    options = {"max_evaluations": 80, "batch_size": 4, "rng": 0}
    serial = dsmga.maximize(trap, 24, **options)
    for count in 2, 7:
        with ThreadPoolExecutor(count) as threads:
            assert_same_run(dsmga.maximize(trap, 24, workers=threads, **options), serial)


def test_the_answer_is_the_best_point_scored_with_its_own_score():
    f = Counted()
    result = dsmga.minimize(f, 24, max_evaluations=70, rng=0)
    assert tuple(result.x) in f.seen
    assert result.fun == trap(result.x) == min(map(trap, f.seen))


def test_none_from_a_thread_is_a_failure_that_is_kept_on_disk(tmp_path):
    with ThreadPoolExecutor(3) as threads:
        options = {"workers": threads, "feasible": lambda x: x.sum() < 20, "journal": tmp_path / "journal"}
        result = dsmga.maximize(lambda x: None if x[0] else trap(x), 24, max_evaluations=90, rng=0, **options)
    assert (result.nfev, result.x[0]) == (90, 0)
    assert result.failures
    assert read_result(tmp_path / "journal").failures == result.failures


def test_earlier_results_and_failures_can_be_fed_in():
    optimizer = dsmga.Optimizer(8, "minimize", max_evaluations=40, x0=[1, 0] * 4, noisy=False, rng=0)
    optimizer.tell([[0] * 8, [1] * 8], [-5, None])
    asked = []
    while not optimizer.done:
        candidates = optimizer.ask()
        asked += candidates.tolist()
        optimizer.tell(candidates, candidates.sum(axis=1))
    assert asked[0] == [1, 0] * 4
    assert [0] * 8 not in asked and [1] * 8 not in asked
    assert (optimizer.result.fun, list(optimizer.result.failures)) == (-5, [1])


def test_workers_take_a_decorated_closure():
    def penalised(f):
        return lambda x: f(x) - 100 * x[0]

    result = dsmga.maximize(penalised(np.sum), 6, workers=2, target=5, rng=0)
    assert result.x.tolist() == [0, 1, 1, 1, 1, 1]


def test_a_time_limit_ends_the_whole_process_group_and_records_a_failure(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "space.toml").write_text("pause = [0, 600]")
    script = "trap '' TERM; sleep {pause} & echo $! > {pause}.pid; wait; echo 1"
    run = CliRunner().invoke(main, ["tune", "space.toml", "--timeout", "1", "--", "sh", "-c", script])
    assert run.exit_code == 0
    assert list(read_result("space.journal").failures.values()) == ["Timed out after 1 s."]
    wait_until(lambda: has_ended((tmp_path / "600.pid").read_text()))


def test_the_search_stays_in_a_rare_feasible_set_or_says_that_there_is_none():
    f = Counted(np.sum)
    result = dsmga.maximize(f, 500, feasible=lambda x: x.sum() <= 10, max_evaluations=60, rng=0)
    assert (result.nfev, max(map(sum, f.seen))) == (60, result.fun)
    assert 0 < result.fun <= 10
    nothing = dsmga.maximize(f, 8, feasible=lambda x: False, rng=0)
    assert (nothing.stop, nothing.nfev, nothing.x) == ("infeasible", 0, None)


def test_an_estimator_never_gets_zero_features():
    dummy = pytest.importorskip("sklearn.dummy")
    from dsmga.integrations.sklearn import FeatureSelector

    widths = []

    def fewer_is_better(estimator, features, labels):
        widths.append(features.shape[1])
        return -features.shape[1]

    selector = FeatureSelector(dummy.DummyClassifier(), max_evaluations=30, cv=2, scoring=fewer_is_better)
    selector.set_params(random_state=0).fit(np.arange(32.0).reshape(8, 4), [0, 1] * 4)
    assert min(widths) == selector.get_support().sum() == 1


def test_an_objective_may_overwrite_its_argument():
    def careless(x):
        score, x[:] = trap(x), 7
        return score

    options = {"max_evaluations": 60, "rng": 0}
    assert_same_run(dsmga.maximize(careless, 16, **options), dsmga.maximize(trap, 16, **options))


def test_thousands_of_switches_need_no_table_of_all_pairs():
    dsmga.maximize(np.sum, 50, max_evaluations=40, rng=0)  # Loads the kernels.
    tracemalloc.start()
    result = dsmga.maximize(np.sum, 5_000, max_evaluations=40, rng=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.nfev == 40
    assert peak < 5_000**2


def test_pairs_are_reported_by_name_with_sign_and_evidence():
    def speed(s):
        return s["a"] + s["b"] + 4 * s["a"] * s["b"] + 3 * s["c"] + 3 * s["d"] - 2 * s["c"] * s["d"]

    space = {name: [False, True] for name in "abcdefghijkl"}
    structure = dsmga.maximize(speed, space, x0=dict.fromkeys(space, False), max_evaluations=150, rng=0).structure
    pairs = {
        "".join(sorted(structure.names[i] for i in pair[:2])): pair.size for pair in structure.explanation.interactions
    }
    assert pairs == {"ab": 4, "cd": -2}
    assert structure.relation("a", "c") == "independent"
    assert structure.evidence


def test_a_variable_that_matters_only_when_another_is_on_is_reported_so():
    space = {"layer": [False, True], "wide": [False, True]}
    structure = dsmga.explain(lambda s: s["layer"] * (1 + 2 * s["wide"]), space, {"layer": True, "wide": True})
    [pair] = structure.explanation.interactions
    assert (structure.names[pair.gate], pair.gate_choice, pair.mutual) == ("layer", 1, False)
    assert "only" in str(structure)


def test_a_clustering_repeats_and_can_be_made_coarser():
    blocks, halves = np.arange(24) // 4, np.arange(24) // 12
    dsm = 1.0 * np.equal.outer(blocks, blocks) + 0.05 * np.equal.outer(halves, halves)
    assert dsmga.cluster(dsm) == dsmga.cluster(dsm)
    assert len(dsmga.cluster(dsm).groups) == 6
    assert set(dsmga.cluster(dsm, modules=2).groups) == {tuple(range(12)), tuple(range(12, 24))}
