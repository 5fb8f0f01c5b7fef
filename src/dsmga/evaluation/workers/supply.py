"""What a scorer sees of a run: candidates to claim, and a place to deliver their reports."""

import math
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from dsmga.archive import Outcome
from dsmga.arrays import Genes
from dsmga.evaluation.workers.task import Reply, Report
from dsmga.optimizer.answers import outcome_of, outcomes_of
from dsmga.optimizer.window import Window
from dsmga.records.scoring import Scoring
from dsmga.space import Candidates

Listener = Callable[[int, Genes, Outcome], None]
"""Hears of each new outcome as it arrives, with the position that it has in an uninterrupted run."""


class Supply:
    """Hands out the requests of a window by their numbers. Each delivery may bring new ones."""

    def __init__(self, window: Window, listeners: list[Listener], *, vectorized: bool) -> None:
        self._window, self._listeners, self._vectorized = window, listeners, vectorized
        self._suspects: deque[int] = deque()

    @property
    def remaining(self) -> int:
        self._window.advance()
        return len(self._window.unclaimed)

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._window.run.limits.deadline

    def claim(self, most: int) -> list[int]:
        """Return the numbers of up to `most` requests that may start now."""
        count = min(most, self.remaining)
        if self.out_of_time:
            return []
        if self._suspects:
            return [self._suspects.popleft()]
        return [self._window.unclaimed.popleft() for _ in range(count)]

    def candidates(self, numbers: list[int]) -> Candidates:
        return self._window.run.space.decode_rows(np.array([self._window.requests[number].genes for number in numbers]))

    def deliver(self, numbers: list[int], report: Report, *, keep_failures: bool = True) -> None:
        """Take what a report holds, and raise what ended it. Delivering it twice does no harm."""
        offset, window = 0, self._window
        errors: list[BaseException] = []
        for reply in report.replies:
            part, offset = numbers[offset : offset + reply.candidates], offset + reply.candidates
            if reply.cause is not None and len(part) > 1:
                self._suspects.extend(part)  # Only a call on its own shows which one is to blame.
                continue
            try:
                outcomes = zip(part, outcomes_in(reply, self._vectorized, window.run.scoring), strict=True)
            except (TypeError, ValueError) as error:  # It is no score, but the rest of the chunk is worth keeping.
                errors.append(error)
                continue
            kept = [pair for pair in outcomes if keep_failures or not math.isnan(pair[1].score)]
            for position, number, outcome in [(window.store(*pair), *pair) for pair in kept]:
                if position is None:
                    continue
                for listener in self._listeners:
                    listener(position, window.requests[number].genes, outcome)
        if errors:
            raise errors[0]
        if report.raised:
            raise report.raised.error


def outcomes_in(reply: Reply, vectorized: bool, scoring: Scoring) -> list[Outcome]:
    if reply.cause is not None:
        return [Outcome(math.nan, reply.cause)]
    return outcomes_of(reply.value, reply.candidates, scoring) if vectorized else [outcome_of(reply.value, scoring)]
