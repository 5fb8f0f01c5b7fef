"""The pyramid's top level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Group
from dsmga.methods.base import Context, Method, Search, Step
from dsmga.methods.pyramid.climbing import Climber
from dsmga.methods.pyramid.findings import population_structure
from dsmga.methods.pyramid.lanes import Lanes
from dsmga.methods.pyramid.mixing import Level
from dsmga.methods.pyramid.moves import Solution
from dsmga.methods.pyramid.polishing import Polisher
from dsmga.methods.pyramid.tree import Masks
from dsmga.methods.sampling import random_rows
from dsmga.structure import Structure

_QUIET_ROUNDS = 50
_QUIET_FACTOR = 3
_MOST_TOPS = 2_000


@dataclass(frozen=True)
class Pyramid(Method):
    """Optimal mixing in a pyramid of populations, after P3 and CGOMEA. It has no settings, and only compares scores.

    Examples
    --------
    >>> import dsmga
    >>> from dsmga.problems import trap
    >>> dsmga.maximize(trap(20, seed=0), 20, method=Pyramid(), target=4, rng=0).fun
    4.0
    """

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
        self._tops: list[Genes] = []
        """The ends of climbs from random starts: the only samples that are independent of each other."""
        self._elite = Solution(np.zeros(len(context.sizes), np.uint8), FAILED)
        self._climber = Climber(context, rng)
        self._polisher = Polisher(context, rng, self._climber)
        self._lanes = Lanes(context, lambda: self._ascend(None, 1))
        self._record, self._quiet = FAILED, 0
        if (given := context.structure) is not None:
            self.suggest([*given.groups, *(group for level in given.levels for group in level)])

    def run(self) -> Step[str]:
        archive = self.context.archive
        yield from self.iterate(self.context.x0 if archive.best is None else archive.row(archive.best))
        if self.context.structure is not None and self._elite.score > FAILED:
            yield from self._polisher.exhaust(self._elite, self.context.structure.groups)
        while not (self.context.until_converged and (message := self.converged())):
            yield from self.iterate()
        return message

    def add(self, genes: Genes, score: float) -> None:
        """Take in an optimum that was found elsewhere."""
        self._store(Solution(genes, score), 0)
        self._elite.offer(genes.copy(), score)

    def suggest(self, groups: Iterable[Sequence[int]]) -> None:
        """Also mix these sets of variables. Wrong ones cost only their trials."""
        self._suggested.update(dict.fromkeys(tuple(sorted(group)) for group in groups if len(group) > 1))
        self._extra = Masks.of(list(self._suggested))

    def iterate(self, start: Genes | None = None) -> Step[None]:
        """Climb from `start` or a random point, mix the result up the pyramid, and polish the best if that is due."""
        step = self._round(start)
        yield from step if self.context.width == 1 else self._lanes.fill(step)
        best = self.context.archive.best_score
        self._record, self._quiet = best, 0 if best > self._record else self._quiet + 1

    def converged(self) -> str | None:
        """Return the stop rule as a sentence, once it is met."""
        archive = self.context.archive
        found = 1 + (archive.best or 0)
        if self._quiet < _QUIET_ROUNDS or len(archive) - found < _QUIET_FACTOR * found:
            return None
        return (
            f"Converged: the best came at evaluation {found:,}, and {self._quiet:,} further climbs with mixing "
            f"({len(archive) - found:,} evaluations) found nothing better. That is evidence of an optimum, not proof."
        )

    def structure(self) -> Structure:
        if not self._tops:
            return self.context.blank
        archive = self.context.archive
        return population_structure(np.array(self._tops), archive.row(archive.best or 0), self.context.blank)

    def _round(self, start: Genes | None) -> Step[None]:
        archive = self.context.archive
        spent, record = len(archive), self._elite.score
        yield from self._ascend(start, self.context.width)
        yield from self._polisher.take_turn(self._elite, len(archive) - spent, overtaken=self._elite.score > record)

    def _ascend(self, start: Genes | None, width: int) -> Step[None]:
        genes = random_rows(self.context, self.rng, 1)[0] if start is None else start.copy()
        solution, elite = Solution(genes, (yield genes[None]).item()), self._elite
        yield from self._climber.climb(solution, width)
        if start is None and solution.score > FAILED and len(self._tops) < _MOST_TOPS:
            self._tops.append(solution.genes.copy())
        self._store(solution, 0)
        for height, level in enumerate(self._levels):
            before = solution.score
            yield from level.mix(solution, level.rows, self._extra, width)
            if solution.score > before:
                self._store(solution, height + 1)
            if height and FAILED < solution.score < elite.score:  # DSMGA-II's back mixing, into the best alone.
                yield from level.mix(elite, solution.genes[None], self._extra, width)
        elite.offer(solution.genes, solution.score)

    def _store(self, solution: Solution, height: int) -> None:
        key = self.context.archive.key(solution.genes)
        if solution.score > FAILED and key not in self._stored:
            self._stored.add(key)
            if height == len(self._levels):
                self._levels.append(Level(len(solution.genes), self.rng))
            self._levels[height].add(solution.genes)
