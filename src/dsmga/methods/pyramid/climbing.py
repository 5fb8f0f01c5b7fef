"""First-improvement climbing."""

import numpy as np

from dsmga.arrays import Ints
from dsmga.methods.base import Step
from dsmga.methods.pyramid.moves import Solution, take_best


def climb(solution: Solution, sizes: Ints, rng: np.random.Generator, width: int) -> Step[None]:
    """Try every other choice of every variable, in random order, until a whole pass brings nothing."""
    variables = np.repeat(np.arange(len(sizes)), sizes - 1)
    shifts = np.arange(len(variables)) - np.searchsorted(variables, variables) + 1
    before = None
    while solution.score != before:
        before, order = solution.score, rng.permutation(len(variables))
        for start in range(0, len(order), width):
            moves = order[start : start + width]
            where, rows = variables[moves], np.tile(solution.genes, (len(moves), 1))
            rows[np.arange(len(moves)), where] = (solution.genes[where] + shifts[moves]) % sizes[where]
            scores = yield rows
            if scores.max() > solution.score:
                yield from take_best(solution, rows, scores)
