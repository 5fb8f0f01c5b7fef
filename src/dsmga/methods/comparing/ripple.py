"""Compare scores that are the same on every call, but may carry a ripple: a small part without any structure."""

import math
from collections.abc import Sequence

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.comparing.comparer import Comparer, Risk
from dsmga.methods.steps import Step

_GAP = 3.0
"""Gains that lie below all the others by this factor may be ties."""
_SMALL = 0.1
"""The quantile of the real gains that counts as a small one."""
_MARGIN = 0.25
"""A difference below this share of a small gain is a tie."""
_FEWEST_ECHOES, _ECHO_SHARE = 3, 1 / 3
"""Scores are exact once so many gains, and such a share of those within the margin of the one before, equalled it."""


class RippleComparer(Comparer):
    """Takes as a tie whatever is far below the gains of single moves, until the scores prove to be exact.

    Exact scores give the very same gain again and again. Under a ripple such gains only come close.
    """

    def __init__(self, context: Context, gains: Sequence[float]) -> None:
        sizes = [abs(gain) for gain in gains if math.isfinite(gain)]
        self._rounding = context.rounding().tolerance(abs(context.archive.best_score)) if sizes else 0.0
        self.margin = _MARGIN * small_gain([size for size in sizes if size > self._rounding])
        self._last, self._near, self._echoes = math.inf, 0, 0
        for size in sizes:
            self._note(size)
        self._review()

    def judge(self, stay: Genes, move: Genes, difference: float, risk: Risk = Risk.USUAL) -> Step[float]:
        yield from ()
        if not self.is_exact:
            self._note(abs(difference))
            self._review()
        return 0.0 if abs(difference) <= self.margin else difference

    def level(self, genes: Genes, score: float) -> float:
        return score

    def _note(self, size: float) -> None:
        change, self._last = abs(size - self._last), size
        self._near += change <= self.margin
        self._echoes += change <= self._rounding

    def _review(self) -> None:
        if not self.margin or self._echoes >= max(_FEWEST_ECHOES, _ECHO_SHARE * self._near):
            self.margin, self.is_exact = 0.0, True


def small_gain(sizes: Sequence[float]) -> float:
    """Return the size of a small real gain. Sizes that a gap parts from all of the usual ones are not real.

    >>> small_gain([0.02, 0.01, 0.03, 2.0, 2.0, 2.0, 6.0]), small_gain([1.0, 1.0, 1.0, 1.0, 1.0, 9.0]), small_gain([])
    (2.0, 1.0, 0.0)
    """
    ranked = np.sort(sizes)
    for first in np.flatnonzero(ranked[1:] >= _GAP * ranked[:-1]) + 1:
        above = ranked[first:]
        # The upper side must be the bulk of some population, and no mere tail.
        if len(above) >= max(4, len(ranked) / 4) and _GAP * above[0] >= above[len(above) // 2]:
            return above.item(int(_SMALL * len(above)))
    return ranked.item(int(_SMALL * len(ranked))) if len(ranked) else 0.0
