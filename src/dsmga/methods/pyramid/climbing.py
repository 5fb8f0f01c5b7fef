"""First-improvement climbing that tests variables in groups where most changes have no effect."""

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.methods.base import Context, Step
from dsmga.methods.pyramid.moves import Solution, other_choices, shifted, take_best

_PATIENCE = 16
"""The fewest trials without a gain that end the crossing of a wide plateau."""
_MEMORY = 0.9
"""The weight that past trials keep each time that one has an effect."""


class Climber:
    """Climbs, and remembers from one climb to the next how rare it is for a change to have an effect."""

    def __init__(self, context: Context, rng: np.random.Generator) -> None:
        self._sizes, self._rng = context.sizes, rng
        self._ties, self._effects, self._trials = 0.0, 2.0, 0

    @property
    def group_size(self) -> int:
        """How many variables to change at once, so that about half of the trials have an effect."""
        return max(1, int(0.8 * self._ties / self._effects))

    def climb(self, solution: Solution, width: int) -> Step[None]:
        """Try every other choice of every variable once, and then cross the plateau that the ties span."""
        origin, order = solution.genes, self._rng.permutation(len(self._sizes))
        tied: list[int] = []
        for shift in range(1, self._sizes.max()):
            variables = order[self._sizes[order] > shift].tolist()
            tied += yield from self.sweep(solution, variables, shifted(origin, shift, self._sizes), width)
        yield from self.cross(solution, list(dict.fromkeys(tied)), width)

    def cross(self, solution: Solution, tied: list[int], width: int) -> Step[None]:
        """Change tied variables again and again, and drop those that prove harmful, for as long as that pays."""
        gained_at = self._trials
        while tied:
            before, target = solution.score, other_choices(solution.genes, self._sizes, self._rng)
            tied = yield from self.sweep(solution, self._rng.permutation(tied).tolist(), target, width)
            if solution.score > before:
                gained_at = self._trials
            elif self._trials - gained_at >= max(len(tied) / 2, _PATIENCE * (self.group_size > 1)):
                return

    def sweep(self, solution: Solution, variables: list[int], target: Genes, width: int) -> Step[list[int]]:
        """Move each variable to `target` unless that is worse; return those whose next move may yet gain.

        A group that is worse is halved. If its first half ties, the second half's trial is a cache hit.
        """
        tied: list[int] = []
        halves: list[list[int]] = []
        done, values = 0, target.tolist()
        while halves or done < len(variables):
            groups = [halves.pop() for _ in range(min(width, len(halves)))] if halves else []
            size = self.group_size
            while len(groups) < width and done < len(variables):
                groups.append(variables[done : done + size])
                done += size
            genes, score = solution.genes, solution.score
            rows = genes[None].repeat(len(groups), axis=0)
            for row, group in enumerate(groups):
                for variable in group:
                    rows[row, variable] = values[variable]
            scores = yield rows
            self._trials += len(groups)
            for group, new in zip(groups, scores.tolist(), strict=True):
                if new == score > FAILED:
                    tied += group
                    self._ties += len(group)
                elif new < score and len(group) > 1:
                    halves += group[len(group) // 2 :], group[: len(group) // 2]
                else:
                    tied += group if len(group) > 1 else ()  # Which of them gained is not known.
                    self._ties, self._effects = _MEMORY * self._ties, _MEMORY * self._effects + 1
            if len(groups) == 1:
                solution.offer(rows[0], scores.item())
            else:
                yield from take_best(solution, Solution(genes, score), rows, scores)
        return tied
