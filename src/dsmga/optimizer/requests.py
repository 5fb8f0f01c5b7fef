"""A method's batch while its scores come in."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dsmga.archive import FAILED, Archive
from dsmga.arrays import Genes
from dsmga.methods.base import Repeat


class Request(NamedTuple):
    """One evaluation that is wanted."""

    key: bytes
    genes: Genes


class OpenBatch:
    """Answers what it can from the cache, and queues each remaining candidate once."""

    def __init__(self, batch: Genes | Repeat, archive: Archive, feasible: Callable[[Genes], bool] | None) -> None:
        self._repeat = isinstance(batch, Repeat)
        rows = batch.rows if isinstance(batch, Repeat) else batch
        if rows.dtype != np.uint8:
            raise TypeError(f"A method yielded genes of type {rows.dtype}. Yield uint8.")
        self.scores = [FAILED] * len(rows)
        self.queue: deque[Request] = deque()
        self.waiting: dict[bytes, list[int]] = {}
        for position, key in enumerate(archive.keys(rows) if len(rows) else ()):
            if not self._repeat and (known := archive.lookup(key)) is not None:
                self.scores[position] = known
            elif not self._repeat and key in self.waiting:
                self.waiting[key].append(position)
            elif feasible is None or feasible(rows[position]):
                self.waiting.setdefault(key, []).append(position)
                self.queue.append(Request(key, rows[position]))

    def fill(self, key: bytes, score: float) -> None:
        """Take a score, whether or not this batch wants it."""
        if (positions := self.waiting.get(key)) is None:
            return
        if self._repeat and len(positions) > 1:
            self.scores[positions.pop(0)] = score
            return
        for position in positions:
            self.scores[position] = score
        del self.waiting[key]

    def pop(self, in_flight: dict[bytes, int]) -> Request | None:
        """Return the next request that is neither told nor already being scored."""
        while self.queue:
            request = self.queue.popleft()
            wanted = len(self.waiting.get(request.key, ()))
            if (wanted if self._repeat else min(wanted, 1)) > in_flight.get(request.key, 0):
                return request
        return None
