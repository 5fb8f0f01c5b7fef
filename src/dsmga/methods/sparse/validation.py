"""The last tests of a finished model, before it may end a run."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.messages import counted
from dsmga.methods.base import Context
from dsmga.methods.climbing import greedy_pass
from dsmga.methods.sparse.modelling import Modelling
from dsmga.methods.steps import Step
from dsmga.methods.sweeping import Sweep
from dsmga.model.checking import FRESH_POINTS, first_miss

_MUCH_COARSER = 16
"""If the largest scores round this much more coarsely than the best, those are penalties."""
_TRIES_PER_POINT = 2
"""Evaluations allowed for each fresh point that is still needed, since some may fail."""


class Validation:
    """Tests a model where its own random points seldom look, and says whether its optimum can be trusted."""

    def __init__(self, context: Context, rng: np.random.Generator, modelling: Modelling) -> None:
        self._context, self._rng, self._modelling = context, rng, modelling
        self._learner = modelling.learner
        self._passed_version = -1
        self._trusted = False

    @property
    def passed(self) -> bool:
        return self._modelling.finished and self._passed_version == self._learner.model.version

    def run(self) -> Step[None]:
        """Return once the model has passed, or has gone back to learning."""
        context, learner = self._context, self._learner
        rounding, best = context.rounding(), context.archive.best_score
        if _MUCH_COARSER * rounding.tolerance(abs(best)) < rounding.tolerance(rounding.largest):
            # Penalties may have drowned every finer difference so far. Near the best they would show.
            yield from greedy_pass(context.archive.best_row(), context, self._rng)
        # A threshold on how many switches are on shows only near the corners.
        for corner in np.zeros(len(context.sizes), np.uint8), (context.sizes - 1).astype(np.uint8):
            if not (yield from self._survives(corner)):
                return
        for genes in self._unseen():
            if not (yield from self._survives(genes)):
                return
            learner.fresh += context.archive.lookup(context.archive.key(genes)) not in (None, FAILED)
        if (missed := first_miss(learner.model, context.archive, context.rounding())) is not None:
            yield from self._survives(context.archive.row(missed))
            learner.refuted |= self._modelling.finished
            return
        self._passed_version, self._trusted = learner.model.version, self._optimum_holds()

    def verdict(self) -> str | None:
        """Say how sure the result is, if the model alone may end the run."""
        if not self.passed:
            return None
        learner, solver = self._learner, self._modelling.solver
        text = (
            f"Converged: a model of {counted(len(learner.model.terms), 'term')} predicted "
            f"{counted(learner.fresh, 'fresh random point')} without a miss"
        )
        if solver is None:
            return f"{text}."
        if not self._trusted:
            return None
        if solver.proven:
            return f"{text}, and the best point is its exact maximum. Only a rare, unseen term could hide a better one."
        return (
            f"{text}, and {solver.agreeing} of {counted(solver.rounds, 'annealing run')} on it came to the "
            "best score. That is evidence of an optimum, not proof."
        )

    def _survives(self, genes: Genes) -> Step[bool]:
        """Score a point and learn from it. If the model still misses it, no sparse model will do."""
        learner, archive = self._learner, self._context.archive
        yield from self._modelling.challenge(genes)
        score = archive.lookup(archive.key(genes))
        if score is not None and score > FAILED:
            learner.refuted |= learner.model.mispredicts(genes, score, learner.probe.rounding)
        return self._modelling.finished

    def _unseen(self) -> Iterator[Genes]:
        """In a small space many random points were repeats. Make up for those, as far as candidates are left."""
        archive, missing = self._context.archive, FRESH_POINTS - self._learner.fresh
        end = len(archive) + _TRIES_PER_POINT * missing
        for genes in chain.from_iterable(Sweep(self._context, self._rng).batches) if missing > 0 else ():
            if self._learner.fresh >= FRESH_POINTS or len(archive) >= end:
                return
            if archive.lookup(archive.key(genes)) is None:
                yield genes

    def _optimum_holds(self) -> bool:
        """Whether the model's maximum has the best score, with no failure or penalty hiding a part of the space."""
        context, archive, rounding = self._context, self._context.archive, self._context.rounding()
        if (solver := self._modelling.solver) is None:
            return False
        score, size = archive.lookup(archive.key(solver.best)), abs(archive.best_score)
        if score is None or archive.best_score - score > rounding.tolerance(size, len(context.sizes)):
            return False
        if rounding.hides_differences(rounding.tolerance(rounding.largest)):
            return False
        return not self._learner.probe.failures or self._every_choice_scored()

    def _every_choice_scored(self) -> bool:
        archive, sizes = self._context.archive, self._context.sizes
        seen = np.zeros((len(sizes), sizes.max()), np.bool_)
        for _, rows in archive.in_chunks(np.flatnonzero(archive.scores > FAILED)):
            seen[np.arange(len(sizes)), rows] = True
        return bool(seen.sum() == sizes.sum())
