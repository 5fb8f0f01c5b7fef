"""Rounds of the pyramid: with the knapsack search beside it, or under noise on averaged scores."""

import math

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Scores
from dsmga.methods.base import Context
from dsmga.methods.knapsack.search import KnapsackSearch
from dsmga.methods.pyramid import PyramidSearch
from dsmga.methods.repeats import finite_samples, top_up
from dsmga.methods.steps import Job, Step

_CLEAR = 4.0
"""Averaging aims to make a typical single change so many standard errors."""
_EVALUATIONS_PER_FLIP = 50
"""It may take two scores after this many, three after four times as many, and so on."""


class Mixing:
    def __init__(self, context: Context, rng: np.random.Generator) -> None:
        self._context = context
        self.pyramid = PyramidSearch(context, rng)
        self._knapsack = KnapsackSearch(context, rng)
        self.spent = 0
        self.is_running = False
        self._times = 1

    @property
    def best(self) -> Genes:
        return self.pyramid.latest if self._context.noise else self._context.archive.best_row()

    def run_round(self, start: Genes | None) -> Step[None]:
        """Climb from `start`, or else from anywhere, and mix the result."""
        archive = self._context.archive
        before, record = len(archive), archive.best_score
        if self._context.noise:
            self._times = self._scores_per_candidate()
            yield from Job(self.pyramid.iterate(start), via=self._averaged).run()
        else:
            yield from self._knapsack.take_turn(self.pyramid.climb)
            if archive.best_score > record:
                self.pyramid.add(archive.best_row(), archive.best_score)
            self.is_running = True
            yield from self.pyramid.iterate(start)
            self.is_running = False
        self.spent += max(1, len(archive) - before)

    def _scores_per_candidate(self) -> int:
        """Average enough to see a typical change, but never so much that the pyramid cannot grow."""
        context, scores = self._context, self._context.archive.scores
        flips = max(1, int((context.sizes - 1).sum()))
        low, high = np.quantile(scores[scores > FAILED], [0.16, 0.84], method="lower").tolist()
        change = max(high / 2 - low / 2, context.noise) / math.sqrt(flips)
        affordable = 1 + int(math.sqrt(len(scores) / (_EVALUATIONS_PER_FLIP * flips)))
        return min(math.ceil((_CLEAR * context.noise / change) ** 2), affordable)

    def _averaged(self, batch: Genes) -> Step[Scores | float]:
        archive, rows = self._context.archive, np.atleast_2d(batch)
        yield from top_up(archive, list(rows[(yield rows) > FAILED]), self._times)
        samples = [finite_samples(archive, genes) for genes in rows]
        medians = np.array(
            [np.median(found) if len(found) > 1 else found[0] if len(found) else FAILED for found in samples]
        )
        return medians if batch.ndim == 2 else medians.item()
