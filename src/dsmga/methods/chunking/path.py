"""A path that changes one gene a step, and the bisection for the step at which a gene changes its preference."""

import math
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from dsmga.arrays import Floats, Genes, Ints
from dsmga.kernels import kernel
from dsmga.methods.comparing import Comparer, Risk
from dsmga.methods.steps import Step

_EARLY, _LATE = 0.5, 2.5
"""The weights of the first and the last step as answers, where late ones are expected. The mean stays 1."""
_OFF_THE_PATH = 0.2
"""The weight of the answers "before the first step" and "never", beside 1 for a step."""
_MOST_FAILURES = 3
"""Cuts with a failed candidate that one bisection works around."""


class NoTurn(Enum):
    """Why a bisection named no gene."""

    INDIFFERENT = "both choices scored the same"
    UNKNOWN = "the preference does not turn at any step that is still open, or too many candidates failed"


class Path:
    """Leads from `start` to `end`, and changes the genes in `order`. `gene_of` gives each variable's gene.

    Point k is the candidate after k steps. All bisections share those points, so a cut mostly costs one
    evaluation. If the path `stops_short`, its end is never scored, since that could be the optimum by luck.
    """

    def __init__(
        self, start: Genes, end: Genes, order: list[int], gene_of: Ints, comparer: Comparer, stops_short: bool
    ) -> None:
        self._comparer = comparer
        self._start, self._end, self._order, self._stops_short = start, end, order, stops_short and len(order) > 1
        steps = np.full(len(gene_of), len(order) + 1)  # The other genes never change.
        steps[order] = np.arange(1, len(order) + 1)
        self._step_of_gene: list[int] = steps.tolist()
        self._step_of_variable = steps[gene_of].astype(np.int32)
        self._weights = np.ones(len(order) + 2)
        self._weights[0] = self._weights[-1] = _OFF_THE_PATH
        self._scores: dict[int, float] = {}
        self.cuts_at_once = 0
        """How many cuts a bisection asks for in one batch. With 0 it asks for one candidate at a time."""

    def expect_late_turns(self) -> None:
        """For bisections that start before any answer is known: blocks mostly turn at their last member."""
        self._weights[1:-1] = _EARLY + (_LATE - _EARLY) * np.linspace(0, 1, len(self._order)) ** 3

    def weigh(self, gene: int, weight: float) -> None:
        """Say how likely a gene is to be the answer, also to the bisections under way. 0 rules it out."""
        if (step := self._step_of_gene[gene]) <= len(self._order):
            self._weights[step] = weight

    def bisect(self, gene: int, wanted: set[int]) -> Step[int | NoTurn]:
        """Return the gene after whose step `gene` prefers its end. Give up once `gene` has left `wanted`."""
        own, last, weights, scores = self._step_of_gene[gene], len(self._order), self._weights, self._scores
        low, high, share, failures = 0, last + 1, 0.5, 0
        while gene in wanted and failures <= _MOST_FAILURES:
            low, cut, high = split(weights, low, high, own, share)
            if low == high == last and self._stops_short and self._needs_second_look:
                # The turn may have come from the gene that stayed behind, so look again with another.
                [(_, gain)] = yield from self._compare(own, [last], behind=3 if own <= 2 else 2)
                return self._order[-1] if gain > 0 else NoTurn.UNKNOWN
            if low >= high:
                return self._order[low - 1] if 0 < low == high <= last else NoTurn.UNKNOWN
            if self.cuts_at_once or cut >= last - 1 or not self._comparer.is_exact:
                outcomes = yield from self._compare(
                    own, self._cuts(low, cut, high, own, failures), 2 if own == 1 else 1
                )
            else:
                if (on_path := scores.get(cut)) is None:
                    on_path = scores[cut] = yield self._point(cut, -1)
                beside = yield self._point(cut, own)
                outcomes = [(cut, on_path - beside if own <= cut else beside - on_path)]
            share = 0.5
            for cut, gain in outcomes:
                if not low <= cut < high:
                    continue
                if not math.isfinite(gain):
                    failures += 1
                    share = 0.5 + (-0.5) ** (failures + 1)  # Cut elsewhere: at 3/4, 3/8, 9/16.
                elif gain == 0:
                    return NoTurn.INDIFFERENT
                elif gain > 0:
                    high = cut
                else:
                    low = cut + 1
        return NoTurn.UNKNOWN

    def confirm(self, gene: int, other: int) -> Step[bool]:
        """Whether `gene` turns at the step of `other` on a closer look. One wrong comparison misleads a bisection."""
        own, step = self._step_of_gene[gene], self._step_of_gene[other]
        (_, before), (_, after) = yield from self._compare(own, [step - 1, step], 2 if own == 1 else 1, Risk.LOW)
        return before < 0 < after

    @property
    def _needs_second_look(self) -> bool:
        """Chunks that many workers have set side by side often form no local optimum, and can turn the wrong way."""
        return self.cuts_at_once > 0 and 2 * len(self._order) <= len(self._start)

    def _cuts(self, low: int, middle: int, high: int, own: int, failures: int) -> list[int]:
        """Return cuts that part the answers into equally likely lots."""
        count = self.cuts_at_once
        if count <= 1 or failures:
            return [middle]
        return sorted({split(self._weights, low, high, own, (at + 1) / (count + 1))[1] for at in range(count)})

    def _compare(
        self, own: int, cuts: list[int], behind: int, risk: Risk = Risk.USUAL
    ) -> Step[list[tuple[int, float]]]:
        """Return each cut with what the gene of step `own` gains there by moving from its start to its end.

        Where the path stops short, the gene of step `behind` stays at its start.
        """
        last, rows = len(self._order), list[Genes]()
        for cut in cuts:
            pair = [self._point(cut, -1), self._point(cut, own)]
            if self._stops_short and cut + (own == last) >= last:
                pair = [np.where(self._step_of_variable == behind, self._start, row) for row in pair]
            rows += pair[::-1] if own <= cut else pair
        return list(zip(cuts, (yield from self._comparer.gains(np.array(rows), risk)), strict=True))

    def _point(self, cut: int, toggled: int) -> Genes:
        row = self._start.copy()
        take_steps(row, self._end, self._step_of_variable, cut, toggled)
        return row


@kernel
def split(weights: Floats, low: int, high: int, own: int, share: float) -> tuple[int, int, int]:
    """Narrow the answers `low` to `high` to those with a weight, and cut them after that share of their weight.

    Return the new `low`, the last answer below the cut, and the new `high`. Answer `own` counts for nothing.
    """
    while low <= high and (low == own or weights[low] == 0):
        low += 1
    while low < high and (high == own or weights[high] == 0):
        high -= 1
    total = 0.0
    for at in range(low, high + 1):
        total += weights[at] * (at != own)
    best, least_error, below = low, np.inf, 0.0
    for cut in range(low, high):
        below += weights[cut] * (cut != own)
        if abs(below - share * total) < least_error:
            best, least_error = cut, abs(below - share * total)
        if below >= share * total:
            break
    return low, best, high


@kernel
def take_steps(row: Genes, end: Genes, step_of: NDArray[np.int32], cut: int, toggled: int) -> None:
    """Move the variables of the steps up to `cut` to `end`. Those of step `toggled` do the opposite."""
    for variable in range(len(row)):
        here, there = row[variable], end[variable]
        row[variable] = there if (step_of[variable] <= cut) != (step_of[variable] == toggled) else here
