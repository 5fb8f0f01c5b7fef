"""One greedy pass over the variables."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Ints
from dsmga.methods.base import Step


@dataclass
class Climb:
    """Where a pass began and ended, and what it saw on the way."""

    start: Genes
    genes: Genes
    score: float
    gains: dict[int, dict[int, float]] = field(default_factory=dict)
    """For each variable in the order tried, what each choice gained over the one it started with."""

    def spread(self, variable: int) -> float:
        """The difference between a variable's best and worst choice."""
        gains = self.gains[variable].values()
        return max(gains) - min(gains)


def opposite(genes: Genes, sizes: Ints, rng: np.random.Generator) -> Genes:
    """Return a point with another choice for every variable that has one."""
    return ((genes + rng.integers(1, np.maximum(sizes, 2))) % sizes).astype(np.uint8)


def climb(genes: Genes, variables: Iterable[int], sizes: Ints, width: int) -> Step[Climb]:
    """Try every other choice of each variable, `width` at a time, and keep the gains."""
    state, start = Climb(genes.copy(), genes.copy(), (yield genes[np.newaxis]).item()), genes.tolist()
    moves = [(at, choice) for at in variables for choice in range(sizes.item(at)) if choice != start[at]]
    done, merged = 0, None
    while done < len(moves) or merged is not None:
        # Several gains of one batch are kept together, and that point is scored along with the next batch.
        tried = moves[done : done + width - (merged is not None)]
        origin = state.genes if merged is None else merged
        rows = origin[np.newaxis].repeat(len(tried) + (merged is not None), axis=0)
        for row, (variable, choice) in zip(rows, tried, strict=False):
            row[variable] = choice
        scores = (yield rows).tolist()
        if merged is not None:
            merged = None
            if scores[-1] == FAILED:
                continue
            state.genes, state.score = origin, scores.pop()
        done += len(tried)
        for (variable, choice), score in zip(tried, scores, strict=True):
            gains = state.gains.setdefault(variable, {start[variable]: 0.0})
            gains[choice] = gains[origin.item(variable)] + score - state.score
        better = sorted((score, at) for at, score in enumerate(scores) if score > state.score)
        if better:
            state.score, state.genes = better[-1][0], rows[better[-1][1]]
        if len(better) > 1:
            merged = origin.copy()
            for _, at in better:
                merged[tried[at][0]] = tried[at][1]
    return state
