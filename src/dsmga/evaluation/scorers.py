"""Where the objective runs: in this thread, through a map, or on an executor."""

import math
import os
import pickle
import sys
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

from dsmga.evaluation.batch import Batch
from dsmga.evaluation.task import Reply, Report, Task
from dsmga.space import Candidates

_WORK_PER_ROUND_TRIP = 10
_LONGEST_CHUNK_SECONDS = 0.5


class Scorer:
    """Calls the objective in this thread. With `singly`, each candidate travels and reports on its own."""

    def __init__(self, task: Task, workers: int = 1, *, singly: bool = False) -> None:
        self.task, self.workers, self.singly = task, workers, singly

    @property
    def takes_whole_batches(self) -> bool:
        return self.task.vectorized and not self.singly

    def call(self, candidates: Candidates) -> Report:
        """Score some candidates and wait for them."""
        return self.task(candidates)

    def score(self, batch: Batch) -> None:
        most = sys.maxsize if self.takes_whole_batches else 1
        while indices := batch.claim(most):
            report = self.task(batch.candidates(indices))
            try:
                batch.deliver(indices, report)
            except KeyboardInterrupt:
                batch.deliver(indices, report._replace(raised=None))
                raise

    def close(self) -> None:
        """End whatever this scorer started."""


class MapScorer(Scorer):
    """Calls the objective through a function like `map` or `multiprocessing.Pool.map`."""

    def __init__(self, task: Task, mapper: Callable[..., Iterable[Report]], width: int | None, *, singly: bool) -> None:
        super().__init__(task, size_of(getattr(mapper, "__self__", None)) or width or 1, singly=singly)
        self._map = mapper

    def call(self, candidates: Candidates) -> Report:
        return next(iter(self._map(self.task, [candidates])))

    def score(self, batch: Batch) -> None:
        # A map may hand back nothing until all is done, so it gets one round of work at a time.
        most = math.ceil(batch.remaining / self.workers) if self.takes_whole_batches else 1
        while parts := [part for _ in range(self.workers) if (part := batch.claim(most))]:
            reports = list(self._map(self.task, [batch.candidates(part) for part in parts]))
            for part, report in zip(parts, reports, strict=True):
                batch.deliver(part, report._replace(raised=None))
            for report in reports:
                if report.raised:
                    raise report.raised.error


class ExecutorScorer(Scorer):
    """Keeps each worker of an executor supplied, in chunks where a round trip costs more than a score."""

    def __init__(self, task: Task, executor: Executor, workers: int, *, singly: bool) -> None:
        super().__init__(task, workers, singly=singly)
        self._executor = executor
        self._round_trip, self._seconds_each = math.inf, math.inf

    def call(self, candidates: Candidates) -> Report:
        return self._report(self._submit(candidates), len(candidates))

    def score(self, batch: Batch) -> None:
        running: dict[Future[Report], tuple[list[int], float]] = {}
        errors: list[Exception] = []
        try:
            while True:
                # After an error nothing new starts, but the scores on their way are worth the wait.
                while not errors and len(running) < self.workers and (part := batch.claim(self._chunk(batch, running))):
                    sent = time.perf_counter()
                    running[self._submit(batch.candidates(part))] = part, sent
                if not running:
                    break
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    try:
                        self._collect(batch, future, *running[future])
                    except Exception as error:
                        errors.append(error)
                    del running[future]
        except BaseException:
            for future, (part, _) in running.items():
                if not future.cancel() and future.done():
                    # Ctrl-C reaches the workers too, and a failure that it causes is not the candidate's.
                    with suppress(Exception, KeyboardInterrupt):
                        batch.deliver(part, future.result(), keep_failures=False)
            raise
        if errors:
            raise errors[0]

    def _submit(self, candidates: Candidates) -> Future[Report]:
        return self._executor.submit(self.task, candidates)

    def _report(self, future: Future[Report], count: int) -> Report:
        try:
            return future.result()
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            # A task reports the objective's own errors, so this one arose on the way.
            raise TypeError(
                f"The objective or its score cannot be sent between this executor's processes: {error}. "
                "Define the objective at the top level of a module, or pass a number, such as workers=4, "
                "which takes lambdas and closures."
            ) from error

    def _collect(self, batch: Batch, future: Future[Report], part: list[int], sent: float) -> None:
        report = self._report(future, len(part))
        if report.seconds:
            self._round_trip = min(self._round_trip, time.perf_counter() - sent - report.seconds)
            self._seconds_each = report.seconds / len(part)
        batch.deliver(part, report)

    def _chunk(self, batch: Batch, running: dict[Future[Report], Any]) -> int:
        if self.singly:
            return 1
        if self.task.vectorized:
            return math.ceil(batch.remaining / (self.workers - len(running)))
        seconds = min(_WORK_PER_ROUND_TRIP * self._round_trip, _LONGEST_CHUNK_SECONDS)
        return max(1, min(int(seconds / self._seconds_each), batch.remaining // self.workers))


class DaskScorer(ExecutorScorer):
    """Calls the objective on a Dask cluster, which itself moves the work of a dead worker to another."""

    def __init__(self, task: Task, client: Any, width: int | None, *, singly: bool) -> None:
        client.wait_for_workers(1)
        # A cluster may grow, so a wider batch is sent whole.
        workers = max(sum(client.nthreads().values()), width or 1)
        super().__init__(task, client.get_executor(pure=False), workers, singly=singly)

    def _submit(self, candidates: Candidates) -> Future[Report]:
        # Bound into the function, since Dask would search arguments for tasks and keys of its own.
        return self._executor.submit(partial(self.task, candidates))

    def _report(self, future: Future[Report], count: int) -> Report:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker as error:
            return Report([Reply(count, cause=f"{error.allowed_failures + 1} workers died while scoring it.")])


def size_of(pool: object) -> int | None:
    """Return how many workers a pool has. The standard pools tell only through private names."""
    return getattr(pool, "_max_workers", None) or getattr(pool, "_processes", None)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
