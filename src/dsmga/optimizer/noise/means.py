"""The mean score of every candidate, kept up with the archive."""

import math

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats, Ints


class MeanScores:
    """One entry for each candidate that has a score: its first index in the archive, its count and its mean."""

    def __init__(self, archive: Archive) -> None:
        self._archive, self._seen = archive, 0
        self._entries: dict[bytes, int] = {}
        self._indices: list[int] = []
        self._counts: list[int] = []
        self._means: list[float] = []

    def read(self) -> tuple[Ints, Floats, Floats]:
        """Return the entries' indices, counts and means."""
        self._catch_up()
        return np.array(self._indices, np.int64), np.array(self._counts, float), np.array(self._means)

    def _catch_up(self) -> None:
        archive = self._archive
        for index, score in enumerate(archive.scores[self._seen :].tolist(), self._seen):
            if not math.isfinite(score):
                continue
            entry = self._entries.setdefault(archive.key(archive.row(index)), len(self._indices))
            if entry == len(self._indices):
                self._indices.append(index)
                self._counts.append(1)
                self._means.append(score)
                continue
            surprise = score - self._means[entry]
            self._counts[entry] += 1
            self._means[entry] += surprise / self._counts[entry]
        self._seen = len(archive)
