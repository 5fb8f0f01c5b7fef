"""Under noise, decide which candidate is the best, and whether it meets the target."""

import math

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.repeats import finite_samples, remeasure
from dsmga.methods.steps import Step
from dsmga.optimizer.incumbent import Incumbent

_MOST_RIVALS = 32
_EVALUATIONS_PER_RIVAL = 5
CONFIRMATIONS = (1, 3, 8, 16)
"""The counts of fresh evaluations after which a claim to have met the target is judged."""


class Racing:
    """Scores the incumbent's rivals again, and replaces it by the one that holds up."""

    def __init__(self, context: Context, incumbent: Incumbent) -> None:
        self._context, self._archive, self._incumbent = context, context.archive, incumbent
        self._examined = 0

    def race(self, evaluations: int) -> Step[None]:
        """Keep the best of the incumbent and its rivals, by successive halving."""
        width = self._context.width
        field = self._shortlist(
            min(_MOST_RIVALS, max(2, evaluations // _EVALUATIONS_PER_RIVAL, min(width, evaluations) // 2))
        )
        self._incumbent.reopen()
        while len(field) > 1:
            # A stage takes a round of workers however small it is, so few rounds mean few and steep stages.
            stages = max(1, min(math.ceil(math.log2(len(field))), evaluations // width))
            if not (times := evaluations // (stages * len(field))):
                break
            yield from remeasure(field, times)
            evaluations -= times * len(field)
            ranking = np.argsort([-self._standing(genes) for genes in field], kind="stable")
            field = field[ranking[: 1 if stages == 1 else (len(field) + 1) // 2]]
        self._incumbent.replace(field[0] if len(field) == 1 else self._incumbent.genes)

    def has_claim(self, target: float) -> bool:
        """Whether a score that `confirm` has not yet examined meets the target."""
        if (self._archive.scores[self._examined :] >= target).any():
            return True
        self._examined = len(self._archive)
        return False

    def confirm(self, target: float) -> Step[bool]:
        """Keep the strongest new claim to the target, if the mean of fresh evaluations meets it too."""
        archive = self._archive
        genes = archive.row(self._examined + int(np.argmax(archive.scores[self._examined :])))
        before, done, met = finite_samples(archive, genes), 0, False
        if before.mean() + self._incumbent.noise / math.sqrt(len(before)) >= target:
            for count in CONFIRMATIONS:
                yield from remeasure(genes[None], count - done)
                fresh, done = finite_samples(archive, genes)[len(before) :], count
                margin = (
                    (fresh.mean() - target) * math.sqrt(len(fresh)) / self._incumbent.noise if len(fresh) else -math.inf
                )
                met = margin >= 0 if count == CONFIRMATIONS[-1] else margin >= 3 and count > 1
                if met or margin < -1:
                    break
        if met:
            self._incumbent.replace(genes, len(before))
        self._examined = len(archive)
        return met

    def _shortlist(self, size: int) -> Genes:
        """The favourites and the incumbent, then by turns the best by cautious estimate and by mean."""
        indices, *standings = self._incumbent.standings()
        cautious, bold = (np.argsort(-standing, kind="stable")[:size] for standing in standings)
        rivals = self._archive.rows(indices[np.column_stack([cautious, bold]).ravel()].tolist())
        rows = [*self._incumbent.favourites(), self._incumbent.genes, *rivals]
        return np.array(list({row.tobytes(): row for row in rows}.values())[:size])

    def _standing(self, genes: Genes) -> float:
        repeats = finite_samples(self._archive, genes)[1:]
        return float(repeats.mean()) if len(repeats) else -math.inf
