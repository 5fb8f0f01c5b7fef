"""The course of a whole run around one method: the opening, the search and the answer."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context, Search, Step
from dsmga.methods.persistence import Persistent
from dsmga.methods.sampling import at_varied_density, random_rows
from dsmga.structure import Structure


class Answer(NamedTuple):
    genes: Genes
    score: float
    error: float = 0.0


class Campaign(Search):
    """Scores a first point, fixes the planned budget, and then searches."""

    def __init__(
        self,
        context: Context,
        rng: np.random.Generator,
        start: Callable[[Context, np.random.Generator], Search],
        *,
        plan: Callable[[], int | None],
        noisy: bool | None,
        explain: bool,
    ) -> None:
        super().__init__(context, rng)
        self._start, self._plan, self._noisy, self._explain = start, plan, noisy, explain
        self._search: Persistent | None = None

    @property
    def exhausted(self) -> bool:
        return self._search is not None and self._search.exhausted

    def run(self) -> Step[str]:
        yield from self._open()
        self.context = replace(self.context, budget=self._plan())
        self._search = Persistent(self.context, self.rng, self._start)
        return (yield from self._search.run())

    def answer(self) -> Answer | None:
        archive = self.context.archive
        return None if archive.best is None else Answer(archive.row(archive.best), archive.best_score)

    def structure(self) -> Structure:
        return self._search.structure() if self._search else self.context.blank

    def _open(self) -> Step[None]:
        """Score `x0`, and sample until something has a score."""
        context = self.context
        if context.x0 is not None:
            yield context.x0[None]
        while context.archive.best is None:
            yield random_rows(context, self.rng, context.width)
            if context.archive.best is None:
                yield np.array([at_varied_density(context, self.rng) for _ in range(context.width)])
