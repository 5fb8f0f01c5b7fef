import numpy as np

from dsmga.archive import Archive
from dsmga.methods.lockstep import Lockstep


def drive(lockstep, steps, feasible=lambda row: True):
    """Score each row by its one gene, and return how many were new in each batch."""
    archive, run, fresh, scores = lockstep.archive, lockstep.run(steps), [], None
    while True:
        try:
            rows = run.send(scores)
        except StopIteration:
            return [count for count in fresh if count]
        before = len(archive)
        for row in rows:
            if feasible(row) and archive.lookup(archive.key(row)) is None:
                archive.add(archive.key(row), row, float(row[0]))
        fresh.append(len(archive) - before)
        scores = rows[:, 0].astype(float)


def asking(values, answers):
    for value in values:
        answers.append((value, *(yield np.array([[value], [0]], np.uint8))))


def test_batches_are_full_although_steps_repeat_known_candidates():
    answers = []
    steps = [asking(range(1 + 5 * i, 6 + 5 * i), answers) for i in range(8)]
    fresh = drive(Lockstep(4, Archive(np.array([256]))), steps)
    assert sorted(answers) == [(value, value, 0) for value in range(1, 41)]
    assert fresh[:8] == [4] * 8 and max(fresh) == 4


def test_infeasible_candidates_and_identical_steps_do_not_stall_it():
    answers = []
    steps = (asking([1, 2, 3], answers) for _ in range(50))
    drive(Lockstep(4, Archive(np.array([256]))), steps, feasible=lambda row: row[0] != 2)
    assert len(answers) == 150
