"""Learn the sparse model, maximise it, and test its optimum, until the two agree."""

import sys
from collections.abc import Callable, Sequence

import numpy as np

from dsmga.arrays import Genes, Group, Ints, Scores
from dsmga.messages import counted
from dsmga.methods.auto.climbing import Climb
from dsmga.methods.auto.learner import Learner
from dsmga.methods.base import Step
from dsmga.methods.lockstep import Lockstep
from dsmga.methods.pauses import beating
from dsmga.methods.persistence import Pausable
from dsmga.model.precision import Precision
from dsmga.model.solver import Solver

_BEFORE_SOLVING = 12
_THOROUGH = 200
"""Fresh points to predict before the model is finished: a missed term of order 5 shows in them 99 times in 100."""
_PILOT = 48
"""Evaluations that the model gets before its forecast is believed."""
_STRETCH = 16
"""Evaluations between two looks at that forecast."""


class Modelling:
    """Works in stretches, so that its caller can pause it when it turns out dear."""

    def __init__(
        self,
        sizes: Ints,
        top: Climb,
        scores: Scores,
        rng: np.random.Generator,
        lockstep: Lockstep,
        groups: Sequence[Group] = (),
        solves: bool = True,
    ) -> None:
        self.learner = Learner(sizes, top, Precision(scores), rng, lockstep)
        self._rng, self._solves = rng, solves
        self._solver: Solver | None = None
        # With more choices, each combination of them comes up less often.
        self._spread = int(min(np.mean(np.maximum(sizes - 1, 1)) ** 2, 16))
        self._steps = Pausable(self._run(groups))

    @property
    def exact(self) -> bool:
        return self.learner.streak >= _BEFORE_SOLVING * self._spread

    @property
    def verdict(self) -> str | None:
        """How sure the result is, once the model is finished and its optimum settled."""
        return self._steps.message

    def advance(self, worthwhile: Callable[[float, int], bool]) -> Step[bool]:
        """Go on for one stretch if that is `worthwhile`, given the evaluations forecast and paid. Say if it did."""
        learner, probe = self.learner, self.learner.probe
        if (
            self.verdict
            or learner.hopeless
            or (probe.tests > _PILOT and not worthwhile(learner.forecast(), probe.tests))
        ):
            return False
        until = probe.tests + _STRETCH
        yield from self._steps.advance(lambda: sys.maxsize if probe.tests < until else 0)
        return True

    def challenge(self, genes: Genes) -> Step[None]:
        """Test a finished model on a point from elsewhere, and take it up again if it is wrong."""
        yield from self.learner.check(genes)
        if not self.exact:
            self._steps = Pausable(self._run(()))

    def propose(self) -> Step[Genes]:
        """Give the solver one more round on the model as it is, and return its best point."""
        learner = self.learner
        if self._solver is None or self._solver.version != learner.model.version:
            self._solver = Solver(learner.model, learner.sizes, self._rng, learner.probe.precision.tolerance(0))
        return beating(self._solver.improve())

    def _run(self, groups: Sequence[Group]) -> Step[str]:
        learner, few, many = self.learner, _BEFORE_SOLVING * self._spread, _THOROUGH * self._spread
        yield from learner.measure_groups(groups)
        while learner.streak < many:
            # A few more at a time, so that a new term is soon put to use.
            yield from learner.learn(min(learner.streak + few, many))
            while self._solves and self.exact and not self._settled():
                yield from learner.check((yield from self.propose()))
        return self._conclusion()

    def _settled(self) -> bool:
        solver = self._solver
        return solver is not None and solver.version == self.learner.model.version and solver.settled

    def _conclusion(self) -> str:
        text = (
            f"Converged: a model of {counted(len(self.learner.model.terms), 'term')} predicted "
            f"{self.learner.streak:,} fresh random points in a row"
        )
        if (solver := self._solver) is None:
            return f"{text}."
        if solver.proven:
            return f"{text}, and the best point is its exact maximum. Only a rare, unseen term could hide a better one."
        return (
            f"{text}, and {solver.agreeing} of {counted(solver.rounds, 'annealing run')} on it came to the "
            "best score. That is evidence of an optimum, not proof."
        )
