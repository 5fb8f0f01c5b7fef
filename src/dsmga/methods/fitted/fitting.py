"""Grow the sparse fit stage by stage, and keep its optimum up with it."""

import math
from collections.abc import Sequence

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Group
from dsmga.messages import counted
from dsmga.methods.base import Context
from dsmga.methods.fitted.contest import Contest, solved
from dsmga.methods.fitted.sample import Sample
from dsmga.methods.steps import Step
from dsmga.model.fit.residuals import BLOCK, LEAST_VARIANCE
from dsmga.model.solver import Solver

MOST_FLIPS = 2_000
"""Single changes. The time that pairs take grows with their square."""

_MOST_ROWS, _MOST_CELLS = 200_000, 1 << 27
_GROWTH, _SETTLED_GROWTH = 0.05, 0.25
"""A stage adds this share to the sample: little while any stage may be the one in which the terms fall into place."""
_PAIRS_PER_GROWTH = 1.2e7
"""With many variables a stage is slow, so each adds more."""
_SHARP = 0.35
"""A fit whose errors are below this share of a typical single change can tell neighbours apart."""
_LACK_OF_FIT = 1.35
_REPEATS, _ROWS_PER_REPEAT, _NEAR_THE_NOISE = 96, 48, 4.0
"""Up to so many pairs of scores measure the noise, once the errors are within so many times its first estimate."""
_STEADY_OVER, _STEADY = 1.5, 0.75
"""A fit is steady if its errors kept this share of their size while the sample grew so many times."""
_GAIN, _FEW_LOST = 0.9, 0.1
_ROWS_IF_SHARP, _ROWS_IF_BLUNT, _ROWS_IF_UNTESTED = 10, 50, 100
"""For each single change, the rows before a fit is complete: more if noise swamps a change, or may not be noise."""
_FEWEST_FLIPS = 20
_WORK_PER_ROW, _LEAST_WORK = 40_000, 1_000_000
"""The solver's inner steps for each row since it last ran."""
_RIPPLE = 6.0
"""Deviations of the residuals."""
_MOST_DECIDING, _DECIDING_PER_ROW = 12_000, 2.5


class Fitting:
    def __init__(self, context: Context, rng: np.random.Generator, groups: Sequence[Group], start: Genes) -> None:
        self._context, self._rng, self._flips = context, rng, int((context.sizes - 1).sum())
        self.sample = Sample(context, rng, groups)
        self.fit = self.sample.fit
        self.best: Genes | None = None
        """The optimum of the fit, unless that failed or is not feasible."""
        self._optimum = start
        self._errors: list[tuple[int, float]] = []
        """The sample's size and the fit's error after each stage."""
        self._is_sharp = self._leaves_only_noise = self._is_steady = False
        self._solved_at = self._decided_at = 0
        self._record, self.gained_at = math.inf, 0
        """The evaluations that the fit had had when its error last fell clearly."""

    @property
    def is_full(self) -> bool:
        return self.sample.spent >= min(_MOST_ROWS, _MOST_CELLS // self._flips)

    @property
    def is_uniform(self) -> bool:
        """Whether next to no random candidate was infeasible or failed, so that the terms are uncorrelated."""
        return self.sample.lost <= _FEW_LOST

    @property
    def is_trusted(self) -> bool:
        """Whether the fit knows the best candidate better than a comparison of a few scores would."""
        return self.best is not None and (self._is_sharp or self._leaves_only_noise)

    @property
    def can_be_bettered(self) -> bool:
        """Whether scores near the fit's optimum can tell more than random ones. On a plain sum they cannot."""
        return self.can_be_contested or not self.is_trusted

    @property
    def can_be_contested(self) -> bool:
        """Whether the fit knows the terms, and a change of one variable sums up the errors of several."""
        return self._is_sharp or (self._leaves_only_noise and self.fit.chances.sum() > 2 * self._flips)

    @property
    def is_complete(self) -> bool:
        """Whether more scores seem to bring no further terms."""
        rows = len(self.fit) / max(self._flips, _FEWEST_FLIPS)
        if self._leaves_only_noise:
            return self._is_steady and rows >= (_ROWS_IF_SHARP if self._is_sharp else _ROWS_IF_BLUNT)
        return self._is_steady and self._is_sharp and rows >= _ROWS_IF_UNTESTED

    @property
    def is_decided(self) -> bool:
        return self.is_complete and self.best is not None and self._decided_at > 0

    @property
    def ripple(self) -> float:
        """The difference between two scores that never vary which the fit would seldom miss by.

        A fit that is as good as its precision allows knows of no ripple: a huge penalty may hide finer structure.
        """
        fit = self.fit
        is_known = self._is_sharp and not self._context.noise and fit.residuals.variance > 4 * LEAST_VARIANCE
        return _RIPPLE * fit.unexplained * fit.unit if is_known else 0.0

    def verdict(self) -> str:
        fit = self.fit
        left = "no more than repeated scores differ" if self._leaves_only_noise else "which more scores did not reduce"
        return (
            f"Converged: a fit to {counted(len(fit), 'random candidate')} predicts a score to about "
            f"{fit.unexplained * fit.unit:.2g}, {left}. That is evidence of an optimum, not proof."
        )

    def advance(self, room: float = math.inf, *, solves: bool) -> Step[None]:
        """Run one stage. If that takes all the `room` that is left for evaluations, end on the fit's optimum."""
        context, fit, spent = self._context, self.fit, self.sample.spent
        growth = (
            _SETTLED_GROWTH if self._is_steady and self.is_trusted else _GROWTH + self._flips**2 / _PAIRS_PER_GROWTH
        )
        count = max(BLOCK, growth * spent, self._flips // 2)
        count = context.width * math.ceil(count / context.width)
        is_last = room < 1.5 * count
        yield from self.sample.grow(int(max(1, room)) if is_last else count)
        if len(fit):
            yield from self._judge(may_repeat=not is_last)
        due = self.can_be_contested or is_last or len(fit) >= (1.3 if self.is_trusted else 2) * self._solved_at
        if solves and len(fit) and (due or self._is_decision_due()):
            yield from self._solve(is_last)

    def _judge(self, *, may_repeat: bool) -> Step[None]:
        fit, sample, noise = self.fit, self.sample, self._context.noise
        error = fit.unexplained * fit.unit
        self._is_sharp = fit.unexplained < _SHARP * math.sqrt(np.mean(fit.flip_sizes() ** 2))
        earlier = [then for size, then in self._errors if size * _STEADY_OVER <= len(fit)]
        self._is_steady = bool(earlier) and error > _STEADY * earlier[-1]
        self._errors.append((len(fit), error))
        if error < _GAIN * self._record:
            self._record, self.gained_at = error, sample.spent
        # The first estimate may be far off, so a fit that has long been steady gets the test too.
        likely = error < _NEAR_THE_NOISE * noise or self._is_sharp or len(fit) > _ROWS_IF_UNTESTED * self._flips
        if noise and may_repeat and self._is_steady and likely:
            for _ in range(sample.repeats, min(_REPEATS, 1 + len(fit) // _ROWS_PER_REPEAT), BLOCK // 2):
                yield from sample.repeat()
        self._leaves_only_noise = sample.repeats > 0 and sample.lack_of_fit() < _LACK_OF_FIT

    def _is_decision_due(self) -> bool:
        return self.is_complete and len(self.fit) >= 2 * self._decided_at

    def _solve(self, is_last: bool) -> Step[None]:
        context, fit, rng = self._context, self.fit, self._rng
        work = max(_LEAST_WORK, _WORK_PER_ROW * (len(fit) - self._solved_at) * (4 if self._is_sharp else 0.25))
        solver = yield from solved(fit, fit.means, self._optimum, rng, work)
        self._optimum, self._solved_at = solver.best, len(fit)
        best = solver.best if self.best is None or not self._decided_at else self.best
        decides = is_last or self._is_decision_due()
        if (yield solver.best) > FAILED and self.can_be_contested:
            contest = Contest(context, rng, fit, solver.terms, solver.best)
            yield from contest.find()
            yield contest.contenders()
            best = (yield from self._decide(contest, solver)) if decides else best
        elif decides:
            best = solver.best
        if self._is_decision_due():
            self._decided_at = len(fit)
        self.best = best if (yield best) > FAILED else None

    def _decide(self, contest: Contest, solver: Solver) -> Step[Genes]:
        context = self._context

        def room() -> int:
            most = min(_MOST_DECIDING, int(_DECIDING_PER_ROW * len(self.fit)))
            return most if context.budget is None else max(0, min(most, (context.budget - context.spent) * 3 // 4))

        best = yield from contest.decide(room())
        if not contest.has_gained:
            return best
        contest = Contest(context, self._rng, self.fit, solver.terms, best)  # Other moves lead on from there.
        yield from contest.find()
        return (yield from contest.decide(room()))
