"""What the repeats of a run say of its noise, and so of each candidate's level."""

import math
from statistics import median
from typing import NamedTuple

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats, Genes

_SCALES = np.linspace(-7, 7, 43)[None, :, None]
"""The logarithms of the deviations considered, in units of the first difference between two repeats."""
_DRIFTS = np.linspace(-9, 1, 11)[None, None, :]
"""The logarithms of the drifts considered, in deviations for each evaluation."""
_MEMORY = 0.985
"""The weight that earlier repeats keep at each new one."""
_WILD_SHARE, _WILD_WIDTH = 0.1, 8.0
"""So many differences between repeats may come from a Cauchy distribution that is so many times wider."""
_OUTLIER = 4.5
"""Deviations from the latest scores of its candidate beyond which a score is set aside."""
_KEPT = 48
"""Of each candidate, so many of the latest scores are used."""


class Level(NamedTuple):
    """The mean of a candidate's scores, without outliers and with less weight on old ones."""

    mean: float
    error: float
    time: float
    """The mean place of those scores in the archive."""
    agreeing: int
    """How many they are. None of two that contradict each other counts."""


class Readings:
    """Follows the archive. Each repeat updates a posterior over the size of the noise, over its drift, and over
    whether it is the same everywhere or in proportion to the score."""

    def __init__(self, archive: Archive, guess: float) -> None:
        self._archive, self._seen = archive, 0
        self._samples: dict[bytes, list[tuple[int, float]]] = {}
        self._evidence: Floats = np.zeros((2, _SCALES.size, _DRIFTS.size))
        self._unit = self._reference = 0.0
        self._deviation, self._drift, self._is_proportional = guess, 0.0, False
        self.outliers: dict[int, float] = {}
        """By place in the archive, how far above its candidate's level each score lay that had to be set aside."""
        self.repeats = 0

    def deviation(self, score: float) -> float:
        """Return the standard deviation of scores of this size."""
        return self._deviation * (self._relative(score) if self._is_proportional else 1.0)

    def drift(self, score: float) -> float:
        """Return by how much such a score may move with each evaluation of the run."""
        return self._drift * self.deviation(score)

    def levels(self, *rows: Genes) -> list[Level]:
        """Return the levels of scored candidates, as of the last time that one of them was scored."""
        self._catch_up()
        samples = [self._samples[self._archive.key(row)] for row in rows]
        now = max(each[-1][0] for each in samples)
        return [self._level(each, now) for each in samples]

    def _level(self, samples: list[tuple[int, float]], now: int) -> Level:
        latest, score = samples[-1]
        if len(samples) == 1:
            return Level(score, self.deviation(score), latest, 1)
        centre = median(score for _, score in samples[-5 if len(samples) > 4 else -3 :]) if len(samples) > 2 else score
        deviation, total, squares, mean, time, count = self.deviation(centre), 0.0, 0.0, 0.0, 0.0, 0
        for index, score in samples:
            if abs(score - centre) > _OUTLIER * deviation * math.hypot(1.2, self._drift * (latest - index)):
                if len(samples) == 2:
                    return Level(centre, deviation, latest, 0)
                self.outliers[index] = score - centre
                continue
            weight = 1 / (1 + len(samples) * (self._drift * (now - index)) ** 2)
            total, squares, count = total + weight, squares + weight**2, count + 1
            mean, time = mean + weight * (score - centre), time + weight * index
        return Level(centre + mean / total, deviation * math.sqrt(squares) / total, time / total, count)

    def _catch_up(self) -> None:
        archive = self._archive
        if self._seen == len(archive):
            return
        indices = np.arange(self._seen, len(archive))
        self._seen = len(archive)
        for part, rows in archive.in_chunks(indices):
            scores = archive.scores[indices[part]].tolist()
            for index, key, score in zip(indices[part].tolist(), archive.keys(rows), scores, strict=True):
                if math.isfinite(score):
                    samples = self._samples.setdefault(key, [])
                    if samples:
                        self._learn(index - samples[-1][0], samples[-1][1], score)
                    samples.append((index, score))
                    del samples[:-_KEPT]
                    if len(samples) > 2:
                        self._level(samples, index)  # Notes the outliers.

    def _learn(self, lag: int, before: float, after: float) -> None:
        self.repeats += 1
        if not self._unit:
            self._unit, self._reference = abs(after - before), max(abs(before), abs(after))
            if not self._unit:
                return
        growth = np.array([1.0, self._relative(max(abs(before), abs(after)))])[:, None, None]
        width = growth * np.exp(_SCALES) * np.sqrt(2 + (np.exp(_DRIFTS) * lag) ** 2)
        squared = ((after - before) / self._unit / width) ** 2
        tame = (1 - _WILD_SHARE) / math.sqrt(2 * math.pi) * np.exp(-np.minimum(squared, 200) / 2)
        wild = _WILD_SHARE * _WILD_WIDTH / math.pi / (_WILD_WIDTH**2 + squared)
        self._evidence = _MEMORY * self._evidence + np.log((tame + wild) / width)
        odds = np.exp(self._evidence - self._evidence.max())
        self._is_proportional = bool(odds[1].sum() > 10 * odds[0].sum())
        odds = odds[int(self._is_proportional)]
        self._deviation = self._unit * _on_the_high_side(_SCALES.ravel(), odds.sum(axis=1))
        self._drift = _on_the_high_side(_DRIFTS.ravel(), odds.sum(axis=0))

    def _relative(self, score: float) -> float:
        return max(abs(score) / self._reference, 1e-12)


def _on_the_high_side(logarithms: Floats, odds: Floats) -> float:
    """Return a value half a deviation above the posterior's mean: doubt leads to repeats, and those remove it."""
    chances = odds / odds.sum()
    mean = float(chances @ logarithms)
    return math.exp(mean + 0.5 * math.sqrt(chances @ (logarithms - mean) ** 2))
