"""What every way of comparing offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from enum import Enum

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.ascent import Judge
from dsmga.methods.steps import Step


class Risk(Enum):
    """The chance of a wrong answer at which a comparison under noise may stop."""

    HIGH = 0.15
    USUAL = 0.015
    LOW = 0.005
    """For answers that much rests on. Neither score is then believed until it has been repeated."""


class Comparer(ABC):
    """Says what a move from one candidate to another gains.

    A tie gives exactly 0. If one of the two failed the gain is infinite, and if both did it is NaN.
    """

    is_exact = False
    """Whether every difference between two scores is real, so that a plain subtraction may stand in for `judge`."""
    can_repeat = False
    """Whether a second look may give another answer."""
    margin = 0.0
    """A difference up to this size is a tie, however often it is measured."""

    @abstractmethod
    def judge(self, stay: Genes, move: Genes, difference: float, risk: Risk = Risk.USUAL) -> Step[float]:
        """Return the gain between two candidates that have been scored, with that `difference`.

        It yields nothing but repeats, so it may run within a job that decodes its candidates.
        """

    @abstractmethod
    def level(self, genes: Genes, score: float) -> float:
        """Return the best estimate for a candidate whose first score was `score`."""

    def gain(self, stay: Genes, move: Genes, risk: Risk = Risk.USUAL) -> Step[float]:
        before, after = (yield np.array((stay, move))).tolist()
        return after - before if self.is_exact else (yield from self.judge(stay, move, after - before, risk))

    def gains(self, pairs: Genes, risk: Risk = Risk.USUAL) -> Step[list[float]]:
        """Return the gain from the first row to the second, from the third to the fourth, and so on."""
        scores = (yield pairs).tolist()
        gains = [move - stay for stay, move in zip(scores[0::2], scores[1::2], strict=True)]
        for at, gain in enumerate(() if self.is_exact else gains):
            gains[at] = yield from self.judge(pairs[2 * at], pairs[2 * at + 1], gain, risk)
        return gains


def judge_of_decoded(comparer: Comparer, decode: Callable[[Genes], Genes]) -> Judge | None:
    """Return what a climb needs to compare candidates that are scored once decoded: nothing, on exact scores."""
    return None if comparer.is_exact else lambda stay, move, gain: comparer.judge(decode(stay), decode(move), gain)
