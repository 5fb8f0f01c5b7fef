"""Share a noisy run between the search and its closing: a race, pruning, the trial and the explanation."""

import math
from collections.abc import Callable, Iterable
from itertools import repeat, takewhile
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.dormant import aligned_pair
from dsmga.methods.repeats import finite_samples
from dsmga.methods.steps import UNLIMITED, Job, Step
from dsmga.optimizer.explanation.measuring import Measurer, measuring_cost
from dsmga.optimizer.explanation.vetting import Vetting, vetting_cost
from dsmga.optimizer.limits import BudgetEstimate
from dsmga.optimizer.noise.blocks import PRECISE, Blocks
from dsmga.optimizer.noise.racing import field_size, meets, race
from dsmga.optimizer.noise.verdict import GAIN_RISK, LEAST_TURNS, Trial, Verdict, noise_of
from dsmga.optimizer.results import Answer
from dsmga.structure import Structure

_FIRST_REVIEW_AT = 64
_REVIEW_SHARE = 128
"""A review's race and its trial each take one part in this many of the run so far."""
_MOST_RACED, _MOST_TURNS = 400, 50
_TURNS_AFTER_THE_TARGET = 8
_LEAST_VETTING = 16
"""Enough for a test of changes together and one of each alone. Vetting may borrow the explanation's share."""


class _Costs(NamedTuple):
    race: int
    vetting: int
    trial: int
    explanation: int


class NoisySchedule:
    """Each stage of the closing decides on fresh scores, so that no luck is carried from one to the next.

    A short race and trial also review the run whenever it has doubled, so that one cut short has a sound answer too.
    """

    def __init__(
        self,
        context: Context,
        rng: np.random.Generator,
        budget: BudgetEstimate,
        favourites: Callable[[], list[Genes]],
        *,
        explains: bool,
        target: float | None,
    ) -> None:
        self._context, self._rng, self._budget, self._favourites = context, rng, budget, favourites
        self._explains, self._target, self._baseline = explains, target, context.x0
        self._verdict = Verdict(context)
        self._measurer: Measurer | None = None
        self._next_review, self._examined = _FIRST_REVIEW_AT, 0

    def closing_cost(self, total: int) -> int:
        """Return what closing a run of `total` evaluations may take, before its answer is known."""
        return sum(self._costs(total))

    def run(self, search: Job) -> Step[bool]:
        """Return once the run is closed, and say whether fresh scores have confirmed the target."""
        while True:
            if (yield from self._search(search)):
                return True
            search.pause()
            trial = yield from self._close()
            # What is left makes the trial surer, unless the time limit turns out to allow much more search.
            while search.finished or self._room() <= self.closing_cost(self._budget.end() or 0):
                if (end := self._budget.end()) is None or self._budget.is_late():
                    return False
                before = self._context.spent
                yield from self._try(trial, before + max(2, self._budget.stretch(end - before)))
                if self._context.spent == before:  # The candidate has stopped scoring.
                    yield from search.run(1)
                    if search.finished:
                        return False

    def wanted_soon(self) -> Iterable[Genes]:
        return ()

    def answer(self) -> Answer | None:
        return self._verdict.answer()

    def explained(self, known: Structure, answer: Answer) -> Structure:
        measurer, trial = self._measurer, self._verdict.trial
        if measurer is None or self._context.archive.key(measurer.centre) != self._context.archive.key(answer.genes):
            blocks = self._blocks() if trial is None else trial.blocks
            measurer = Measurer(self._context, blocks, answer.genes, self._baseline)
        return measurer.explained(known, answer)

    def _search(self, search: Job) -> Step[bool]:
        context, target = self._context, self._target
        while True:
            room = self._room()
            if target is not None and room > 0 and (claimant := self._claimant(target)) is not None:
                yield from search.run_in_background(room)
                if (yield from self._confirm(claimant, target)):
                    return True
            elif room <= 0 or search.finished:
                return False
            elif context.spent >= self._next_review:
                self._next_review = 2 * context.spent
                if room > context.spent:
                    yield from search.run_in_background(room)
                    yield from self._review(max(2 * LEAST_TURNS, context.spent // _REVIEW_SHARE))
            else:
                stretch = self._budget.stretch(min(room, self._next_review - context.spent))
                yield from search.run(stretch, until_score=target)

    def _review(self, evaluations: int) -> Step[None]:
        # The search goes on beside it, and spends evaluations too.
        allowance = min(_MOST_RACED, evaluations) + 2 * (self._context.width - 1)
        trial = self._begin((yield from self._race(self._context.spent + allowance)))
        turns = min(_MOST_TURNS, evaluations // 2)
        yield from trial.blocks.measure(repeat(self._with_baseline(trial.genes), turns), UNLIMITED)

    def _close(self) -> Step[Trial]:
        context, baseline = self._context, self._baseline
        costs = self._costs(total := self._budget.end() or max(2 * context.spent, 200))
        planned_end = context.spent + sum(costs)

        def left() -> int:
            return (self._budget.end() or planned_end) - context.spent

        def end_of(cost: int, later: int) -> int:
            """A stage has its share of what is left, but the trial's first turns come before all."""
            share = min(cost, left() * cost // (cost + later))
            return context.spent + min(share, left() - LEAST_TURNS * (1 + (baseline is not None)))

        # A budget that the search has left goes to the race.
        winner = yield from self._race(end_of(costs.race + max(0, left() - sum(costs)), sum(costs[1:])))
        genes, vetted = winner, None
        if baseline is not None and costs.vetting:
            vetting = Vetting(context, self._blocks(), *aligned_pair(context, winner, baseline))
            ends = end_of(costs.vetting, sum(costs[2:])), end_of(costs.vetting + costs.explanation, costs.trial)
            genes, vetted = (yield from vetting.run(*ends)), vetting.vetted
        trial = self._begin(genes)
        yield from self._try(trial, context.spent + min(left(), costs.trial), until_precise=costs.explanation > 0)
        if baseline is not None and trial.blocks.count(baseline) and not self._beats_baseline(trial):
            yield from self._try(trial, context.spent + min(left(), costs.explanation))
        if costs.explanation and (baseline is None or not trial.blocks.count(baseline) or self._beats_baseline(trial)):
            self._measurer = Measurer(context, trial.blocks, genes, baseline, vetted)
            yield from self._measurer.run(
                context.spent + min(left(), total // 4, measuring_cost(context, baseline, genes))
            )
        return trial

    def _race(self, end: int) -> Step[Genes]:
        """Return the best candidate other than the baseline, which has its turn in the trial."""
        context, key = self._context, self._context.archive.key
        size, favourites = field_size(end - context.spent, context.width), self._favourites()
        contenders = self._verdict.contenders(size + 1)
        entrants = {key(genes): genes for genes in (*favourites, *contenders)}
        if self._baseline is not None and len(entrants) > 1:
            entrants.pop(key(self._baseline), None)
        field = list(entrants.values())[:size]
        seeded = bool(favourites) and key(field[0]) == key(favourites[0])
        winner = yield from race(context, self._blocks(), field, end, seeded=seeded)
        scored = (genes for genes in (*entrants.values(), *contenders) if len(finite_samples(context.archive, genes)))
        return next(scored) if winner is None else winner

    def _begin(self, genes: Genes) -> Trial:
        self._verdict.begin(trial := Trial(genes, self._blocks()))
        return trial

    def _try(self, trial: Trial, end: int, *, until_precise: bool = False) -> Step[None]:
        def is_open(_: object) -> bool:
            if not until_precise or self._baseline is None or trial.blocks.count(trial.genes) < 2 * LEAST_TURNS:
                return True
            return not trial.blocks.lead(trial.genes, self._baseline).strength > PRECISE

        turns = repeat(self._with_baseline(trial.genes), max(0, end - self._context.spent))
        return trial.blocks.measure(takewhile(is_open, turns), end)

    def _beats_baseline(self, trial: Trial) -> bool:
        return self._baseline is not None and trial.blocks.lead(trial.genes, self._baseline).exceeds(0.0, GAIN_RISK)

    def _claimant(self, target: float) -> Genes | None:
        """Return the candidate with the best new score, if that and its other scores make the target likely."""
        archive = self._context.archive
        start, self._examined = self._examined, len(archive)
        if not len(scores := archive.scores[start:]) or scores.max() < target:
            return None
        # A baseline that is good enough needs no change.
        rows = [
            *([] if start or self._baseline is None else [self._baseline]),
            archive.row(start + scores.argmax().item()),
        ]
        for genes in rows:
            samples = finite_samples(archive, genes)
            if len(samples) and np.median(samples) + noise_of(self._context) / math.sqrt(len(samples)) >= target:
                return genes
        return None

    def _confirm(self, genes: Genes, target: float) -> Step[bool]:
        met = yield from meets(self._context.archive, blocks := self._blocks(), genes, target)
        self._examined = len(self._context.archive)
        if met:
            self._verdict.begin(Trial(genes, blocks, met_target=True))
            if self._baseline is not None and not np.array_equal(genes, self._baseline):
                # These turns must not be the last of the budget, or the run would end for that reason.
                turns = repeat([genes, self._baseline], _TURNS_AFTER_THE_TARGET)
                yield from blocks.measure(turns, (self._budget.end() or UNLIMITED) - self._context.width)
                return blocks.level(genes).mean >= target
        return met

    def _with_baseline(self, genes: Genes) -> list[Genes]:
        return [genes] if self._baseline is None else [genes, self._baseline]

    def _blocks(self) -> Blocks:
        return Blocks(self._context, self._rng)

    def _room(self) -> int:
        """Return the evaluations that the search may still have."""
        end = self._budget.end()
        return UNLIMITED if end is None else end - self._context.spent - self.closing_cost(end)

    def _costs(self, total: int) -> _Costs:
        context, width = self._context, self._context.width
        turns = max(LEAST_TURNS, min(_MOST_TURNS, total // 20))
        racing = max(min(_MOST_RACED, total // (10 if self._baseline is None else 16)), min(width, total // 8))
        # A stage takes a round of workers however small it is.
        explaining = min(total // (4 if self._baseline is None else 8), measuring_cost(context, self._baseline))
        explaining *= self._explains and total // 4 >= 3 * width and explaining >= 2 * LEAST_TURNS
        if self._baseline is None:
            return _Costs(racing, 0, turns, explaining)
        # A target must never be missed for the sake of fewer changes.
        least = min(max(4 * width, _LEAST_VETTING - explaining), total // 3)
        vetting = max(min(total // 5, vetting_cost(context)), least) * (self._target is None)
        return _Costs(racing, vetting * (vetting >= 2 * LEAST_TURNS), 2 * turns, explaining)
