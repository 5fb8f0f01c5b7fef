"""How large a difference between scores can be mere rounding."""

import math

import numpy as np

from dsmga.arrays import Scores


class Precision:
    """Reads the rounding off the scores themselves: none, float64, float32, or a fixed number of decimals."""

    def __init__(self, scores: Scores) -> None:
        scores = scores[np.isfinite(scores)]
        self._largest = float(np.abs(scores).max())
        self._whole = bool((scores == np.rint(scores)).all())
        single = _rounded_to_float32(scores) and not (self._whole and self._largest < 2**24)
        self._whole &= not single
        # Four bits of slack in float64 cover the objective's own long sums.
        self._epsilon = 2.0**-23 if single else 2.0**-48
        self._decimal = 0.0 if single else _last_decimal(scores)
        self._unit = self._most = 0.0
        self._update()

    def observe(self, score: float) -> None:
        if abs(score) > self._largest or (self._whole and not score.is_integer()):
            self._largest, self._whole = max(self._largest, abs(score)), self._whole and score.is_integer()
            self._update()

    def tolerance(self, changes: float) -> float:
        """Bound the rounding in a prediction that is `changes` variables away from the base point."""
        bound = self._unit * (32 + 2 * changes)
        return bound if bound < self._most else self._most

    def _update(self) -> None:
        self._unit = max(self._epsilon * self._largest, self._decimal / 2)
        self._most = 0.25 if self._whole and self._largest < 2**53 else math.inf


def _rounded_to_float32(scores: Scores) -> bool:
    """All scores are float32, and some need its last two bits: halves and quarters are exact, not rounded."""
    mantissas = np.frexp(scores)[0] * 2**24
    return bool((mantissas % 1 == 0).all() and (mantissas % 4 != 0).any())


def _last_decimal(scores: Scores) -> float:
    """Return the step of scores printed to a fixed number of decimals, if it is far below their differences."""
    gaps = np.abs(np.diff(scores))
    gaps = gaps[gaps > 0]
    for decimals in range(12):
        if np.abs(scores).max() * 10**decimals > 1e14:
            break
        if (np.round(scores, decimals) == scores).all():
            step = 10.0**-decimals
            return step if decimals >= 4 and len(gaps) and np.quantile(gaps, 0.1) > 2000 * step else 0.0
    return 0.0
