"""A solution, its neighbours, and the rule by which it takes changes."""

from dataclasses import dataclass

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Floats, Genes, Ints, Scores
from dsmga.methods.base import BATCH_CELLS, Context, Step


@dataclass(slots=True)
class Solution:
    """A candidate with its score. `genes` is replaced, never written to, so it can be shared."""

    genes: Genes
    score: float

    def offer(self, genes: Genes, score: float) -> None:
        """Move to a candidate unless it is worse: ties are how a plateau is crossed."""
        if score >= self.score and score > FAILED:
            self.genes, self.score = genes, score


def take_best(solution: Solution, base: Solution, rows: Genes, scores: Scores) -> Step[None]:
    """Offer the best of some variants of `base`, and then try it with the other improving changes added in turn."""
    order = np.argsort(-scores, kind="stable")
    solution.offer(rows[order[0]], scores.item(order[0]))
    merged = [rows[order[0]]]
    for index in order[1 : np.count_nonzero(scores > base.score)]:
        merged.append(np.where(rows[index] != base.genes, rows[index], merged[-1]))
    if len(merged) > 1:
        rows = np.array(merged[1:])
        scores = yield rows
        solution.offer(rows[scores.argmax()], scores.max().item())


def survey(solution: Solution, context: Context) -> Step[Floats]:
    """Score every single change. Cell [variable, choice] is `FAILED` for the current choice and for absent ones."""
    genes, sizes = solution.genes, context.sizes
    table = np.full((len(genes), sizes.max()), FAILED)
    choices = np.arange(sizes.max())
    variables, values = np.nonzero((choices < sizes[:, None]) & (choices != genes[:, None]))
    step = context.width * max(1, BATCH_CELLS // (context.width * len(genes)))
    for start in range(0, len(variables), step):
        chunk = slice(start, start + step)
        rows = np.tile(genes, (len(variables[chunk]), 1))
        rows[np.arange(len(rows)), variables[chunk]] = values[chunk]
        table[variables[chunk], values[chunk]] = yield rows
    return table


def shifted(genes: Genes, shifts: Ints | int, sizes: Ints) -> Genes:
    """Move each gene on by a number of choices, and round to the first after the last."""
    return ((genes.astype(np.int64) + shifts) % sizes).astype(np.uint8)


def other_choices(genes: Genes, sizes: Ints, rng: np.random.Generator) -> Genes:
    """Return a random other choice for each variable that has one."""
    return shifted(genes, 1 + (rng.random(len(genes)) * (sizes - 1)).astype(np.int64), sizes)
