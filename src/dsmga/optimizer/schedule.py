"""Share a run without noise between the search and the explanation."""

from collections.abc import Callable, Iterable

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.steps import UNLIMITED, Job, Step
from dsmga.optimizer.explanation.flipping import Flipper
from dsmga.optimizer.incumbent import Incumbent
from dsmga.optimizer.limits import BudgetEstimate
from dsmga.optimizer.results import Answer
from dsmga.structure import Structure

BREADTH = 24
"""Pairs are tested among this many variables: those with the largest effects."""

_EFFECTS, _PAIRS, _CLOSED = range(3)


class Schedule:
    """Starts each stage as late as it can, and gives the search whatever the stages turn out not to need.

    When the incumbent changes, explaining starts anew with what is left. `reserve` is left for the last repeat.
    """

    def __init__(
        self,
        context: Context,
        budget: BudgetEstimate,
        incumbent: Incumbent,
        learned: Callable[[], Structure],
        *,
        explains: bool,
        reserve: int,
    ) -> None:
        self._context, self._budget, self._incumbent, self._learned = context, budget, incumbent, learned
        self._flipper = Flipper(context, lambda: incumbent.genes, context.x0, BREADTH)
        self._explains, self._reserve = explains, reserve
        self._stage, self._explanation_cost, self._explained = _EFFECTS, 0, 0
        self._subject: Genes | None = None
        self._is_flipping = False

    def closing_cost(self, total: int) -> int:
        """Return what closing a run of `total` evaluations may take, before its answer is known."""
        return min(self._share(total), self._flipper.estimate()) + self._reserve

    def run(self, search: Job) -> Step[bool]:
        """Return once the run is closed. Only the stop rule sees a target met, so the result is always False."""
        context = self._context
        while not search.finished:
            if (room := self._room()) <= 0 and self._stage_due() != _CLOSED:
                search.pause()
                end = self._budget.end() or 0
                yield from self._next_stage(end - self._reserve, end)
                yield  # Nothing may be left to score, and the limits must still act.
            elif room <= 0 and self._budget.is_late():
                return False
            else:
                # A new best score changes what to explain.
                record = None if self._subject is None else context.archive.best_score
                yield from search.run(self._budget.stretch(room), until_score=record)
        end = context.spent + 2 * self._needed(UNLIMITED)
        while context.spent < end and self._stage_due() != _CLOSED:
            yield from self._next_stage(end, UNLIMITED)
        return False

    def wanted_soon(self) -> Iterable[Genes]:
        """Return the candidates that the explanation is about to ask for."""
        return self._flipper.single_flips() if self._is_flipping else ()

    def answer(self) -> Answer | None:
        return self._incumbent.answer()

    def explained(self, known: Structure, answer: Answer) -> Structure:
        return self._flipper.explained(known, answer)

    def _room(self) -> int:
        """Return the evaluations that the search may still have."""
        if (end := self._budget.end()) is None:
            return UNLIMITED
        left, most = end - self._context.spent - self._reserve, self._share(end)
        return left - (most if left > most else self._needed(end))

    def _stage_due(self) -> int:
        if self._subject is None or not np.array_equal(self._subject, self._incumbent.genes):
            self._subject, self._stage = self._incumbent.genes, _EFFECTS if self._explains else _CLOSED
            self._explanation_cost = self._flipper.estimate(self._subject)
        return self._stage

    def _needed(self, total: int) -> int:
        """Return what the remaining stages take."""
        return 0 if self._stage_due() == _CLOSED else min(self._share(total), self._explanation_cost)

    def _next_stage(self, end: int, total: int) -> Step[None]:
        context, flipper = self._context, self._flipper
        stage, start = self._stage_due(), context.spent
        stop = min(end, start + self._share(total))
        if stage == _EFFECTS:
            flipper.known, self._is_flipping = self._learned(), True
            yield from flipper.prune(start + (stop - start) * 2 // 3)
            yield from flipper.effects(stop)
            self._explanation_cost, self._is_flipping = flipper.pair_cost(), False
            self._subject = self._incumbent.genes
        else:
            # A flip that wins among the pairs leaves the new incumbent's effects unknown.
            yield from flipper.pairs(stop)
        self._explained += context.spent - start
        self._stage = stage + 1

    def _share(self, total: int) -> int:
        """The explanation gets at most a quarter of a run."""
        return max(0, total // 4 - self._explained) if self._explains else 0
