"""Our own worker processes, which can be ended one at a time."""

import os
import threading
from concurrent.futures import BrokenExecutor, CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any

from dsmga.evaluation import worker
from dsmga.evaluation.scorers import ExecutorScorer, usable_cores
from dsmga.evaluation.task import Reply, Report, Task, timed_out
from dsmga.messages import require
from dsmga.space import Candidates

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_TRIES = 2


class ProcessScorer(ExecutorScorer):
    """Each of its threads minds a loky executor of one process.

    In a shared pool, one death or time-out would fail every running call, and hide which was to blame.
    """

    def __init__(self, task: Task, workers: int, timeout: float | None, *, singly: bool) -> None:
        self._loky = require("loky", "workers")
        try:
            self._pickled_task = require("cloudpickle", "workers").dumps(task)
        except Exception as error:
            raise TypeError(
                f"The objective cannot be sent to a worker process, as `workers` and `timeout` require: {error}. "
                "Create what cannot be pickled inside the objective, or pass workers=ThreadPoolExecutor(n)."
            ) from error
        super().__init__(task, ThreadPoolExecutor(workers, "dsmga-worker"), workers, singly=singly)
        self._timeout = timeout
        self._processes: dict[int, Any] = {}
        self._lock, self._closed = threading.Lock(), False

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for thread in list(self._processes):
            self._end_process(thread)
        self._executor.shutdown(cancel_futures=True)

    def _submit(self, candidates: Candidates) -> Future[Report]:
        return self._executor.submit(self._score_in_process, candidates)

    def _score_in_process(self, candidates: Candidates) -> Report:
        """Score on this thread's process. A death may have come from outside, so it earns a second try."""
        thread = threading.get_ident()
        for _ in range(_TRIES):
            try:
                future = self._process(thread).submit(worker.score, candidates)
                if wait([future], self._timeout).done:
                    return future.result()
            except BrokenExecutor:
                self._end_process(thread)
            else:
                assert self._timeout is not None
                self._end_process(thread)
                return Report([Reply(len(candidates), cause=timed_out(self._timeout))])
        return Report([Reply(len(candidates), cause="The worker process died, and so did a second one.")])

    def _process(self, thread: int) -> Any:
        with self._lock:
            if self._closed:
                raise CancelledError
            if thread in self._processes:
                return self._processes[thread]
            share = str(max(1, usable_cores() // self.workers))
            process = self._processes[thread] = self._loky.ProcessPoolExecutor(
                max_workers=1,
                initializer=worker.start,
                initargs=(self._pickled_task, os.getpid()),
                env={name: os.environ.get(name, share) for name in _THREAD_LIMITS},
            )
            loading = process.submit(worker.load)
        loading.result()
        return process

    def _end_process(self, thread: int) -> None:
        if (process := self._processes.pop(thread, None)) is not None:
            process.shutdown(kill_workers=True)
