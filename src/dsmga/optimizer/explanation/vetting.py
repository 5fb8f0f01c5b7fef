"""Under noise, leave out the changes from the baseline that cannot be shown to help."""

from itertools import repeat, takewhile

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.steps import Step
from dsmga.optimizer.explanation.priority import most_important_first
from dsmga.optimizer.noise.blocks import MOST_TURNS, Blocks

_IDLE_KEPT = 0.02
"""The risk that an idle change is kept: for all single changes together, and again for a set of them."""
_MOST_EVALUATIONS = 2_000
_LEAST_TURNS = 2
_JOINT_TURNS = 4


def vetting_cost(context: Context) -> int:
    return min(_MOST_EVALUATIONS, MOST_TURNS * (len(context.sizes) + 8))


class Vetting:
    """Undoes each change of `winner` alone, and then together all those that showed no loss.

    Changes can be too small to show alone, or stand in for each other. So if undoing them together does lose, the
    likeliest of them come back, in growing numbers, until the loss is gone.
    """

    def __init__(self, context: Context, blocks: Blocks, winner: Genes, baseline: Genes) -> None:
        self._context, self._blocks, self._winner, self._baseline = context, blocks, winner, baseline
        self.vetted: set[int] = set()
        """The variables whose change was shown to help by itself."""

    def run(self, end: int, last_end: int) -> Step[Genes]:
        """Return the winner with fewer changes. Only to bring changes back may it go on from `end` to `last_end`."""
        context, winner = self._context, self._winner
        changes = most_important_first(context.archive, winner, np.flatnonzero(winner != self._baseline)).tolist()
        if len(changes) < 2:
            return winner
        joint_cost = max(2 * _JOINT_TURNS, min(2 * MOST_TURNS, (end - context.spent) // 5))
        doubtful = yield from self._doubtful(changes, end - joint_cost - (context.width - 1))
        restored, step = 0, max(1, len(doubtful) // 4)
        while restored < len(doubtful) and last_end - context.spent >= 2 * _LEAST_TURNS:
            pruned = self._undone(doubtful[restored:])
            if not (yield from self._loses(pruned, min(last_end, max(end, context.spent + joint_cost)))):
                return pruned
            restored, step = restored + step, 2 * step if restored else step
        return winner

    def _doubtful(self, changes: list[int], end: int) -> Step[list[int]]:
        """Return the changes that do not show their worth alone, the likeliest to have some first."""
        blocks, winner = self._blocks, self._winner
        tested = changes[: max(0, (end - self._context.spent) * 8 // (9 * _LEAST_TURNS) - 1)]
        rows, risk = [self._undone([variable]) for variable in tested], _IDLE_KEPT / max(1, len(tested))
        yield from blocks.compare(winner, rows, end, least=_LEAST_TURNS, risk=2 * risk)
        strengths = dict.fromkeys(changes[len(tested) :], 0.0)
        for variable, genes, lead in zip(tested, rows, blocks.leads(winner, rows), strict=True):
            if lead.exceeds(0.0, risk):
                self.vetted.add(variable)
            elif not blocks.has_failed(genes):
                strengths[variable] = lead.strength if lead.samples else 0.0
        return sorted(strengths, key=lambda variable: -strengths[variable])

    def _loses(self, pruned: Genes, end: int) -> Step[bool]:
        blocks, winner = self._blocks, self._winner

        def is_open(_: object) -> bool:
            return not blocks.lead(winner, pruned).exceeds(0.0, _IDLE_KEPT / 10)

        yield from blocks.measure(takewhile(is_open, repeat([winner, pruned], MOST_TURNS)), end)
        lead = blocks.lead(winner, pruned)
        return lead.samples < 2 or lead.exceeds(0.0, _IDLE_KEPT)

    def _undone(self, variables: list[int]) -> Genes:
        genes = self._winner.copy()
        genes[variables] = self._baseline[variables]
        return genes
