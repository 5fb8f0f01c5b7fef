import shutil
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dsmga
from dsmga.evaluation.reading import read_result
from dsmga.journal.contents import Contents, Journal
from dsmga.journal.database import open_to_write
from tests.evaluation.objectives import Counted, assert_same_run, trap

RUN = {"method": "pyramid", "max_evaluations": 150, "rng": 0}
SAMPLE = Path(__file__).with_name("samples") / "version-1.journal"
SAMPLE_SPACE = {"level": ["low", "mid", "high"], "threads": [1, 2, 4, 8], "cache": [False, True], "log": [None, "all"]}


def sample_objective(setting):
    if setting["threads"] == 8:
        raise MemoryError("too many")
    return len(setting["level"]) + 8 / setting["threads"] - 3 * setting["cache"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.journal"


def interrupt(path, at, f=trap, space=24, **options):
    with pytest.raises(KeyboardInterrupt) as caught:
        dsmga.maximize(Counted(f, at), space, journal=path, **options)
    return caught.value.result


def query(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


@settings(max_examples=12)
@given(
    method=st.sampled_from(["auto", "pyramid", "dsmga++"]),
    batch_size=st.sampled_from([1, 3]),
    stops=st.lists(st.integers(10, 45), min_size=1, max_size=3),
)
def test_a_resumed_run_is_the_uninterrupted_one(tmp_path_factory, method, batch_size, stops):
    path, options = tmp_path_factory.mktemp("run") / "journal", RUN | {"method": method, "batch_size": batch_size}
    for at in stops:
        stored = interrupt(path, at, **options).nfev
    f = Counted()
    assert_same_run(dsmga.maximize(f, 24, journal=path, **options), dsmga.maximize(trap, 24, **options))
    assert 1 <= len(f.seen) - (150 - stored) <= 8
    assert query(path, "SELECT count(*) FROM legs") == [(1,)]
    assert list(path.parent.iterdir()) == [path]


def test_kill_9_loses_only_the_evaluations_in_flight(path):
    script = f"""
import os, signal, sys, dsmga
from concurrent.futures import ThreadPoolExecutor
from tests.evaluation.objectives import Counted, trap
def f(x):
    os.write(1, b".")
    return os.kill(os.getpid(), signal.SIGKILL) if len(counted.seen) >= 40 else trap(x)
counted = Counted(f)
dsmga.maximize(counted, 24, journal=sys.argv[1], workers=ThreadPoolExecutor(3), **{RUN})
"""
    root = Path(__file__).parents[2]
    kills = [subprocess.run([sys.executable, "-c", script, path], cwd=root, capture_output=True) for _ in range(2)]
    assert [kill.returncode for kill in kills] == [-9, -9]
    assert read_result(path).stop == "running"
    f = Counted()
    assert_same_run(dsmga.maximize(f, 24, journal=path), dsmga.maximize(trap, 24, batch_size=3, **RUN))
    assert len(f.seen) + sum(len(kill.stdout) for kill in kills) <= 150 + 2 * (3 + 8)


def test_a_score_is_stored_while_an_earlier_one_is_still_out(path):
    calls, overtaken = iter(range(1000)), threading.Event()

    def slow_once(x):
        call = next(calls)
        if call == 10:
            overtaken.wait(60)
            raise OSError
        if call == 15:
            overtaken.set()
        return trap(x)

    options = RUN | {"method": dsmga.methods.DSMGAPlusPlus(population=40), "batch_size": 2}
    with ThreadPoolExecutor(2) as threads, pytest.raises(OSError):
        dsmga.maximize(slow_once, 24, journal=path, workers=threads, **options)
    [(count, last)] = query(path, "SELECT count(*), max(position) FROM evaluations")
    assert count == last >= 15
    f = Counted()
    assert_same_run(dsmga.maximize(f, 24, journal=path), dsmga.maximize(trap, 24, **options))
    assert len(f.seen) <= 150 - count + 8


@pytest.mark.parametrize("make_rng", [lambda: 5, lambda: np.random.default_rng(5)])
def test_omitted_settings_come_from_the_journal(path, make_rng):
    options = {"method": "pyramid", "max_evaluations": 90, "batch_size": 2, "x0": [0, 1] * 12, "explain": False}
    interrupt(path, 30, rng=make_rng(), **options)
    assert_same_run(dsmga.maximize(trap, 24, journal=path), dsmga.maximize(trap, 24, rng=make_rng(), **options))


def test_a_run_without_a_seed_resumes_in_the_same_leg(path):
    interrupt(path, 30, **RUN | {"rng": None})
    assert dsmga.maximize(trap, 24, journal=path, **RUN | {"rng": None}).nfev == 150
    assert query(path, "SELECT count(*) FROM legs") == [(1,)]


@pytest.mark.parametrize("limits", [{}, {"target": 18, "batch_size": 3}])
def test_a_finished_run_comes_back_for_eight_evaluations(path, limits):
    first, f = dsmga.maximize(trap, 24, journal=path, **RUN | limits), Counted()
    assert_same_run(dsmga.maximize(f, 24, journal=path, **RUN | limits), first)
    assert_same_run(read_result(path), first)
    assert len(f.seen) == 8


@pytest.mark.parametrize("change", [{"max_evaluations": 260}, {"method": "dsmga++"}, {"rng": 9}, {"batch_size": 4}])
def test_other_settings_start_a_leg_that_keeps_all_and_itself_resumes(path, change):
    f = Counted()
    before = interrupt(path, 80, f, **RUN)
    twin = shutil.copy(path, path.with_name("twin"))
    interrupt(path, 25, f, **change)
    result = dsmga.maximize(f, 24, journal=path)
    assert_same_run(result, dsmga.maximize(trap, 24, journal=twin, **change))
    assert result.nfev == change.get("max_evaluations", 150)
    assert result.history[:79].tolist() == before.history.tolist()
    assert len(f.seen) == result.nfev + 16
    assert len(set(f.seen)) >= result.nfev - 5


def test_a_smaller_budget_keeps_the_stored_findings(path):
    first = dsmga.maximize(trap, 24, journal=path, **RUN)
    assert_same_run(dsmga.maximize(trap, 24, journal=path, max_evaluations=50), first)


def test_a_replay_that_diverges_starts_a_new_leg(path):
    before = interrupt(path, 60, **RUN)
    with open_to_write(path) as writer:  # As if an older version had drawn other numbers from its seed.
        leg = Contents(path).last_leg
        Journal(path, writer).set_leg(leg._replace(settings=leg.settings | {"rng": 77, "version": "0.0"}))
    result = dsmga.maximize(trap, 24, journal=path)
    assert (result.nfev, result.history[:59].tolist()) == (150, before.history.tolist())
    assert query(path, "SELECT count(*) FROM legs") == [(2,)]


def test_a_stored_candidate_that_is_no_longer_feasible_is_not_the_answer(path):
    dsmga.maximize(np.sum, 24, journal=path, **RUN)
    result = dsmga.maximize(np.sum, 24, journal=path, max_evaluations=200, feasible=lambda x: x.sum() <= 15)
    assert result.x.sum() <= 15


def test_a_timed_run_keeps_its_plan(path):
    interrupt(path, 50, method="pyramid", max_seconds=600)
    [(plan,)] = query(path, "SELECT json_extract(json, '$.planned_evaluations') FROM legs")
    assert interrupt(path, 50).nfev == 90
    assert plan > 100
    assert query(path, "SELECT json_extract(json, '$.planned_evaluations') FROM legs") == [(plan,)]


def test_resuming_with_more_workers_than_the_batch_size_says_so(path):
    interrupt(path, 50, **RUN)
    with ThreadPoolExecutor(3) as threads, pytest.warns(UserWarning, match="batch size of 1"):
        assert_same_run(dsmga.maximize(trap, 24, journal=path, workers=threads), dsmga.maximize(trap, 24, **RUN))


@pytest.mark.parametrize(
    ("resume", "reason"),
    [
        (lambda path: dsmga.maximize(lambda x: trap(x) + 0.01, 24, journal=path), "objective has changed"),
        (lambda path: dsmga.maximize(lambda x: None, 24, journal=path), "now fails"),
        (lambda path: dsmga.minimize(trap, 24, journal=path), "direction is maximize"),
        (lambda path: dsmga.maximize(trap, 28, journal=path), "had 24 bits, and now has 28"),
    ],
)
@pytest.mark.parametrize("at", [2, 50])
def test_another_objective_space_or_direction_is_refused_and_nothing_is_lost(path, resume, reason, at):
    interrupt(path, at, **RUN)
    with pytest.raises(ValueError, match=reason):
        resume(path)
    assert_same_run(dsmga.maximize(trap, 24, journal=path), dsmga.maximize(trap, 24, **RUN))


@pytest.mark.parametrize(
    ("space", "reason"),
    [
        ({"a": [0, 1], "b": [3, 1]}, "'b' no longer has the value 2"),
        ({"a": [False, True], "b": [1, 2]}, "'a' no longer has the value 0"),
        ({"a": [0, 1], "b": [1, 2], "c": [1, 2]}, "lacked 'c'"),
        ({"a": [0, 1], "b": dsmga.Choice([1, 2], when="a == 1")}, "'b' had another condition"),
        ({"a": [0, 1]}, "also had 'b'"),
    ],
)
def test_a_change_in_named_choices_is_named(path, space, reason):
    dsmga.maximize(len, {"a": [0, 1], "b": [1, 2]}, journal=path, **RUN)
    with pytest.raises(ValueError, match=reason):
        dsmga.maximize(len, space, journal=path)


def test_a_small_change_on_top_of_a_large_constant_is_seen(path):
    interrupt(path, 50, lambda x: 1e9 + trap(x), **RUN)
    with pytest.raises(ValueError, match="objective has changed"):
        dsmga.maximize(lambda x: 1e9 + 1 + trap(x), 24, journal=path)


def test_choices_that_are_objects_resume_and_read_as_text(path):
    def space():
        return {"f": [lambda: 1, lambda: 2], "g": [object(), (1, 2)]}

    for choices in space(), space():
        assert dsmga.maximize(lambda setting: setting["f"](), choices, journal=path, **RUN).fun == 2
    assert read_result(path).x["f"].endswith("<lambda>> (1)")


@pytest.mark.parametrize("at", [7, 120])
def test_noise_and_jitter_are_no_change_but_a_shift_far_beyond_them_is(path, at):
    rng = np.random.default_rng(at)
    for deviation in 1.0, 1e-12:

        def f(x, deviation=deviation):
            return trap(x) + rng.normal(0, deviation)

        path.unlink(missing_ok=True)
        interrupt(path, at, f, **RUN)
        with pytest.raises(ValueError, match="objective has changed"):
            dsmga.maximize(lambda x, f=f: f(x) + 40, 24, journal=path)
        result = dsmga.maximize(f, 24, journal=path)
        assert result.nfev == 150
        assert (read_result(path).fun, read_result(path).fun_error) == (result.fun, result.fun_error)


@pytest.mark.parametrize("at", [5, None])
def test_a_journal_of_failures_alone_does_not_hold_back_a_mended_objective(path, at):
    if at:
        interrupt(path, at, lambda x: None, **RUN)
    else:
        assert dsmga.maximize(lambda x: None, 24, journal=path, **RUN).stop == "failures"
    assert_same_run(dsmga.maximize(trap, 24, journal=path, **RUN), dsmga.maximize(trap, 24, **RUN))


def test_an_interrupted_recheck_carries_the_stored_result(path):
    assert interrupt(path, 50, **RUN).fun == interrupt(path, 1).fun


def test_a_second_run_is_refused_while_a_reader_is_welcome(path):
    def intrude(so_far):
        with pytest.raises(OSError, match="in use by another run"):
            dsmga.maximize(trap, 24, journal=path)
        assert read_result(path).history.tolist() == so_far.history.tolist()
        return so_far.nfev > 10

    assert dsmga.maximize(trap, 24, journal=path, callback=intrude, **RUN).stop == "callback"


def test_a_reader_never_explains_its_answer_by_an_older_one(path):
    assert dsmga.maximize(np.sum, 60, journal=path, **RUN | {"max_evaluations": 30}).structure.explanation
    query(path, f"INSERT INTO evaluations (leg, position, genes, score) VALUES (1, 30, x'{'ff' * 8}', 60.0)")
    stored = read_result(path)
    assert (stored.fun, stored.stop, stored.structure.explanation) == (60, "running", None)


@pytest.mark.parametrize("content", [b"\n", b"my notes\n" * 50, None])
def test_another_file_is_refused_and_left_alone(path, content):
    if content is None:
        query(path, "CREATE TABLE mine (a)")
    else:
        path.write_bytes(content)
    before = path.read_bytes()
    for use in read_result, lambda path: dsmga.maximize(trap, 24, journal=path):
        with pytest.raises(ValueError, match="not a dsmga journal"):
            use(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("PRAGMA user_version = 3", "Upgrade dsmga"),
        ("UPDATE evaluations SET genes = x'00'", "damaged"),
        ("UPDATE evaluations SET score = 'high'", "damaged"),
        ("UPDATE facts SET json = '{'", "damaged"),
        ("UPDATE facts SET json = '{}'", "damaged"),
        ("DROP TABLE evaluations", "damaged"),
    ],
)
def test_a_newer_or_damaged_journal_is_a_clear_error(path, harm, message):
    interrupt(path, 20, **RUN)
    query(path, harm)
    for use in read_result, lambda path: dsmga.maximize(trap, 24, journal=path):
        with pytest.raises(ValueError, match=message):
            use(path)


def test_bytes_that_are_not_text_in_its_schema_are_a_clear_error(path):
    path.write_bytes(SAMPLE.read_bytes().replace(b"CREATE TABLE legs", b"CREATE \xf1ABLE legs"))
    with pytest.raises(ValueError, match="damaged"):
        read_result(path)


@pytest.mark.parametrize("version", [1, 2])
def test_the_stored_samples_read_unchanged_and_resume(path, version):
    sample = SAMPLE.with_name(f"version-{version}.journal")
    shutil.copy(sample, path)
    assert query(path, "PRAGMA user_version") == [(version,)]
    stored = read_result(path)
    assert (stored.nfev, stored.direction, stored.stop) == (20, "minimize", "budget")
    assert stored.fun == sample_objective(stored.x) == 2
    assert set(stored.failures.values()) == {"MemoryError: too many"}
    with pytest.raises(ValueError, match="objective has changed"):
        dsmga.minimize(len, SAMPLE_SPACE, journal=path)
    assert path.read_bytes() == sample.read_bytes()
    result = dsmga.minimize(sample_objective, SAMPLE_SPACE, journal=path, catch=MemoryError, max_evaluations=30)
    np.testing.assert_array_equal(result.history[:20], stored.history)
    assert result.nfev == 30
    assert query(path, "PRAGMA user_version") == [(2,)]
