"""The default method: try the cheap explanations of a score first, and let each hand on what it learned."""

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
from dsmga.methods.noise_search import NoisySearch
from dsmga.methods.persistence import Pausable
from dsmga.methods.pyramid import PyramidSearch
from dsmga.methods.sampling import random_rows
from dsmga.methods.surrogate import SurrogateSearch, surrogate_share
from dsmga.model.precision import Precision
from dsmga.structure import Structure

_PILOT = 100
"""Evaluations that the model gets before its forecast is believed."""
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
        context, archive = self.context, self.context.archive
        if not self._discovery and (share := surrogate_share(context)):
            self._surrogate = SurrogateSearch(context, self.rng)
            yield from self._surrogate.steps(share)
        top = yield from self._climb(archive.row(archive.best or 0))
        given = context.structure or context.blank
        hints = given.levels if len(given.levels) > 1 else ()
        tolerance = Precision(archive.scores).tolerance(0)
        if hints or (not given.groups and (yield from favours_chunking(context, self.rng, top, tolerance))):
            message = yield from self._chunk(top, hints)
            if message and self._may_end:
                return message
        return (yield from self._model_and_mix(top, list(given.groups)))

    def structure(self) -> Structure:
        context, modelling = self.context, self._modelling
        chunked = self._hierarchy is not None and bool(self._hierarchy.levels)
        if modelling and (modelling.exact or (not chunked and (modelling.learner.finished_sweeps or not self._mixed))):
            learner, best = modelling.learner, context.archive.row(context.archive.best or 0)
            return model_structure(learner.model, context.blank, context.sizes, best, learner.streak, modelling.exact)
        if self._hierarchy and chunked:
            return self._hierarchy.structure()
        source = self._pyramid or self._surrogate
        return source.structure() if source else context.blank

    def _climb(self, genes: Genes) -> Step[Climb]:
        sizes = self.context.sizes
        return climb(genes, self.rng.permutation(len(sizes)).tolist(), sizes, self.context.width)

    def _chunk(self, top: Climb, hints: tuple[tuple[Group, ...], ...]) -> Step[str | None]:
        """Chunk from fresh starts until two of them end at the best score. If they do, say so."""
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
            if len(hierarchy.levels) < 2 and not hints:
                return None
            if self._discovery and not hints:
                return f"Found {counted(len(hierarchy.levels), 'level')} of blocks."
            if ends.count(archive.best_score) == 2 and len(hierarchy.levels) > 1:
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
        modelling, record = self._new_modelling(level.sizes, top), archive.best_score
        steps = Pausable(level.run(modelling.run([])))
        yield from self._advance(steps, modelling, lambda cost: cost <= max(len(archive), 60 * len(level.sizes)))
        return archive.best_score if archive.best_score > record else top.score

    def _model_and_mix(self, top: Climb, groups: list[Group]) -> Step[str]:
        """Run the model whenever its forecast is worth paying, and the pyramid otherwise."""
        context, archive = self.context, self.context.archive
        levels = self._hierarchy.levels if self._hierarchy else ()
        modelling = self._modelling = self._new_modelling(context.sizes, top)
        steps = Pausable(modelling.run(groups or list(levels[0] if levels else ()), solve=not self._discovery))
        learner, version, mixed_by_chunking = modelling.learner, 0, self._mixed
        while True:
            if len(levels) < 2:
                yield from self._advance(steps, modelling, self._worth_paying)
            if steps.message and modelling.exact and self._may_end:
                return steps.message
            start = None
            if learner.model.version != version and not learner.hopeless and not self._discovery:
                start = yield from modelling.improve(learn=modelling.exact)
                version = learner.model.version
            record = archive.best_score
            yield from self._mix(start)
            if steps.message and archive.best_score > record:
                yield from learner.check(archive.row(archive.best or 0))
                if not modelling.exact:
                    steps = Pausable(modelling.run([]))
            if not steps.message and self._hierarchy is None and self._mixed - mixed_by_chunking > 30 * self._flips:
                message = yield from self._chunk((yield from self._climb(archive.row(archive.best or 0))), ())
                if message and self._may_end:
                    return message
            if self._may_end and self._pyramid and (message := self._pyramid.converged()):
                return message

    def _new_modelling(self, sizes: Ints, top: Climb) -> Modelling:
        precision = Precision(self.context.archive.scores)
        return Modelling(Learner(sizes, top, precision, self.rng, self.context.width), self.rng)

    def _advance(self, steps: Pausable, modelling: Modelling, worthwhile: Callable[[float], bool]) -> Step[None]:
        learner, stretch = modelling.learner, max(_STRETCH, self.context.width)
        while not steps.message and not learner.hopeless:
            if learner.probe.tests > _PILOT and not worthwhile(learner.forecast()):
                return
            until = learner.probe.tests + stretch
            yield from steps.advance(lambda: 10**9 * (learner.probe.tests < until))  # noqa: B023

    def _worth_paying(self, cost: float) -> bool:
        """A cheap model runs at once. A dear one waits until the pyramid has had its chance."""
        budget, spent, flips = self.context.budget, len(self.context.archive), self._flips
        if budget is not None and not self._discovery and cost + min(flips, budget / 10) > 1.5 * (budget - spent) > 0:
            return False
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
            start = archive.row(archive.best or 0)
        before = len(archive)
        yield from self._pyramid.iterate(start)
        self._mixed += len(archive) - before
