"""A solution, and the rule by which it takes changes."""

from dataclasses import dataclass

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Scores
from dsmga.methods.base import Step


@dataclass(slots=True)
class Solution:
    """A candidate with its score. `genes` is replaced, never written to, so it can be shared."""

    genes: Genes
    score: float


def take_best(solution: Solution, rows: Genes, scores: Scores) -> Step[None]:
    """Move to the best of some variants if it is no worse, and then add the changes of other improving ones."""
    base, old = solution.genes, solution.score
    order = np.argsort(-scores, kind="stable")
    if scores[order[0]] < old or scores[order[0]] == FAILED:
        return
    solution.genes, solution.score = rows[order[0]], scores.item(order[0])
    others = [rows[index] for index in order[1:] if scores[index] > old]
    if others:
        merged = [solution.genes]
        for row in others:
            merged.append(np.where(row != base, row, merged[-1]))
        rows = np.array(merged[1:])
        scores = yield rows
        if scores.max() >= solution.score:
            solution.genes, solution.score = rows[scores.argmax()], scores.max().item()
