"""The pyramid's top level."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Group
from dsmga.methods.ascent import Ascent, Solution
from dsmga.methods.base import Context, Method, Search
from dsmga.methods.climbing import Climber, all_moves
from dsmga.methods.pyramid.findings import population_structure
from dsmga.methods.pyramid.mixing import Level
from dsmga.methods.pyramid.polishing import Polisher
from dsmga.methods.pyramid.tree import Masks
from dsmga.methods.sampling import random_rows
from dsmga.methods.steps import Step
from dsmga.structure import Structure

_QUIET_ROUNDS = 50
"""Rounds without a gain that the stop rule asks for."""
_QUIET_FACTOR = 3
"""It also asks for this many evaluations since the best was found, for each one before."""
_MOST_TOPS = 2_000
"""The ends of climbs that are kept as evidence of the structure."""


@dataclass(frozen=True)
class Pyramid(Method):
    """Optimal mixing in a pyramid of populations, after P3. It has no settings, and only compares scores.

    Examples
    --------
    >>> import dsmga
    >>> from dsmga.problems import trap
    >>> dsmga.maximize(trap(20, seed=0), 20, method=Pyramid(), target=4, rng=0).fun
    4.0
    """

    name: ClassVar[str] = "pyramid"
    starts_unscored: ClassVar[bool] = True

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
        self.latest = self._elite.genes
        """Where the latest climb with mixing ended. Under noise, the elite may only have been lucky."""
        self._climber = Climber(context, rng, in_groups=True)
        self._polisher = Polisher(context, rng, self._climber)
        self._record, self._quiet = FAILED, 0
        if (given := context.structure) is not None:
            self.suggest([*given.groups, *(group for level in given.levels for group in level)])

    def run(self) -> Step[str]:
        archive = self.context.archive
        yield from self.iterate(self.context.start if archive.best is None else archive.best_row())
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
        spent = self.context.spent
        yield from self._ascend(start)
        yield from self._polisher.take_turn(self._elite, self.context.spent - spent)
        best = self.context.archive.best_score
        self._record, self._quiet = best, 0 if best > self._record else self._quiet + 1

    def spare(self) -> Step[None]:
        return self._ascend(None)

    def climb(self, genes: Genes) -> Step[Solution]:
        """Try every other choice of every variable once, and then cross the plateau that the ties span."""
        moves = all_moves(genes, self.context.sizes, self.rng.permutation(len(genes)).tolist())
        top = yield from self._climber.climb(genes, moves)
        yield from self._climber.cross(solution := Solution(top.genes, top.score), list(dict.fromkeys(top.tied)))
        return solution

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
        return population_structure(np.array(self._tops), archive.best_row(), self.context.blank)

    def _ascend(self, start: Genes | None) -> Step[None]:
        context, elite = self.context, self._elite
        solution = yield from self.climb(random_rows(context, self.rng, 1)[0] if start is None else start.copy())
        if start is None and solution.score > FAILED and len(self._tops) < _MOST_TOPS:
            self._tops.append(solution.genes.copy())
        self._store(solution, 0)
        for height, level in enumerate(self._levels):
            before = solution.score
            yield from level.mix(Ascent(context, solution, repairs=self.rng), level.rows, self._extra)
            if solution.score > before:
                self._store(solution, height + 1)
            if height and FAILED < solution.score < elite.score:  # DSMGA-II's back mixing, into the best alone.
                yield from level.mix(Ascent(context, elite, repairs=self.rng), solution.genes[None], self._extra)
        elite.offer(solution.genes, solution.score)
        self.latest = solution.genes

    def _store(self, solution: Solution, height: int) -> None:
        key = self.context.archive.key(solution.genes)
        if solution.score > FAILED and key not in self._stored:
            self._stored.add(key)
            if height == len(self._levels):
                self._levels.append(Level(len(solution.genes), self.rng))
            self._levels[height].add(solution.genes)
