"""Learn the sparse model, maximise it, and test its optimum, until the two agree."""

from collections.abc import Generator

import numpy as np

from dsmga.arrays import Genes, Group
from dsmga.messages import counted
from dsmga.methods.auto.learner import Learner
from dsmga.methods.base import HEARTBEAT, Step
from dsmga.model.solver import Solver

_BEFORE_SOLVING = 12
_THOROUGH = 200
"""Fresh points to predict before the model is called finished: a missed term of order 5 then shows in 999 of 1,000 runs."""


class Modelling:
    def __init__(self, learner: Learner, rng: np.random.Generator) -> None:
        self.learner, self._rng = learner, rng
        self.solver: Solver | None = None
        # With more choices, each combination of them comes up less often.
        self._spread = int(min(np.mean(np.maximum(learner.sizes - 1, 1)) ** 2, 16))

    @property
    def exact(self) -> bool:
        return self.learner.streak >= _BEFORE_SOLVING * self._spread

    def run(self, groups: list[Group], *, solve: bool = True) -> Step[str]:
        """Go on until the model is finished and its optimum settled. Return how sure that is."""
        learner = self.learner
        yield from learner.measure_groups(groups)
        while True:
            yield from learner.learn(_BEFORE_SOLVING * self._spread)
            while solve and self.exact and not self._settled():
                yield from self.improve()
            if learner.streak >= _THOROUGH * self._spread:
                return self._verdict()
            # A few more at a time, so that a new term is soon put to use.
            if self.exact:
                yield from learner.learn(min(learner.streak + _BEFORE_SOLVING * self._spread, _THOROUGH * self._spread))

    def improve(self, *, learn: bool = True) -> Step[Genes]:
        """Give the solver one more round, and test its best point."""
        learner = self.learner
        if self.solver is None or self.solver.version != learner.model.version:
            tolerance = learner.probe.precision.tolerance(0)
            self.solver = Solver(learner.model, learner.sizes, self._rng, tolerance)
        best = yield from _with_heartbeats(self.solver.improve())
        if learn:
            yield from learner.check(best)
        else:
            yield best[np.newaxis]
        return best

    def _settled(self) -> bool:
        return self.solver is not None and self.solver.version == self.learner.model.version and self.solver.settled

    def _verdict(self) -> str:
        text = (
            f"Converged: a model of {counted(len(self.learner.model.terms), 'term')} predicted "
            f"{self.learner.streak:,} fresh random points in a row"
        )
        if self.solver is None:
            return text + "."
        if self.solver.proven:
            return (
                text
                + ", and the best point is its exact maximum. Only a term that none of them showed could hide a better one."
            )
        return (
            f"{text}, and {self.solver.agreeing} of {counted(self.solver.rounds, 'annealing run')} on it came to the "
            "best score. That is evidence of an optimum, not proof."
        )


def _with_heartbeats(work: Generator[None, None, Genes]) -> Step[Genes]:
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
        yield HEARTBEAT
