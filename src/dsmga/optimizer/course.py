"""The course of a whole run around one method: the opening, the test for noise, the search and the closing."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.methods.base import Context, Method
from dsmga.methods.repeats import finite_samples, remeasure
from dsmga.methods.sampling import random_rows, sweep
from dsmga.methods.steps import Job, Step
from dsmga.optimizer import endings
from dsmga.optimizer.endings import Ending
from dsmga.optimizer.explanation.claims import claims, is_covered
from dsmga.optimizer.explanation.exactness import with_exactness_judged
from dsmga.optimizer.explanation.flipping import Flipper
from dsmga.optimizer.incumbent import Incumbent
from dsmga.optimizer.limits import BudgetEstimate
from dsmga.optimizer.noise.detection import Scatter, measure_scatter
from dsmga.optimizer.restarts import Restarts
from dsmga.optimizer.results import Answer
from dsmga.optimizer.schedule import Schedule
from dsmga.space import count_candidates
from dsmga.structure import Structure

BREADTH = 24
"""Pairs are tested among this many variables: those with the largest effects."""

_OPENING_DRAWS = 20
_LATE_REPEAT_AT = 40
"""The first point may be free of noise, so the last of the three repeats goes to the best after this many."""


@dataclass(frozen=True)
class Goals:
    """What the user wants of a run, besides its limits. The target is kept with higher scores better."""

    method: Method
    target: float | None
    noisy: bool | None
    explain: bool
    discovery: bool


class Course:
    """Scores a first point, tests for noise, searches, and closes with the answer and its explanation."""

    def __init__(self, context: Context, rng: np.random.Generator, goals: Goals, budget: BudgetEstimate) -> None:
        self._context, self._rng, self._goals, self._budget = context, rng, goals, budget
        # With a target, the score that met it must be the answer.
        self._incumbent = Incumbent(context, merges_jitter=goals.target is None)
        self._flipper = Flipper(context, lambda: self._incumbent.genes, context.x0, BREADTH)
        # A target must never be missed for the sake of explaining.
        flipper = self._flipper if goals.explain and goals.target is None and not goals.discovery else None
        self._schedule = Schedule(context, budget, self._incumbent, flipper, self._learned, goals.target)
        self._restarts: Restarts | None = None
        self._declared_noisy = bool(goals.noisy)
        self._is_tested, self._is_testing = goals.noisy is not None, False

    @property
    def noise(self) -> float:
        return self._incumbent.noise

    @property
    def doubtful(self) -> bool:
        """Whether one score is not to be believed: it neither meets the target nor helps to exhaust the space."""
        return self._is_testing or self._declared_noisy or self._incumbent.is_noisy

    def run(self) -> Step[Ending | None]:
        """Return why the run ended; or None if it has closed because time is nearly up."""
        archive, goals, budget = self._context.archive, self._goals, self._budget
        self._is_testing = self._repeats_made() > 3  # More than a test makes: an earlier leg found noise.
        start = self._context.x0
        if start is None and archive.best is None:
            start = random_rows(self._context, self._rng, 1)[0]
        self._context = replace(self._context, start=start)
        repeats = self._affordable_repeats()
        late = repeats == 3 and not goals.discovery
        search = Job(self._search())
        # Other workers need not wait for the first scores, unless the plan depends on them.
        early = not goals.noisy and (budget.evaluations is not None or not budget.is_timed)
        if early and goals.method.starts_unscored:
            yield from search.run_in_background()
        yield from self._open()
        if archive.best is None:
            return endings.ALL_FEASIBLE_FAILED if len(archive) else endings.NONE_FEASIBLE
        if not goals.noisy:
            yield from search.run_in_background()
        yield from self._test(self._subject(), repeats - late - self._repeats_made())
        if late and not self._incumbent.is_noisy and self._repeats_made() < 3:
            yield from search.run(_LATE_REPEAT_AT - self._context.spent)
            yield from search.run_in_background()
            yield from self._test(self._incumbent.genes, 1)
        if self._incumbent.is_noisy:
            search.pause()
            search = Job(self._search())
        if goals.discovery:
            yield from search.run()
        elif (yield from self._schedule.run(search)):
            return endings.MET_TARGET_ON_AVERAGE
        return self._ending(search.result) if search.finished else None

    def wanted_soon(self) -> Iterable[Genes]:
        """Return the candidates that the explanation is about to ask for."""
        return self._flipper.single_flips() if self._schedule.is_explaining and not self.noise else ()

    def answer(self) -> Answer | None:
        return self._incumbent.answer()

    def structure(self) -> Structure:
        """Return what the method learned and the flips around the answer showed, as far as the scores bear it out."""
        known, goals, answer = self._learned(), self._goals, self.answer()
        if answer is None:
            return known
        met_target = answer.score >= (math.inf if goals.target is None else goals.target)
        if goals.explain and not goals.discovery and not met_target:
            known = self._flipper.explained(known, answer.score, self.noise)
        return claims(known, replace(self._context, noise=self.noise))

    def _learned(self) -> Structure:
        known = self._restarts.structure() if self._restarts else self._context.blank
        context = replace(self._context, noise=self.noise)
        return with_exactness_judged(known, context, is_covered(context))

    def _open(self) -> Step[None]:
        """Score the first point, and sample until something has a score or nothing is left."""
        context, archive = self._context, self._context.archive
        if context.start is not None:
            yield context.start
        draws = (random_rows(context, self._rng, 1) for _ in range(_OPENING_DRAWS))
        batches = chain(draws, sweep(context, self._rng))
        while archive.best is None and (batch := next(batches, None)) is not None:
            yield batch

    def _search(self) -> Step[str]:
        """Start the method, and tell it the noise and where it will be cut."""
        self._is_testing |= not self._is_tested and self._affordable_repeats() > 0
        context = self._flipper.context = replace(self._context, noise=self.noise)
        goals, planned = self._goals, self._budget.plan()
        if planned is not None and not goals.discovery:
            planned = max(1, planned - self._schedule.closing_cost(planned))
        start = goals.method.start_discovery if goals.discovery else goals.method.start
        self._restarts = Restarts(replace(context, budget=planned), self._rng, start)
        self._incumbent.favourites = self._restarts.favourites
        return (yield from self._restarts.run())

    def _ending(self, message: str) -> Ending:
        archive, restarts = self._context.archive, self._restarts
        assert restarts is not None
        if restarts.exhausted and not self._incumbent.is_noisy:
            return "exhausted", message
        if restarts.stuck or restarts.exhausted:
            return "stuck", message
        # A search that finds nothing better has converged only if it had scores to compare.
        scores = archive.scores[archive.first_evaluations()]
        scored = scores[scores > FAILED]
        if self._goals.discovery or scored.min(initial=archive.best_score) < archive.best_score:
            return "converged", message
        return endings.nothing_to_compare(len(scores), len(scored))

    def _subject(self) -> Genes:
        """Return the candidate to test for noise: one that an earlier leg repeated, or else the first with a score."""
        archive = self._context.archive
        if not self._repeats_made():
            return archive.row(int(np.argmax(archive.scores > FAILED)))
        indices, counts, _ = self._incumbent.means.read()
        return archive.row(int(indices[np.argmax(counts)]))

    def _repeats_made(self) -> int:
        return len(self._context.archive) - self._context.archive.distinct

    def _affordable_repeats(self) -> int:
        if self._goals.noisy is not None:
            return 0
        if (budget := self._budget.evaluations) is None:
            return 3
        spare = budget - count_candidates(self._context.sizes)
        # A budget that just covers the space is better spent on that.
        return int(min((budget >= 5) + (budget >= 20) + (budget >= 80), spare if spare >= 0 else 3))

    def _test(self, genes: Genes, repeats: int) -> Step[None]:
        """Score a candidate again, to find out whether the scores are noisy or only differ by rounding."""
        context, archive, scatter = self._context, self._context.archive, Scatter()
        if self._goals.noisy is None:
            self._is_testing = True
            scatter = yield from measure_scatter(context, self._rng, genes, repeats)
        archive.jitter = max(archive.jitter, scatter.jitter)
        if self._declared_noisy or scatter.noise:
            # Noise that the user declared needs some size before any repeat has shown it.
            token = 1e-9 * (abs(float(finite_samples(archive, genes)[0])) or 1.0)
            self._incumbent.expect_noise(scatter.noise or token)
            wanted = min(5, max(2, (self._budget.evaluations or 100) // 20))
            yield from remeasure(genes[None], wanted - len(archive.samples(genes)))
        self._is_tested, self._is_testing = True, False
        yield  # The run may now believe the scores so far, and end on them.
