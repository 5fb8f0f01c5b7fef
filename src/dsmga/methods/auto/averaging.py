"""Steadier scores for a search that takes each at its word."""

import math
from collections import deque
from statistics import median

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Scores
from dsmga.methods.base import Context
from dsmga.methods.steps import Repeat, Step

_CLEAR = 4.0
"""Averaging aims to make a typical single change so many standard errors."""
_EVALUATIONS_PER_FLIP = 50
"""It may take two scores after this many, three after four times as many, and so on."""
_CONTROL_EVERY, _CONTROLS, _DRIFTED = 32, 3, 2.0
"""A control is scored this often. Drift is a move of the median of so many by so many deviations of the noise."""


class Averaging:
    """Scores a candidate by the median of a few scores, less the drift that a control shows."""

    def __init__(self, context: Context) -> None:
        self._context, self._control = context, context.archive.best_row()
        self._known: dict[bytes, float] = {}
        self._controls = deque[float](maxlen=_CONTROLS)
        self._level, self._controlled_at, self._times = math.nan, 0, 1

    def adjust(self) -> None:
        """Average enough to see a typical change, but never so much that the search cannot go far."""
        context, scores = self._context, self._context.archive.scores
        flips = max(1, context.flips)
        low, high = np.quantile(scores[scores > FAILED], [0.16, 0.84], method="lower").tolist()
        change = max(high / 2 - low / 2, context.noise) / math.sqrt(flips)
        affordable = 1 + int(math.sqrt(len(scores) / (_EVALUATIONS_PER_FLIP * flips)))
        if (times := min(math.ceil((_CLEAR * context.noise / change) ** 2), affordable)) > self._times:
            self._times, self._known = times, {}

    def score(self, batch: Genes) -> Step[Scores | float]:
        rows, known = np.atleast_2d(batch), self._known
        keys = self._context.archive.keys(rows)
        if math.isnan(self._level) or self._context.spent >= self._controlled_at + _CONTROL_EVERY:
            yield from self._follow_drift()
        if new := {key: row for key, row in zip(keys, rows, strict=True) if key not in known}:
            scores = yield Repeat(np.tile(np.array(list(new.values())), (self._times, 1)))
            for key, samples in zip(new, scores.reshape(self._times, -1).T.tolist(), strict=True):
                known[key] = median([score for score in samples if score > FAILED] or [FAILED]) - self._level
        else:
            yield batch  # This costs nothing, and lets the scheduler see a search that only repeats itself.
        return np.array([known[key] for key in keys]) if batch.ndim == 2 else known[keys[0]]

    def _follow_drift(self) -> Step[None]:
        is_stale = self._context.spent >= self._controlled_at + 2 * _CONTROL_EVERY or math.isnan(self._level)
        self._controlled_at = self._context.spent
        scores = yield Repeat(np.tile(self._control, (_CONTROLS if is_stale else 1, 1)))
        self._controls.extend(scores[scores > FAILED].tolist())
        level = median(self._controls or [0.0])
        if not abs(level - self._level) < _DRIFTED * self._context.noise:
            self._level = level
