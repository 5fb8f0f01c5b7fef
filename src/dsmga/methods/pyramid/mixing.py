"""One level of the pyramid, and conditional optimal mixing with its members."""

import numpy as np

from dsmga.arrays import Flags, Genes, Ints
from dsmga.kernels import RandomState, below, kernel, random_state
from dsmga.methods.base import Step
from dsmga.methods.pyramid.moves import Solution, take_best
from dsmga.methods.pyramid.tree import Masks, linkage_tree

_STALE_GROWTH = 1.04


class Level:
    """A population that only grows, with a linkage tree that is rebuilt as it does."""

    def __init__(self, length: int) -> None:
        self._rows, self.size = np.empty((4, length), np.uint8), 0
        self._masks, self._learned_at = Masks.of([]), 0

    @property
    def rows(self) -> Genes:
        return self._rows[: self.size]

    def add(self, genes: Genes) -> None:
        if self.size == len(self._rows):
            self._rows = np.concatenate([self._rows, np.empty_like(self._rows)])
        self._rows[self.size] = genes
        self.size += 1

    def mix(self, solution: Solution, extra: Masks, rng: np.random.Generator, width: int) -> Step[None]:
        """For each mask, smallest first, copy from a member that differs there; keep what is no worse."""
        if self.size > _STALE_GROWTH * self._learned_at:
            self._learned_at = self.size
            self._masks = yield from linkage_tree(self.rows, rng)
        members, spans, conditions = self._masks.joined(extra)
        lengths = spans[:, 1] - spans[:, 0]
        order = np.argsort(lengths + rng.random(len(lengths)))
        order = order[(lengths[order] > 1) & (lengths[order] < len(solution.genes))]
        plan = np.column_stack([spans, conditions])[order]
        donors, state, visited = self.rows, random_state(rng), np.zeros(len(solution.genes), np.bool_)
        done = 0
        while done < len(plan):
            rows = np.empty((width, len(visited)), np.uint8)
            done, count = _propose(solution.genes, donors, members, plan, done, visited, state, rows)
            if count == 1:
                score = (yield rows[:1]).item()
                if score >= solution.score:
                    solution.genes, solution.score = rows[0], score
            elif count:
                yield from take_best(solution, rows[:count], (yield rows[:count]))


@kernel
def _propose(
    genes: Genes, donors: Genes, members: Ints, plan: Ints, done: int, visited: Flags, state: RandomState, rows: Genes
) -> tuple[int, int]:
    """Fill `rows` from the plan's next masks; return the masks done and the rows filled.

    A donor must agree with `genes` on those of the mask's conditions that earlier masks have visited.
    """
    count = 0
    while done < len(plan) and count < len(rows):
        start, end = plan[done, 0], plan[done, 1]
        chosen, suitable, first = -1, 0, below(state, len(donors))
        for offset in range(len(donors)):
            donor, fits = (first + offset) % len(donors), True
            for at in range(2, plan.shape[1]):
                variable = plan[done, at]
                if variable >= 0 and visited[variable] and donors[donor, variable] != genes[variable]:
                    fits = False
                    break
            if fits:
                for at in range(start, end):
                    if donors[donor, members[at]] != genes[members[at]]:
                        suitable += 1
                        chosen = donor if below(state, suitable) == 0 else chosen
                        break
            if suitable == 8:
                break
        if chosen >= 0:
            for variable in range(len(genes)):
                rows[count, variable] = genes[variable]
            for at in range(start, end):
                rows[count, members[at]] = donors[chosen, members[at]]
            count += 1
        for at in range(start, end):
            visited[members[at]] = True
        done += 1
    return done, count
