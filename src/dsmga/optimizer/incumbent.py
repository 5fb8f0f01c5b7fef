"""The candidate that a run without noise would return now."""

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.optimizer.results import Answer
from dsmga.structure import Gain


class Incumbent:
    """The best so far; of ties, the first with the fewest changes from the baseline."""

    def __init__(self, context: Context, merges_jitter: bool) -> None:
        self._archive, self._baseline, self._merges_jitter = context.archive, context.x0, merges_jitter
        self._index: int | None = None
        self._changes = self._seen = 0

    @property
    def genes(self) -> Genes:
        return self._archive.row(self._best_index())

    def answer(self) -> Answer | None:
        archive, baseline = self._archive, self._baseline
        if archive.best is None:
            return None
        index = self._best_index()
        answer = Answer(archive.row(index), archive.scores.item(index))
        if baseline is None or (before := archive.lookup(archive.key(baseline))) is None or before == FAILED:
            return answer
        size = 0.0 if np.array_equal(answer.genes, baseline) else answer.score - before
        return answer._replace(gain=Gain(size, size, size))

    def _best_index(self) -> int:
        archive, slack = self._archive, self._archive.jitter * self._merges_jitter
        assert archive.best is not None, "A run explains only once something has a score."
        if self._baseline is None and not slack:
            return archive.best
        scores, floor = archive.scores, archive.best_score - slack
        if self._index is not None and scores[self._index] < floor:
            self._index, self._seen = None, 0 if slack else archive.best
        for index in (np.flatnonzero(scores[self._seen :] >= floor) + self._seen).tolist():
            changes = 0 if self._baseline is None else int(np.count_nonzero(archive.row(index) != self._baseline))
            if self._index is None or changes < self._changes:
                self._index, self._changes = index, changes
        self._seen = len(scores)
        return archive.best if self._index is None else self._index
