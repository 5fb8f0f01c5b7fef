"""The default method: try the cheap explanations of a score first, and let each hand on what it learned."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Group, Ints
from dsmga.messages import counted
from dsmga.methods.auto.climbing import Climb, climb
from dsmga.methods.auto.findings import model_structure
from dsmga.methods.auto.hierarchy import Hierarchy
from dsmga.methods.auto.learner import Learner
from dsmga.methods.auto.modelling import Modelling
from dsmga.methods.auto.survey import favours_chunking
from dsmga.methods.base import Context, Method, Search, Step
from dsmga.methods.lockstep import Lockstep
from dsmga.methods.noise_search import NoisySearch
from dsmga.methods.persistence import Pausable
from dsmga.methods.pyramid import PyramidSearch
from dsmga.methods.sampling import random_rows
from dsmga.methods.surrogate import SurrogateSearch, surrogate_share
from dsmga.model.precision import Precision
from dsmga.structure import Structure

_PILOT = 100
"""Evaluations that the model gets before its forecast is believed."""
_SUSPICIOUS_ORDER = 6
"""Hierarchies have terms of every order, so one this large is worth a second survey."""
_MIXING_BEFORE_CHUNKING = 30
"""Evaluations per variable after which chunking is tried although the survey advised against it."""
_STRETCH = 32
"""Evaluations between two looks at that forecast."""


@dataclass(frozen=True)
class Auto(Method):
    """A surrogate, a climb, an exact sparse model, chunking and a mixing pyramid, chosen from the scores alone."""

    name: ClassVar[str] = "auto"

    def start(self, context: Context, rng: np.random.Generator) -> Search:
        return NoisySearch(context, rng) if context.noise else AutoSearch(context, rng, discovery=False)

    def start_discovery(self, context: Context, rng: np.random.Generator) -> Search:
        return NoisySearch(context, rng) if context.noise else AutoSearch(context, rng, discovery=True)


class AutoSearch(Search):
    def __init__(self, context: Context, rng: np.random.Generator, discovery: bool) -> None:
        super().__init__(context, rng)
        self._discovery, self._may_end = discovery, discovery or context.until_converged
        self._flips = int((context.sizes - 1).sum())
        self._surrogate: SurrogateSearch | None = None
        self._hierarchy: Hierarchy | None = None
        self._modelling: Modelling | None = None
        self._pyramid: PyramidSearch | None = None
        self._mixed = 0
        """Evaluations that the pyramid has had."""

    def run(self) -> Step[str]:
        context = self.context
        if not self._discovery and (share := surrogate_share(context)):
            self._surrogate = SurrogateSearch(context, self.rng)
            yield from self._surrogate.steps(share)
        top = yield from self._climb(self._best())
        given = context.structure or context.blank
        members = [variable for group in given.groups for variable in group]
        hints = given.levels or ((given.groups,) if members and len(members) == len(set(members)) else ())
        if hints and (message := (yield from self._chunk(top, hints))):
            return message
        if not self._levels() and (yield from self._survey(top)) and (message := (yield from self._chunk(top, ()))):
            return message
        return (yield from self._model_and_mix(top, list(given.groups)))

    def structure(self) -> Structure:
        context, modelling = self.context, self._modelling
        chunked = self._hierarchy is not None and bool(self._hierarchy.levels)
        if modelling and (modelling.exact or (not chunked and (modelling.learner.finished_sweeps or not self._mixed))):
            learner, best = modelling.learner, self._best()
            return model_structure(
                learner.model,
                context.blank,
                context.sizes,
                best,
                learner.streak,
                modelling.exact,
                learner.finished_sweeps > 0,
            )
        if self._hierarchy and chunked:
            return self._hierarchy.structure()
        source = self._pyramid or self._surrogate
        return source.structure() if source else context.blank

    def _climb(self, genes: Genes) -> Step[Climb]:
        sizes = self.context.sizes
        return climb(genes, self.rng.permutation(len(sizes)).tolist(), sizes, self.context.width)

    def _chunk(self, top: Climb, hints: tuple[tuple[Group, ...], ...]) -> Step[str | None]:
        """Chunk from fresh starts until two of them end at the best score. Return a message if the search may end there."""
        archive, ends = self.context.archive, []
        for attempt in range(4):
            if attempt:
                top = yield from self._climb(random_rows(self.context, self.rng, 1)[0])
            hierarchy, record, earlier = Hierarchy(self.context, self.rng, hints), archive.best_score, self._hierarchy
            self._hierarchy = hierarchy
            yield from hierarchy.ascend(top.genes, {variable for variable in top.gains if not top.spread(variable)})
            ends.append((yield from self._solve_top(hierarchy)))
            if earlier and ends[-1] <= record and len(earlier.levels) >= len(hierarchy.levels):
                self._hierarchy = earlier
            if len(hierarchy.levels) < 2:
                return None
            if self._discovery and not hints:
                return f"Found {counted(len(hierarchy.levels), 'level')} of blocks."
            if ends.count(archive.best_score) == 2:
                if not self._may_end:
                    return None
                return (
                    f"Converged: chunking came to the best score from 2 of {attempt + 1} independent starts, through "
                    f"{counted(len(hierarchy.levels), 'level')} of blocks. That is evidence of an optimum, not proof."
                )
            hints = ()
        return None

    def _solve_top(self, hierarchy: Hierarchy) -> Step[float]:
        """Model whatever ties the highest chunks together, and return the best score among them."""
        level, archive = hierarchy.level, self.context.archive
        if not hierarchy.levels:
            return FAILED
        top = yield from level.run(climb(hierarchy.genes, range(len(level.sizes)), level.sizes, self.context.width))
        if top.score == FAILED:
            return FAILED
        modelling, record = self._new_modelling(level.sizes, top, level.lockstep(self.context)), archive.best_score
        allowance = len(archive)
        steps = Pausable(level.run(modelling.run([])))
        while (
            yield from _advance(
                steps, modelling, lambda cost, paid: max(cost, paid) <= max(allowance, 60 * len(level.sizes))
            )
        ):
            pass
        return archive.best_score if archive.best_score > record else top.score

    def _model_and_mix(self, top: Climb, groups: list[Group]) -> Step[str]:
        """Run the model whenever its forecast is worth paying, and the pyramid otherwise."""
        context, archive = self.context, self.context.archive
        modelling = self._modelling = self._new_modelling(context.sizes, top, Lockstep(context.width, archive))
        learner = modelling.learner
        steps = Pausable(modelling.run(groups or list(next(iter(self._levels()), ())), solve=not self._discovery))
        surveyed_again, solved_version, solved_at = False, 0, 0
        while True:
            # Chunking has shown terms far too large for the model if it found several levels.
            while len(self._levels()) < 2 and (yield from _advance(steps, modelling, self._worth_paying)):
                if self._hierarchy is None and not surveyed_again and any(learner.model.orders[_SUSPICIOUS_ORDER:]):
                    surveyed_again = True
                    if (yield from self._survey(top)) and (message := (yield from self._chunk(top, ()))):
                        return message
            if steps.message and self._may_end:
                return steps.message

            start = None
            unsolved = learner.model.version != solved_version or (modelling.exact and self._mixed > 2 * solved_at)
            if unsolved and not learner.hopeless and not self._discovery:
                start = yield from modelling.improve(learn=False)
                solved_version, solved_at = learner.model.version, self._mixed
            record = archive.best_score
            yield from self._mix(start)
            if steps.message and archive.best_score > record:
                yield from learner.check(self._best())
                steps = steps if modelling.exact else Pausable(modelling.run([]))

            overdue = (
                self._hierarchy is None and not steps.message and self._mixed > _MIXING_BEFORE_CHUNKING * self._flips
            )
            if overdue and (message := (yield from self._chunk((yield from self._climb(self._best())), ()))):
                return message
            if self._may_end and self._pyramid and (message := self._pyramid.converged()):
                return message

    def _best(self) -> Genes:
        return self.context.archive.row(self.context.archive.best or 0)

    def _levels(self) -> tuple[tuple[Group, ...], ...]:
        return self._hierarchy.levels if self._hierarchy else ()

    def _survey(self, top: Climb) -> Step[bool]:
        return favours_chunking(self.context, self.rng, top, Precision(self.context.archive.scores).tolerance(0))

    def _new_modelling(self, sizes: Ints, top: Climb, lockstep: Lockstep) -> Modelling:
        precision = Precision(self.context.archive.scores)
        return Modelling(Learner(sizes, top, precision, self.rng, lockstep), self.rng)

    def _worth_paying(self, cost: float, paid: int) -> bool:
        """A cheap model runs at once. A dear one waits until the pyramid has had its chance."""
        budget, spent, flips = self.context.budget, len(self.context.archive), self._flips
        if budget is not None and not self._discovery and cost + min(flips, budget / 10) > 1.5 * (budget - spent) > 0:
            return False
        cost = max(cost, paid)  # A model that has taken long may take as long again, whatever its forecast.
        if cost <= max(2000, 100 * flips):
            return True
        return self._mixed >= cost * (0.1 if cost <= max(10_000, 300 * flips, flips**2) else 1.0)

    def _mix(self, start: Genes | None) -> Step[None]:
        """Run one round of the pyramid, which at first takes over all that is known."""
        archive = self.context.archive
        if self._pyramid is None:
            self._pyramid = PyramidSearch(self.context, self.rng)
            if self._hierarchy:
                self._pyramid.suggest(group for level in self._hierarchy.levels for group in level)
            start = self._best()
        before = len(archive)
        yield from self._pyramid.iterate(start)
        self._mixed += len(archive) - before


def _advance(steps: Pausable, modelling: Modelling, worthwhile: Callable[[float, int], bool]) -> Step[bool]:
    """Give a model one more stretch of evaluations, unless it is finished or its forecast is too high."""
    learner = modelling.learner
    if (
        steps.message
        or learner.hopeless
        or (learner.probe.tests > _PILOT and not worthwhile(learner.forecast(), learner.probe.tests))
    ):
        return False
    until = learner.probe.tests + _STRETCH
    yield from steps.advance(lambda: sys.maxsize if learner.probe.tests < until else 0)
    return True
