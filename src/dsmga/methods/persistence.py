"""Keep a search productive: restart it when it is stuck, and at last offer unseen candidates."""

from collections.abc import Callable

import numpy as np

from dsmga.methods.base import Context, Repeat, Search, Step
from dsmga.methods.sampling import at_varied_density, random_rows
from dsmga.space import count_candidates
from dsmga.structure import Structure

STUCK_AFTER = 2_000
"""Candidates in a row that were known or infeasible; more in proportion to the evaluations so far."""

_LISTED_UP_TO = 1 << 20


class Persistent(Search):
    """Runs searches one after another, until the optimizer stops asking or, if it may, one converges."""

    def __init__(
        self, context: Context, rng: np.random.Generator, start: Callable[[Context, np.random.Generator], Search]
    ) -> None:
        super().__init__(context, rng)
        self._start = start
        self.search = start(context, rng)
        self._best_search = self.search
        self._record = context.archive.best_score
        self.exhausted = False
        """Every feasible candidate has been scored."""

    def run(self) -> Step[str]:
        archive, unseen = self.context.archive, self._unseen()
        quota = self.context.width
        while True:
            before = len(archive)
            message = yield from self._until_stuck()
            if self.context.until_converged:
                return message
            # Restarts that bring little give way to ever more unseen candidates.
            quota = 2 * quota if len(archive) - before < STUCK_AFTER // 10 else self.context.width
            goal = len(archive) + 16 * quota
            while len(archive) < goal:
                if (batch := next(unseen, None)) is None:
                    self.exhausted = True
                    return "Every feasible candidate was scored."
                yield batch
            self._best_search = self._leading_search()
            self._record = archive.best_score
            self.search = self._start(self.context, self.rng)

    def structure(self) -> Structure:
        return self._leading_search().structure()

    def _leading_search(self) -> Search:
        """The latest search to improve on all before it: a fresh restart knows nothing yet."""
        return self.search if self.context.archive.best_score > self._record else self._best_search

    def _until_stuck(self) -> Step[str]:
        archive, steps = self.context.archive, self.search.run()
        known, streak, patience = len(archive), 0, STUCK_AFTER
        try:
            batch = next(steps)
            while streak < patience + known:
                scores = yield batch
                if len(archive) > known:
                    known, streak, patience = len(archive), 0, STUCK_AFTER
                elif not isinstance(batch, Repeat):
                    streak += len(batch)
                batch = steps.send(scores)
        except StopIteration as end:
            return end.value
        return f"The search offered {streak:,} candidates in a row that were already scored or infeasible."

    def _unseen(self) -> Step[None]:
        """Go through a small space in random order; sample a large one."""
        context, rng = self.context, self.rng
        total = count_candidates(context.sizes)
        if total > _LISTED_UP_TO:
            while True:
                yield random_rows(context, rng, context.width)
                yield np.array([at_varied_density(context, rng) for _ in range(context.width)])
        order, places = rng.permutation(int(total)), np.cumprod(context.sizes) // context.sizes
        step = max(context.width, 16)
        for start in range(0, len(order), step):
            yield (order[start : start + step, None] // places % context.sizes).astype(np.uint8)
