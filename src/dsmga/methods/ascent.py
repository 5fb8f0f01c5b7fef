"""First-improvement search with any number of trials in flight."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Ints
from dsmga.methods.base import Context
from dsmga.methods.repair import repaired
from dsmga.methods.steps import Step
from dsmga.rounding import Rounding

_MOST_RETRIES = 3
"""How often a gain that keeps clashing with others is tried again."""

Judge = Callable[[Genes, Genes, float], Step[float]]
"""Given two scored candidates and the difference of their scores, it returns what the second really gains."""


@dataclass(slots=True)
class Solution:
    """A candidate with its score. `genes` is replaced, never written to."""

    genes: Genes
    score: float = FAILED

    def offer(self, genes: Genes, score: float) -> None:
        """Move to a candidate unless it is worse: ties are how a plateau is crossed."""
        if score >= self.score and score > FAILED:
            self.genes, self.score = genes, score


class _Gain(NamedTuple):
    """A change that helped at a point which the ascent has left since."""

    variables: Ints
    before: Genes
    after: Genes
    score: float
    size: float
    retries: int


class Ascent:
    """Improves a solution by trials, each a change to `base`. With one worker, that is the solution itself.

    With more, a trial may succeed after `base` has moved on. Such gains are merged into the next base, whose
    score then shows whether they got in each other's way. If they did, each is tried again. It only compares
    scores, unless gains are expected to add up, in which case any shortfall counts as a clash.

    With a `judge` no score is taken at its face value, and `solution` is only moved at the end.
    With a generator for `repairs`, a trial that is not feasible gets the further changes that it needs.
    """

    def __init__(
        self,
        context: Context,
        solution: Solution,
        *,
        is_scored: bool = True,
        ties: bool = True,
        adds_up: bool = False,
        judge: Judge | None = None,
        repairs: np.random.Generator | None = None,
    ) -> None:
        self._judge, self._repairs = judge, repairs if context.feasible else None
        self._context, self.solution, self._ties, self._adds_up = context, solution, ties, adds_up
        self.base = solution.genes
        self._base_score: float | None = solution.score if is_scored else None
        self._gains: list[_Gain] = []
        self._retries: deque[_Gain] = deque()
        self._running, self._merging = 0, False

    def run(self, next_trial: Callable[[], Step[object] | None]) -> Step[None]:
        """Make trials until `next_trial` has none, and no trial in flight can lead to another."""
        return self._context.in_parallel(self._steps(next_trial))

    def attempt(self, genes: Genes, retries: int = 0) -> Step[float]:
        """Score a variant of `base`, keep it unless it is worse, and return what it gained."""
        base, known = self.base, self._base_score
        if self._repairs and (mended := repaired(self._context, genes, self._repairs, base)) is not None:
            genes = mended
        self._running += 1
        score: float = yield genes
        if known is None:
            known = yield base
        if self._judge and min(score, known) > FAILED:
            score = known + (yield from self._judge(base, genes, score - known))
        self._running -= 1
        if score < known or score == FAILED or (score == known and not self._ties):
            return FAILED if score == FAILED else score - known
        if self.base is base:
            self.base, self._base_score = genes, score
        elif score > known:
            variables = np.flatnonzero(genes != base)
            self._gains.append(_Gain(variables, base[variables], genes[variables], score, score - known, retries))
        if not self._judge:
            self.solution.offer(genes, score)
        return score - known

    def _steps(self, next_trial: Callable[[], Step[object] | None]) -> Iterator[Step[object] | None]:
        """Merges go first, then retries, then new trials."""
        if self._base_score is None:
            yield self._score_base()
        while True:
            if self._gains and not self._merging:
                yield self._merge()
            elif self._retries:
                gain = self._retries.popleft()
                genes = self.base.copy()
                genes[gain.variables] = gain.after
                yield self.attempt(genes, gain.retries)
            elif (trial := next_trial()) is not None or self._running:
                yield trial
            else:
                break
        if self._judge:
            self.solution.genes, self.solution.score = self.base, self._base_score or 0.0

    def _score_base(self, previous: Solution | None = None) -> Step[float]:
        base, self._merging = self.base, True
        self._running += 1
        score: float = yield base
        if self._judge and previous and min(score, previous.score) > FAILED:
            score = previous.score + (yield from self._judge(previous.genes, base, score - previous.score))
        self._running, self._merging = self._running - 1, False
        if self.base is base:
            self._base_score = score
        if not self._judge:
            self.solution.offer(base, score)
        return score

    def _merge(self) -> Step[None]:
        """Put the waiting gains into the base, best first, and score it."""
        gains, self._gains = sorted(self._gains, key=lambda gain: -gain.score), []
        previous, start, genes, merged = self.base, self._base_score, self.base.copy(), list[_Gain]()
        assert start is not None
        for gain in gains:
            # Changes that clashed once would clash again if they were all merged again.
            if (genes[gain.variables] == gain.before).all() and not (gain.retries and merged and merged[-1].retries):
                genes[gain.variables] = gain.after
                merged.append(gain)
            elif (genes[gain.variables] != gain.after).any():
                self._retry(gain)
        if not merged:
            return
        self.base, self._base_score = genes, None
        score = yield from self._score_base(Solution(previous, start))
        if score < (start if self._adds_up or self._judge else self.solution.score):
            # The merge did harm: go back, and try its changes one by one.
            self.base, self._base_score = previous, start
            if len(merged) == 1 and self.solution.score > start:  # The gain alone beats all that it clashes with.
                self.base, self._base_score = self.solution.genes, self.solution.score
            for gain in merged if len(merged) > 1 else ():
                self._retry(gain)
        elif self._adds_up and score < start + sum(gain.size for gain in merged) - self._leeway(score, merged):
            # It gained less than its parts: stay, and try undoing each of them.
            for gain in merged if len(merged) > 1 else ():
                self._retry(gain._replace(before=gain.after, after=gain.before))

    def _leeway(self, score: float, merged: list[_Gain]) -> float:
        """By how much merged gains may fall short of their sum without a clash: by rounding, or else by one of them."""
        if self._judge:
            return sum(gain.size for gain in merged) / len(merged)
        return Rounding(np.array([0.0, score])).tolerance(abs(score), len(merged))

    def _retry(self, gain: _Gain) -> None:
        if gain.retries < _MOST_RETRIES:
            self._retries.append(gain._replace(retries=gain.retries + 1))
