"""Under noise, leave out the changes from the baseline that cannot be shown to help."""

import math
from collections.abc import Iterator
from itertools import repeat, takewhile

import numpy as np

from dsmga.arrays import Floats, Genes
from dsmga.methods.base import Context
from dsmga.methods.steps import Step
from dsmga.optimizer.explanation.priority import SURE_HINT, hints
from dsmga.optimizer.noise.blocks import MOST_TURNS, Blocks
from dsmga.optimizer.noise.estimates import Estimate, bearable_risk
from dsmga.optimizer.noise.verdict import LEAST_TURNS, noise_of

_IDLE_KEPT = 0.02
"""The risk that an idle change is kept: for all single changes together, and again for a set of them."""
_MOST_EVALUATIONS = 2_000
_FIRST_TURNS, _JOINT_TURNS = 6, 4
_TURNS_AHEAD = 5
"""A turn takes so few changes that this many turns remain."""
_FAINT_HINT, _CLEAR_HINT, _MOST_HINT = 1.0, 2.5, 3.0
_WITHOUT_A_HINT = 5
"""A change that the search gave no hint of must show its worth at a risk this many times smaller."""
_LIKELY = 3.0
"""In standard errors, a change's hint and its fresh lead together."""
_ACCOUNTED = 0.7
"""The share of a measured loss that hints must account for. They understate, since a regression shrinks."""


def vetting_cost(context: Context) -> int:
    return min(_MOST_EVALUATIONS, MOST_TURNS * (len(context.sizes) + 4))


class Vetting:
    """Undoes the changes of `winner` alone, the likeliest to matter first, and then together all that showed no loss.

    Changes can be too small to show alone, or stand in for each other. So if undoing them together does lose, the
    likeliest of them come back, in growing numbers, until the loss is gone. The search's scores give only hints of
    what is likely. Fresh ones decide, as far as the budget goes.
    """

    def __init__(self, context: Context, blocks: Blocks, winner: Genes, baseline: Genes) -> None:
        self._context, self._blocks, self._winner, self._baseline = context, blocks, winner, baseline
        self._hints = hints(context.archive, winner)
        self.vetted: dict[int, Floats] = {}
        """For each change that was shown to help by itself, what undoing it lost in each turn."""

    def run(self, end: int, last_end: int) -> Step[Genes]:
        """Return the winner with fewer changes. Only where the hints fail may it go on from `end` to `last_end`."""
        context = self._context
        yield from self._calm(min(end, context.spent + 2 * _JOINT_TURNS))
        winner = self._winner
        if len(self._changes) < 2:
            return winner
        ranked, start = sorted(self._changes, key=(-self._hints.score).item), context.spent
        if self._hints.score[ranked[1]] < _CLEAR_HINT and last_end - start >= 2 * (_FIRST_TURNS + _JOINT_TURNS):
            # Where all changes together hardly show, no single one will. The trial makes better use of the turns.
            if not (yield from self._loses(self._baseline, min(end, start + 2 * _FIRST_TURNS))):
                least = _CLEAR_HINT if self._hints.score[ranked[0]] > _CLEAR_HINT else _FAINT_HINT
                return self._undone([variable for variable in ranked[1:] if self._hints.score[variable] < least])
            end = min(last_end, end + context.spent - start)
        joint_cost = max(2 * LEAST_TURNS, min(2 * MOST_TURNS, (end - context.spent) // 4))
        singles_end = end - joint_cost - (context.width - 1)
        if singles_end - context.spent >= 2 * _FIRST_TURNS:  # Fewer could only confirm the plainest changes.
            yield from self._blocks.compare(winner, self._turns(singles_end), singles_end)
        yield from self._find_required(last_end)
        promise = self._doubtful(_IDLE_KEPT)
        doubtful = list(promise)
        self.vetted = {
            variable: self._blocks.differences([winner], [self._undone([variable])])
            for variable in self._changes
            if variable not in promise
        }
        kept = doubtful[: (yield from self._restore(promise, joint_cost, last_end))]
        self._winner = self._undone(doubtful[len(kept) :])
        yield from self._thin(kept, last_end)
        return self._winner

    def _find_required(self, end: int) -> Step[None]:
        """If undoing the doubtful changes together fails, find those that it fails without. No hint shows them."""
        context, blocks, doubtful = self._context, self._blocks, list(self._doubtful(_IDLE_KEPT))
        if context.feasible is None and np.isfinite(context.archive.scores).all():
            return
        pruned = self._undone(doubtful[1:] if len(doubtful) == len(self._changes) else doubtful)
        yield from blocks.measure([[pruned]], end)
        rows = [self._undone([variable]) for variable in doubtful]
        for _ in range(2 if blocks.has_failed(pruned) else 0):
            yield from blocks.measure([[genes] for genes in rows if not blocks.count(genes)], end)

    def _restore(self, promise: dict[int, float], cost: int, end: int) -> Step[int]:
        """Return how many of the doubtful changes must stay, so that undoing the rest shows no loss."""
        context, doubtful, strengths = self._context, list(promise), list(promise.values())
        likely = max(1, sum(strength > _LIKELY for strength in strengths))
        # A short test must not overrule a sure hint. If no change held up alone, the trial may prove the likely ones.
        sure = int(np.count_nonzero(self._hints.score[doubtful] > SURE_HINT))
        restored, step, tested = sure if self.vetted else likely, 1, None

        def is_hinted(start: int) -> bool:
            return max(strengths[start], sum(rest := strengths[start:]) / math.sqrt(len(rest))) > _CLEAR_HINT

        while restored < len(doubtful) and end - context.spent >= _JOINT_TURNS:
            risk = _IDLE_KEPT / (1 if is_hinted(restored) else _WITHOUT_A_HINT)
            if not (yield from self._loses(self._undone(doubtful[restored:]), min(end, context.spent + cost), risk)):
                return restored
            tested, restored = restored, max(likely, restored + step)
            step = max(2 * step, len(doubtful) // 4) if tested else 1
        # Where no test is left the hints decide. Enough changes must stay to account for the last loss.
        if tested is None:
            return max(restored, sum(strength > _FAINT_HINT for strength in strengths))
        loss = self._blocks.lead(self._winner, self._undone(doubtful[tested:]))
        regained = np.cumsum(np.maximum(self._hints.size[doubtful[tested:]], 0))
        restored = tested + 1 + int(np.searchsorted(regained, _ACCOUNTED * loss.mean))
        while restored < len(doubtful) and is_hinted(restored):
            restored += 1
        return restored

    def _thin(self, kept: list[int], end: int) -> Step[None]:
        """Undo, one by one, changes that only a hint or their company has kept, and that fresh scores do not back."""
        blocks = self._blocks
        while len(self._changes) > 1 and kept and (most := (end - self._context.spent) // 2 - 1) > 0:
            winner, rows = self._winner, {variable: self._undone([variable]) for variable in kept[-most:]}
            for _ in range(_JOINT_TURNS):
                turn = zip(rows.values(), blocks.leads(winner, rows.values()), strict=True)
                unclear = [genes for genes, lead in turn if lead.samples < 2 or lead.strength < _LIKELY]
                yield from blocks.compare(winner, [unclear], end)
            leads = zip(rows, blocks.leads(winner, rows.values()), strict=True)
            weak = {one: lead.strength for one, lead in leads if self._is_unbacked(one, lead)}
            if not weak:
                return
            weakest = min(weak, key=weak.__getitem__)
            self._winner = rows[weakest]
            kept = [one for one in kept if one != weakest and (one in weak or one not in rows)]

    def _is_unbacked(self, variable: int, lead: Estimate) -> bool:
        """A clear hint stands if the fresh scores are too few to tell its size from nothing."""
        stands = self._hints.score[variable] > _CLEAR_HINT and lead.mean + lead.error > self._hints.size[variable]
        return lead.samples > 1 and lead.strength < _FAINT_HINT and not stands

    @property
    def _changes(self) -> list[int]:
        return np.flatnonzero(self._winner != self._baseline).tolist()

    def _calm(self, end: int) -> Step[None]:
        """First undo the changes that seem to add only scatter. They win by luck, and blur every other comparison."""
        score, scatter, _ = self._hints
        unruly = [variable for variable in self._changes if scatter[variable] > _CLEAR_HINT > score[variable]]
        if 0 < len(unruly) < len(self._changes) and not (yield from self._loses(self._undone(unruly), end)):
            self._winner = self._undone(unruly)
            self._hints = hints(self._context.archive, self._winner, held=unruly)

    def _turns(self, end: int) -> Iterator[list[Genes]]:
        context, blocks = self._context, self._blocks
        patience = max(2, (end - context.spent) // (3 * len(self._changes)))
        for _ in range(MOST_TURNS):
            # Stopping at the first clear sign would keep more idle changes, so it takes a clearer one.
            rows = ((self._undone([one]), promise) for one, promise in self._doubtful(_IDLE_KEPT / 4).items())
            hopeful = [genes for genes, promise in rows if promise > 1 or blocks.tries(genes) < patience]
            yield hopeful[: max(2, (end - context.spent) // _TURNS_AHEAD - 1)]

    def _doubtful(self, share: float) -> dict[int, float]:
        """Return the changes that have not shown their worth alone, each with its promise, the greatest first."""
        blocks, rows = self._blocks, [self._undone([variable]) for variable in self._changes]
        leads = blocks.leads(self._winner, rows)
        weights = np.where(self._hints.score[self._changes] > _FAINT_HINT, 1, _WITHOUT_A_HINT).tolist()
        risks = [weight * lead.risk / 2 if lead.mean > 0 else 1.0 for lead, weight in zip(leads, weights, strict=True)]
        most, promise = bearable_risk(risks, share), {}
        scatter = math.sqrt(2) * noise_of(self._context)
        for variable, genes, risk in zip(self._changes, rows, risks, strict=True):
            if risk > most and not (blocks.has_failed(genes) and blocks.tries(genes) > 1):
                hint, losses = self._hints.score.item(variable), blocks.differences([self._winner], [genes]) / scatter
                # One slow run of the winner must not end a change's turns, and no one turn may count for much.
                losses = np.minimum(losses[losses > -2 * _LIKELY], _LIKELY)
                promise[variable] = min(hint, _MOST_HINT + hint / 100) + losses.sum() / math.sqrt(max(1, len(losses)))
        return dict(sorted(promise.items(), key=lambda item: -item[1]))

    def _loses(self, pruned: Genes, end: int, risk: float = _IDLE_KEPT) -> Step[bool]:
        blocks, winner = self._blocks, self._winner

        def is_open(_: object) -> bool:
            return not blocks.lead(winner, pruned).exceeds(0.0, risk / 10)

        yield from blocks.measure(takewhile(is_open, repeat([winner, pruned], MOST_TURNS)), end)
        lead = blocks.lead(winner, pruned)
        return lead.samples < 2 or lead.exceeds(0.0, risk)

    def _undone(self, variables: list[int]) -> Genes:
        genes = self._winner.copy()
        genes[variables] = self._baseline[variables]
        return genes
