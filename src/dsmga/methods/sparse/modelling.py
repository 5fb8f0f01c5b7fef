"""Learn the sparse model, maximise it, and test its optimum, until the two agree."""

from collections.abc import Callable, Sequence

import numpy as np

from dsmga.arrays import Genes, Group
from dsmga.methods.base import Context
from dsmga.methods.climbing import Climb
from dsmga.methods.sparse.learner import Learner
from dsmga.methods.steps import Job, Step
from dsmga.model.checking import FRESH_POINTS
from dsmga.model.flat import flatten
from dsmga.model.solver import Solver

_BEFORE_SOLVING = 12
"""Random points in a row that the model must predict before it is maximised."""
_CHECKING_SHARE = 0.01
"""Or this share of what the model cost, if that is more: its maximum may end the run, and leave terms unfound."""
_MOST_SPREAD = 16
"""With more choices each combination of them comes up less often, so up to this many times more points are asked."""
_PILOT = 48
"""Evaluations that the model gets before its forecast is believed."""
_STRETCH = 32
"""The fewest evaluations between two looks at that forecast."""
_STRETCH_SHARE = 1 / 16
"""Later on, a stretch is this share of the evaluations so far."""
_SOLVING_PER_EVALUATION = 10_000
"""Inner steps that a settled solver earns with each evaluation of the pyramid: about as long as that takes."""


class Modelling:
    """Works in stretches, so that its caller can pause it when it turns out dear."""

    def __init__(
        self, context: Context, top: Climb, rng: np.random.Generator, groups: Sequence[Group] = (), solves: bool = True
    ) -> None:
        sizes = context.sizes
        self.learner = Learner(context, top, rng)
        self._rng, self._solves = rng, solves
        self.solver: Solver | None = None
        self._solved_version, self._suggested_version, self._solving = -1, 0, 0
        self._spread = int(min(np.mean(np.maximum(sizes - 1, 1)) ** 2, _MOST_SPREAD))
        self._job = Job(self._run(groups))

    @property
    def predicts(self) -> bool:
        """Whether the model has been right often enough to be worth maximising."""
        return self.learner.streak >= self._points_before_solving

    @property
    def _points_before_solving(self) -> int:
        cost = self.learner.probe.tests - self.learner.streak
        return min(max(_BEFORE_SOLVING * self._spread, int(_CHECKING_SHARE * cost)), FRESH_POINTS // 4 * self._spread)

    @property
    def finished(self) -> bool:
        """Whether the model has predicted all its random points, and its optimum is settled."""
        return self._job.finished and not self.learner.refuted

    def advance(self, worthwhile: Callable[[float, int], bool]) -> Step[bool]:
        """Go on for one stretch if that is `worthwhile`, given the evaluations forecast and paid. Say if it did."""
        learner, paid = self.learner, self.learner.probe.tests
        if self.finished or learner.hopeless or (paid > _PILOT and not worthwhile(learner.forecast(), paid)):
            self._job.pause()
            return False
        yield from self._job.run(max(_STRETCH, int(paid * _STRETCH_SHARE)))
        return True

    def start_in_background(self) -> Step[None]:
        """Use the workers that the caller leaves idle, until it calls `advance`."""
        return self._job.run_in_background()

    def pause(self) -> None:
        self._job.pause()

    def challenge(self, genes: Genes) -> Step[None]:
        """Test a finished model on a point from elsewhere, and take it up again if it is wrong."""
        yield from self.learner.check(genes)
        if not self.predicts:
            self._job = Job(self._run(()))

    def suggest(self, mixed: int) -> Step[Genes | None]:
        """Score and return the model's best point, if the model has changed. `mixed` evaluations have gone elsewhere.

        Annealing may have settled below a finished model's maximum, and more of it costs no evaluations.
        """
        learner, solver = self.learner, self.solver
        if learner.model.version > self._suggested_version and learner.probe.tests and not learner.hopeless:
            self._suggested_version = learner.model.version
            yield (best := (yield from self._propose()))
            return best
        while self.finished and solver and not solver.proven and self._solving < _SOLVING_PER_EVALUATION * mixed:
            before = solver.work
            yield (yield from solver.improve())
            self._solving += solver.work - before
        return None

    def _propose(self) -> Step[Genes]:
        """Give the solver one more round on the model as it is, and return its best point."""
        learner, model = self.learner, self.learner.model
        if self.solver is None or self._solved_version != model.version:
            self.solver = Solver(flatten(model.terms), model.base, learner.sizes, self._rng, learner.probe.tolerance(0))
            self._solved_version = model.version
        return self.solver.improve()

    def _run(self, groups: Sequence[Group]) -> Step[None]:
        learner, many = self.learner, FRESH_POINTS * self._spread
        yield from learner.measure_groups(groups)
        while learner.streak < many:
            # A few more at a time, so that a new term is soon put to use.
            yield from learner.learn(min(learner.streak + _BEFORE_SOLVING * self._spread, many))
            while self._solves and self.predicts and not self._settled():
                yield from learner.check((yield from self._propose()))

    def _settled(self) -> bool:
        solver = self.solver
        return solver is not None and self._solved_version == self.learner.model.version and solver.settled
