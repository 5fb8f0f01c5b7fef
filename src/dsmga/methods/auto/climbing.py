"""One greedy pass over the variables."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Ints
from dsmga.methods.base import Step


@dataclass
class Climb:
    """Where a pass ended, and what it saw on the way."""

    genes: Genes
    score: float
    effects: dict[int, float] = field(default_factory=dict)
    """For each variable, the largest change in score that one of its other choices made."""


def opposite(genes: Genes, sizes: Ints, rng: np.random.Generator) -> Genes:
    """Return a point with another choice for every variable that has one."""
    return ((genes + rng.integers(1, np.maximum(sizes, 2))) % sizes).astype(np.uint8)


def climb(genes: Genes, score: float, variables: Iterable[int], sizes: Ints, width: int) -> Step[Climb]:
    """Try every other choice of each variable, `width` at a time, and keep the gains."""
    state = Climb(genes.copy(), score)
    moves = [
        (variable, choice) for variable in variables for choice in range(sizes[variable]) if choice != genes[variable]
    ]
    start, merged = 0, None
    while start < len(moves) or merged is not None:
        # Several gains of one batch are kept together, and that point is scored along with the next batch.
        tried = moves[start : start + width - (merged is not None)]
        start += len(tried)
        origin = state.genes if merged is None else merged
        rows = origin[np.newaxis].repeat(len(tried) + (merged is not None), axis=0)
        for row, (variable, choice) in zip(rows, tried, strict=False):
            row[variable] = choice
        scores = (yield rows).tolist()
        if merged is not None:
            merged = None
            if scores[-1] == FAILED:
                start -= len(tried)
                continue
            state.genes, state.score = origin, scores.pop()
        gains = []
        for at, ((variable, _), result) in enumerate(zip(tried, scores, strict=True)):
            state.effects[variable] = max(state.effects.get(variable, 0.0), abs(result - state.score))
            if result > state.score:
                gains.append((result, at))
        if gains:
            state.score, state.genes = max(gains)[0], rows[max(gains)[1]]
        if len(gains) > 1:
            merged = origin.copy()
            for _, at in sorted(gains):
                merged[tried[at][0]] = tried[at][1]
    return state
