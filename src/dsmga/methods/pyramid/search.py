"""The pyramid's top level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Group
from dsmga.methods.base import Context, Method, Search, Step
from dsmga.methods.pyramid.climbing import climb
from dsmga.methods.pyramid.findings import population_structure
from dsmga.methods.pyramid.mixing import Level
from dsmga.methods.pyramid.moves import Solution
from dsmga.methods.pyramid.tree import Masks
from dsmga.methods.sampling import random_rows
from dsmga.structure import Structure

_QUIET_CLIMBS = 50
_QUIET_FACTOR = 3


@dataclass(frozen=True)
class Pyramid(Method):
    """Optimal mixing in a pyramid of populations. It has no settings, and only compares scores."""

    name: ClassVar[str] = "pyramid"

    def start(self, context: Context, rng: np.random.Generator) -> Search:
        return PyramidSearch(context, rng)


class PyramidSearch(Search):
    """One run of `Pyramid`. Another search can drive it through `add`, `suggest`, `iterate` and `converged`."""

    def __init__(self, context: Context, rng: np.random.Generator) -> None:
        super().__init__(context, rng)
        self._levels: list[Level] = []
        self._stored: set[bytes] = set()
        self._suggested: dict[Group, None] = {}
        self._extra = Masks.of([])
        self._optima = Level(len(context.sizes))
        self._record, self._quiet = FAILED, 0
        if (given := context.structure) is not None:
            self.suggest([*given.groups, *(group for level in given.levels for group in level)])

    def run(self) -> Step[str]:
        archive = self.context.archive
        yield from self.iterate(self.context.x0 if archive.best is None else archive.row(archive.best))
        while not (self.context.until_converged and (message := self.converged())):
            yield from self.iterate()
        return message

    def add(self, genes: Genes, score: float) -> None:
        """Take in an optimum that was found elsewhere."""
        self._store(Solution(genes, score), 0)

    def suggest(self, groups: Iterable[Sequence[int]]) -> None:
        """Also mix these sets of variables. Wrong ones cost only their trials."""
        self._suggested.update(dict.fromkeys(tuple(sorted(group)) for group in groups))
        self._extra = Masks.of(list(self._suggested))

    def iterate(self, start: Genes | None = None) -> Step[None]:
        """Climb from `start` or a random point, and mix the result up the pyramid."""
        context, rng = self.context, self.rng
        genes = random_rows(context, rng, 1)[0] if start is None else start.copy()
        solution = Solution(genes, (yield genes[None]).item())
        yield from climb(solution, context.sizes, rng, context.width)
        if start is None and solution.score > FAILED:
            self._optima.add(solution.genes)
        self._store(solution, 0)
        for height, level in enumerate(self._levels):
            before = solution.score
            yield from level.mix(solution, self._extra, rng, context.width)
            if solution.score > before:
                self._store(solution, height + 1)
        self._quiet = 0 if context.archive.best_score > self._record else self._quiet + 1
        self._record = context.archive.best_score

    def converged(self) -> str | None:
        """Return the stop rule as a sentence, once it is met."""
        archive = self.context.archive
        found = 1 + (archive.best or 0)
        if self._quiet < _QUIET_CLIMBS or len(archive) - found < _QUIET_FACTOR * found:
            return None
        return (
            f"Converged: the best came at evaluation {found:,}, and {self._quiet:,} further climbs with mixing "
            f"({len(archive) - found:,} evaluations) found nothing better. That is evidence of an optimum, not proof."
        )

    def structure(self) -> Structure:
        return population_structure(self._optima.rows, self.context.blank)

    def _store(self, solution: Solution, height: int) -> None:
        key = self.context.archive.key(solution.genes)
        if solution.score > FAILED and key not in self._stored:
            self._stored.add(key)
            if height >= len(self._levels):
                self._levels.append(Level(len(solution.genes)))
            self._levels[min(height, len(self._levels) - 1)].add(solution.genes)
