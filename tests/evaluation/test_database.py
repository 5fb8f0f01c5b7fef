"""The journal as a file: kills, readers, copies, locks and the errors of a disk."""

import errno
import json
import math
import os
import shutil
import sqlite3
import subprocess
import sys
import zlib
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsmga
from dsmga.evaluation.reading import read_result
from dsmga.journal import database
from dsmga.journal.database import open_to_write, set_aside
from dsmga.journal.file_errors import explanation
from dsmga.journal.pending import line_of, read_changes
from tests.evaluation.objectives import assert_same_run, trap
from tests.evaluation.test_journal import RUN, SAMPLE, SAMPLE_SPACE, interrupt, query, sample_objective
from tests.optimizer.test_ask_tell import Batches

fcntl = pytest.importorskip("fcntl")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "run").mkdir()
    return tmp_path / "run" / "a #1?.journal"


def python(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True)


def files(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def as_if_killed(path, name="killed"):
    """A kill leaves just what is in the files at that moment."""
    return shutil.copytree(path.parent, path.parent.with_name(name)) / path.name


def run_with(path, acts):
    """Run to the end, and call each of `acts` before the evaluation with its index."""
    calls = iter(range(1000))

    def f(x):
        acts.get(next(calls), lambda: None)()
        return trap(x)

    return dsmga.maximize(f, 24, journal=path, **RUN)


def test_a_run_needs_no_shared_memory_and_its_tables_have_each_score_at_once(path, monkeypatch):
    monkeypatch.undo()

    def look():
        assert query(path, "PRAGMA journal_mode") == [("delete",)]
        assert query(path, "SELECT count(*) FROM evaluations") == [(70,)]
        assert not any(name.endswith(("-wal", "-shm")) for name in files(path))

    run_with(path, {70: look})
    assert list(files(path)) == [path.name]


def test_scores_that_come_faster_than_commits_survive_a_kill(path, monkeypatch):
    monkeypatch.setattr(database, "_COMMITS_IN_A_BURST", 10)
    monkeypatch.setattr(database, "_COMMITS_PER_SECOND", 0)
    twins = []
    whole = run_with(path, {70: lambda: twins.append(as_if_killed(path))})
    assert query(twins[0], "SELECT count(*) < 10 FROM evaluations") == [(1,)]
    kept = set_aside(twins[0])
    assert read_result(kept).history.tolist() == whole.history[:70].tolist()
    assert_same_run(dsmga.maximize(trap, 24, journal=kept), whole)


def test_a_reader_that_never_lets_go_costs_no_score(path, monkeypatch):
    monkeypatch.setattr(database, "_WRITER_WAITS_SECONDS", 0)
    monkeypatch.setattr(database, "_COMMITS_IN_A_BURST", 30)
    with closing(sqlite3.connect(path, isolation_level=None)) as reader:
        whole = run_with(path, {20: lambda: reader.executescript("BEGIN; SELECT count(*) FROM evaluations")})
        assert query(as_if_killed(path), "SELECT count(*) FROM evaluations") == [(20,)]
        assert_same_run(read_result(path), whole)
        assert dsmga.maximize(trap, 24, journal=path, max_evaluations=160).nfev == 160
    assert dsmga.maximize(trap, 24, journal=path).nfev == 160
    assert query(path, "SELECT count(*) FROM evaluations") == [(160,)]
    assert list(files(path)) == [path.name]


@pytest.mark.parametrize("older", [False, True])
def test_a_pending_file_counts_only_beside_the_state_that_it_continues(path, monkeypatch, older):
    monkeypatch.setattr(database, "_COMMITS_IN_A_BURST", 0)
    twins = []
    run_with(path, {70: lambda: twins.append(as_if_killed(path))})
    twins[0].unlink()
    if older:
        dsmga.maximize(trap, 24, journal=path.with_name("other"), **RUN | {"max_evaluations": 5})
        shutil.copy(path.with_name("other"), twins[0])
    assert dsmga.maximize(trap, 24, journal=twins[0], **RUN | {"max_evaluations": 9}).nfev == 9


@given(st.lists(st.tuples(st.just("x"), st.binary(), st.floats(allow_nan=False), st.none() | st.text())), st.data())
def test_a_line_that_a_kill_cut_short_costs_no_other(tmp_path_factory, changes, data):
    file, torn = tmp_path_factory.getbasetemp() / "pending", line_of([("y", 1), ("z", 2)], 7)
    lines = b"".join(line_of([change], 7) for change in changes)
    file.write_bytes(lines + torn[: data.draw(st.integers(0, len(torn) - 1))] + lines)
    assert (read_changes(file, 7), read_changes(file, 8)) == (changes * 2, [])


def test_a_kill_in_the_midst_of_a_commit_is_read_without_writing(path):
    before = interrupt(path, 50, **RUN)
    script = """
import os, sqlite3, sys
d = sqlite3.connect(sys.argv[1])
d.execute("PRAGMA cache_size = 1")
insert = "INSERT INTO evaluations (leg, position, genes, score) VALUES (9, ?, zeroblob(900), 99)"
d.executemany(insert, ((i,) for i in range(500)))
os._exit(9)
"""
    python(script, path)
    left = files(path)
    assert left[f"{path.name}-journal"]
    assert read_result(path).history.tolist() == before.history.tolist()
    assert files(path) == left
    assert_same_run(dsmga.maximize(trap, 24, journal=path), dsmga.maximize(trap, 24, **RUN))


def test_a_version_1_journal_that_was_killed_with_its_log_opens_whole(path):
    shutil.copy(SAMPLE, path)
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        late = old.execute("SELECT * FROM evaluations WHERE position >= 5").fetchall()
        old.executescript("DELETE FROM evaluations WHERE position >= 5; PRAGMA journal_mode = WAL")
        old.executemany("INSERT INTO evaluations VALUES (?, ?, ?, ?, ?)", late)
        twin = as_if_killed(path)
    assert read_result(twin).nfev == 20
    dsmga.minimize(sample_objective, SAMPLE_SPACE, journal=twin, catch=MemoryError, max_evaluations=21)
    assert query(twin, "SELECT count(*) FROM evaluations") == [(21,)]
    assert (query(twin, "PRAGMA journal_mode"), list(files(twin))) == ([("delete",)], [twin.name])


SECOND_RUN = "import sys, pathlib, dsmga.journal.database as d; d.set_aside(pathlib.Path(sys.argv[1]))"


def test_a_copy_of_the_folder_does_not_let_a_second_run_in(path):
    with open_to_write(path):
        as_if_killed(path)
        assert "in use by another run" in python(SECOND_RUN, path).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs open file description locks")
def test_a_copy_in_the_midst_of_a_commit_does_not_let_a_reader_in(path, monkeypatch):
    apply, errors = database.apply, []

    def disturbed(connection, changes):
        apply(connection, changes)
        if not errors:
            as_if_killed(path)
            script = "import sqlite3, sys; sqlite3.connect(sys.argv[1], timeout=0).execute('SELECT * FROM legs')"
            errors.append(python(script, path).stderr)

    whole = run_with(path, {20: lambda: monkeypatch.setattr(database, "apply", disturbed)})
    assert "database is locked" in errors[0]
    assert_same_run(read_result(path), whole)


def test_a_forked_child_does_not_keep_the_lock_of_a_killed_run(path):
    script = """
import os, pathlib, sys
from dsmga.journal.database import open_to_write
with open_to_write(pathlib.Path(sys.argv[1])):
    if not os.fork():
        print(flush=True)
        sys.stdin.read()
    os._exit(9)
"""
    with subprocess.Popen([sys.executable, "-c", script, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.wait()
        assert dsmga.maximize(trap, 24, journal=path, **RUN).nfev == 150


def failing_with(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_missing_locks_are_named(path, monkeypatch, number):
    for name in "fcntl", "flock":
        monkeypatch.setattr(fcntl, name, failing_with(number))
    with pytest.raises(OSError, match="without working file locks"):
        dsmga.maximize(trap, 24, journal=path, **RUN)
    assert not files(path)


def test_a_system_with_only_flock_keeps_runs_apart(path, monkeypatch):
    monkeypatch.setattr(fcntl, "fcntl", failing_with(errno.EINVAL))

    def intrude():
        with pytest.raises(OSError, match="in use by another run"):
            dsmga.maximize(trap, 24, journal=path)

    assert_same_run(run_with(path, {20: intrude}), read_result(path))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("IOERR_LOCK", "without working file locks"),
        ("IOERR_RDLOCK", "without working file locks"),
        ("BUSY", "without working file locks"),
        ("IOERR_FSYNC", "Check the drive"),
        ("IOERR_READ", "Check the drive"),
        ("FULL", "may be full"),
    ],
)
def test_each_error_of_sqlite_gets_its_own_cause(path, monkeypatch, name, words):
    path.touch()
    monkeypatch.setattr(fcntl, "lockf", failing_with(errno.ENOLCK))
    error = sqlite3.OperationalError("trouble")
    error.sqlite_errorname, error.sqlite_errorcode = f"SQLITE_{name}", getattr(sqlite3, f"SQLITE_{name}")
    assert words in str(explanation(error, Path(path)))


@pytest.mark.parametrize(("number", "words"), [(errno.EDQUOT, "may be full"), (errno.ESTALE, "Check the drive")])
def test_a_failing_disk_ends_the_run_clearly_and_it_resumes(path, monkeypatch, number, words):
    monkeypatch.setattr(database, "_COMMITS_IN_A_BURST", 30)
    with monkeypatch.context() as patch, pytest.raises(OSError, match=words) as caught:
        run_with(path, {20: lambda: patch.setattr(database, "apply", failing_with(number))})
    assert caught.value.result.nfev == read_result(path).nfev == 21
    assert_same_run(dsmga.maximize(trap, 24, journal=path), dsmga.maximize(trap, 24, **RUN))


@dataclass(frozen=True)
class Unbounded(Batches):
    low: float = -math.inf
    unset: float = math.nan


def assert_strict_json(path):
    for (text,) in query(path, "SELECT json FROM facts UNION ALL SELECT json FROM legs"):
        json.loads(text, parse_constant=pytest.fail)


def test_numbers_that_json_lacks_are_stored_as_valid_json_and_resume(path):
    space, options = {"a": [math.inf, "inf", math.nan, -math.inf], "b": range(50)}, {"method": Unbounded(), "rng": 0}

    def f(setting):
        return math.inf if setting == {"a": math.inf, "b": 7} else 1.0

    interrupt(path, 1, f, space, target=math.inf, max_seconds=math.inf, max_evaluations=300, **options)
    assert_strict_json(path)
    interrupt(path, 9, f, space, target=math.inf, max_evaluations=300, **options)
    dsmga.maximize(f, space, journal=path, **options)
    assert_strict_json(path)
    assert (read_result(path).x, read_result(path).fun) == ({"a": math.inf, "b": 7}, math.inf)
    assert query(path, "SELECT count(*) FROM legs") == [(1,)]


def test_an_upgrade_mends_the_json_of_version_1(path):
    shutil.copy(SAMPLE, path)
    [(text,)] = query(path, "SELECT json FROM legs")
    text = text.replace('"target": null', '"target": -Infinity')
    assert "Infinity" in text
    query(path, f"UPDATE legs SET json = '{text}', checksum = {zlib.crc32(text.encode())}")
    dsmga.minimize(sample_objective, SAMPLE_SPACE, journal=path, catch=MemoryError, max_evaluations=21)
    assert_strict_json(path)
    assert query(path, "SELECT json_extract(json, '$.settings.target.float') FROM legs WHERE leg = 1") == [("-inf",)]
