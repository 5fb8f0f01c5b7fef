"""Turn scores into values that a Gaussian process can follow."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from dsmga.archive import FAILED
from dsmga.arrays import Floats, Scores

_LEAST_WEIGHT, _WEIGHT_PER_VARIABLE = 1.5, 0.09
"""Of the gaps, beside the ranks. Many variables add up to a score that is near normal, and ranks only distort it."""


def warped(scores: Scores, noise: float, variables: int) -> Floats | None:
    """Return standardised values in the order of the scores, or None if all are alike, which leaves nothing to learn.

    They are a blend of two warps. The normal score of the rank is not moved by extremes. The other,
    -log(best - score + median gap), keeps the size of small gains, and does not let disasters drown them.
    """
    ordered = np.sort(scores)
    if not len(scores) or ordered[0] == ordered[-1]:
        return None
    ranks = np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, "right")
    values = ndtri(ranks / (2 * len(scores)))
    gaps = ordered[-1] / 4 - scores / 4  # Quarters cannot overflow.
    if (positive := np.sort(gaps[(scores > FAILED) & (gaps > 0)])).size:
        logs = -np.log(np.minimum(gaps, positive[-1]) + positive[len(positive) // 2] + noise / 2)
        values += max(_LEAST_WEIGHT, _WEIGHT_PER_VARIABLE * variables) * (logs - logs.mean()) / (logs.std() or 1.0)
    return (values - values.mean()) / values.std()


class Warp(NamedTuple):
    """The warp of some scores, as a rising function that also takes others."""

    scores: Scores
    values: Floats
    failure: float

    @classmethod
    def of(cls, scores: Scores, noise: float, variables: int) -> Self | None:
        scores = np.minimum(scores, np.finfo(float).max)
        if (values := warped(scores, noise, variables)) is None:
            return None
        distinct, first = np.unique(scores, return_index=True)
        return cls(distinct[distinct > FAILED], values[first][distinct > FAILED], float(values.min()))

    def __call__(self, scores: Scores) -> Floats:
        known, values = self.scores, self.values
        slope = (values[-1] - values[0]) / (known[-1] - known[0]) if len(known) > 1 else 1 / (abs(known[0]) or 1.0)
        finite = np.clip(scores, -np.finfo(float).max, np.finfo(float).max)
        finite = np.where(scores == FAILED, known[0], finite)
        warped = np.interp(finite, known, values) + slope * (finite - finite.clip(known[0], known[-1]))
        return np.where(scores == FAILED, self.failure, warped)
