"""Build hierarchies from fresh starts, until two of them agree."""

import numpy as np

from dsmga.arrays import Genes
from dsmga.messages import counted
from dsmga.methods.base import Context
from dsmga.methods.chunking.blocks import LARGEST_BLOCK
from dsmga.methods.chunking.hierarchy import Hierarchy, Levels
from dsmga.methods.chunking.survey import Advice, Survey
from dsmga.methods.chunking.top import solve_top
from dsmga.methods.climbing import Climb, greedy_pass
from dsmga.methods.comparing import Comparer, Risk, comparer_for
from dsmga.methods.sampling import random_rows
from dsmga.methods.sparse.modelling import Modelling
from dsmga.methods.steps import Job, Step
from dsmga.structure import Structure

_SMALL = 4
"""While an exact model may still succeed, a survey grows no larger block."""
_MOST_STARTS = 4
"""After so many starts without two that agree, the other stages take over."""


class Chunking:
    """The chunking stage of a run, and the survey that says whether it should start."""

    def __init__(self, context: Context, rng: np.random.Generator) -> None:
        self._context, self._rng = context, rng
        self.hierarchy: Hierarchy | None = None
        """The one under way, or else the best so far."""
        self.verdict: str | None = None
        """Set once two starts have come to the best score through several levels."""
        self.was_tried = False
        self._winner: Genes | None = None
        """The best candidate of the starts that have ended."""
        self._surveys = 0

    @property
    def favourite(self) -> Genes | None:
        """The best candidate by chunking's own comparisons, if it has found any blocks."""
        if self.hierarchy is None or not self.levels:
            return None
        return self.hierarchy.best if self._winner is None else self._winner

    @property
    def levels(self) -> Levels:
        return self.hierarchy.levels if self.hierarchy else ()

    def follow(self, top: Climb, given: Structure) -> Step[None]:
        """Go up along the user's levels, or along groups that do not overlap."""
        members = [variable for group in given.groups for variable in group]
        if given.levels or 0 < len(members) == len(set(members)):
            yield from self.run(top, given.levels or (given.groups,))
            self.was_tried = bool(self.levels)

    def run_if_advised(self, top: Climb, modelling: Modelling | None = None) -> Step[None]:
        """Make a survey, which needs few workers. The others start on whichever of its outcomes is the likelier.

        Each survey after the first looks harder, for larger blocks with several settings.
        """
        if self.was_tried:
            return
        comparer = comparer_for(self._context, top.trials)
        job = Job(self._run(top, comparer, ()))

        def turn_to_the_model() -> Step[None]:
            job.pause()
            if modelling:
                yield from modelling.start_in_background()

        if not self._context.noise:  # Under noise most surveys decline, and a repeat is a better use of a worker.
            yield from job.run_in_background()
        self._surveys += 1
        survey = Survey(self._context, comparer, self._rng, top)
        advice = yield from survey.advise(
            turn_to_the_model, 0 if self._surveys == 1 else _SMALL if modelling else LARGEST_BLOCK
        )
        if modelling:
            modelling.pause()
        if advice is Advice.PATHS:
            yield from job.run()
            return
        job.pause()
        self.hierarchy, self.verdict, self.was_tried, self._winner = None, None, False, None
        if advice is Advice.GROWTH:
            yield from self._run(top, comparer, (), by_paths=False)

    def run(self, top: Climb, hints: Levels = ()) -> Step[None]:
        """Go up from `top`, trying `hints` first. Start afresh as long as there are several levels, and they recur."""
        comparer, advice = comparer_for(self._context, top.trials), Advice.PATHS
        if not hints:
            advice = yield from Survey(self._context, comparer, self._rng, top).by_growth(LARGEST_BLOCK)
        yield from self._run(top, comparer, hints, by_paths=advice is not Advice.GROWTH)

    def _run(self, top: Climb, comparer: Comparer, hints: Levels, *, by_paths: bool = True) -> Step[None]:
        context, arrivals, self.was_tried, self._winner = self._context, 0, True, None
        for start in range(_MOST_STARTS):
            if start:
                top = yield from greedy_pass(random_rows(context, self._rng, 1)[0], context, self._rng)
                comparer = comparer if comparer.is_exact else comparer_for(context, top.trials)
            earlier, hierarchy = self.hierarchy, Hierarchy(context, comparer, self._rng, () if start else hints)
            self.hierarchy = earlier if start else hierarchy
            yield from hierarchy.ascend(top.genes, set(top.within(comparer.margin)), by_paths=by_paths)
            if earlier and start and not _recur(earlier.levels, hierarchy.levels):
                self.hierarchy = None
            if not hierarchy.levels:
                return
            best = yield from solve_top(hierarchy, context, comparer, self._rng)
            if self.hierarchy is None:
                return
            gain = 1.0 if self._winner is None else (yield from comparer.gain(self._winner, best, Risk.LOW))
            arrivals = 1 if gain > 0 else arrivals + (gain == 0)
            if gain > 0 or (gain == 0 and _size(hierarchy.levels) > _size(self.levels)):
                self.hierarchy, self._winner = hierarchy, best
            if len(self.levels) < 2:
                return
            if arrivals > 1 and not (yield from comparer.gain(best, context.archive.best_row(), Risk.LOW)) > 0:
                within = "" if comparer.is_exact else ", as far as the scores can tell,"
                self.verdict = (
                    f"Converged: chunking came to the best score{within} from {arrivals} of {start + 1} independent "
                    f"starts, through {counted(len(self.levels), 'level')} of blocks. That is evidence of an optimum, "
                    "not proof."
                )
                return


def _size(levels: Levels) -> int:
    return sum(map(len, levels))


def _recur(first: Levels, second: Levels) -> bool:
    """Whether two starts found mostly the same lowest blocks. Otherwise those were accidents of one local optimum."""
    return bool(first and second) and 2 * len(set(first[0]) & set(second[0])) > len(first[0])
