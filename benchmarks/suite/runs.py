"""One run of one method on one instance, kept on disk so that a benchmark can resume."""

import hashlib
import json
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import dsmga
from benchmarks.suite import cases

_TIMED_CALLS = 300


class Job(NamedTuple):
    suite: Path | None
    method: str
    transform: str
    budget: int
    case: str
    instance: int


class Run(NamedTuple):
    evaluations: int
    solved: bool
    own_seconds: float
    """CPU time, less the objective's."""
    coefficients: int | None


def recall_or_run(job, folder):
    """A stored run counts only for the same settings and the same source code."""
    key = hashlib.sha256(repr((job, _source_digest())).encode()).hexdigest()[:16]
    path = folder / f"{job.case}.{job.instance}.{key}.json"
    if not path.exists():
        draft = path.with_suffix(".part")
        draft.write_text(json.dumps(run(job)._asdict()))
        draft.replace(path)
    return Run(**json.loads(path.read_text()))


def run(job):
    _warm_up(job.method)
    case, transform = cases.load(job.suite, job.case, job.instance), cases.TRANSFORMS[job.transform]

    def f(x):
        return transform(case.f(x), case.optimum)

    objective_seconds = _seconds_per_call(f, case.n)
    target, started = transform(case.target, case.optimum), time.process_time()
    result = dsmga.maximize(
        f, case.n, method=job.method, target=target, max_evaluations=job.budget, rng=job.instance, progress=False
    )
    seconds = time.process_time() - started - result.nfev * objective_seconds
    return Run(result.nfev, result.success, seconds, cases.count_coefficients(case) if case.scopes else None)


def _seconds_per_call(f, n):
    rows = np.random.default_rng(0).integers(2, size=(_TIMED_CALLS, n))
    f(rows[0])
    started = time.process_time()
    for row in rows:
        f(row)
    return (time.process_time() - started) / _TIMED_CALLS


@cache
def _warm_up(method):
    """Load the compiled kernels, so that the first case is not charged for them."""
    for name in ("nk-20", "hiff-32", "spin-glass-36", "knapsack-30"):
        case = cases.load(None, name, 0)
        dsmga.maximize(case.f, case.n, method=method, target=case.target, max_evaluations=20_000, rng=0, progress=False)


@cache
def _source_digest():
    files = [*Path(dsmga.__file__).parent.rglob("*.py"), Path(cases.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()
