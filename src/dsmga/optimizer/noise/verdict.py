"""What a run would return now, under noise."""

import math
import statistics
from dataclasses import dataclass
from itertools import chain

import numpy as np

from dsmga.arrays import Floats, Genes, Ints
from dsmga.methods.base import Context
from dsmga.methods.repeats import finite_samples
from dsmga.optimizer.noise.blocks import Blocks
from dsmga.optimizer.noise.estimates import Estimate, estimate, overall_scatter, typical_scatter
from dsmga.optimizer.noise.means import MeanScores
from dsmga.optimizer.results import Answer
from dsmga.structure import Gain

GAIN_RISK = (1 - Gain.CONFIDENCE) / 2
LEAST_TURNS = 3
_MOST_MEDIANS = 200
"""Candidates further down keep their means."""


def noise_of(context: Context) -> float:
    """Return the typical scatter of repeats. Where that is nothing, it still needs some size to count as noise."""
    archive = context.archive
    size = abs(archive.best_score) if math.isfinite(archive.best_score) else 0.0
    return typical_scatter(archive) or max(1e-9 * (size or 1.0), 1e-300)


def gain_of(lead: Estimate) -> Gain | None:
    if lead.samples < 2:
        return None
    margin = lead.margin(GAIN_RISK)
    return Gain(lead.mean, lead.mean - margin, lead.mean + margin, lead.samples)


def error_of(level: Estimate, context: Context) -> float:
    """Return the standard error of a score. Where only outliers differ, it allows for those."""
    return level.error or overall_scatter(context.archive) / math.sqrt(level.samples)


@dataclass(frozen=True)
class Trial:
    """A chosen candidate, and the scores made after the choice: its own, and in turns with it the baseline's."""

    genes: Genes
    blocks: Blocks
    met_target: bool = False


class Verdict:
    """The candidate of the latest trial; or the baseline, unless the trial shows a gain over that."""

    def __init__(self, context: Context) -> None:
        self._context, self._archive, self._baseline = context, context.archive, context.x0
        self._means = MeanScores(context.archive)
        self._trials: list[Trial] = []

    @property
    def trial(self) -> Trial | None:
        """The latest trial, once it has enough scores to take over from the one before."""
        scored = [trial for trial in reversed(self._trials) if trial.blocks.count(trial.genes)]
        return max(scored, key=lambda trial: min(LEAST_TURNS, trial.blocks.count(trial.genes)), default=None)

    def begin(self, trial: Trial) -> None:
        self._trials = [*filter(None, [self.trial]), trial]

    def contenders(self, most: int) -> list[Genes]:
        """Return the latest choice, and then by turns the best after allowing for luck and the best without that."""
        indices, counts, levels = self._standings()
        cautious = levels - math.sqrt(2 * math.log(len(levels))) * noise_of(self._context) / np.sqrt(counts)
        orders = [np.argsort(-standing, kind="stable")[:most].tolist() for standing in (cautious, levels)]
        rivals = self._archive.rows(indices[list(chain(*zip(*orders, strict=True)))].tolist())
        return [*([] if self.trial is None else [self.trial.genes]), *rivals]

    def answer(self) -> Answer | None:
        archive, baseline, trial = self._archive, self._baseline, self.trial
        if archive.best is None:
            return None
        if archive.best_score == math.inf:
            return Answer(archive.best_row(), math.inf)
        genes, gain = self._best_guess() if trial is None else trial.genes, None
        if baseline is not None and len(finite_samples(archive, baseline)):
            lead = Estimate(0.0, 0) if trial is None else trial.blocks.lead(genes, baseline)
            stands, gain = lead.exceeds(0.0, GAIN_RISK), gain_of(lead)
            if not stands and lead.samples < LEAST_TURNS:
                stands, gain = self._stands_out(genes, baseline), None
            if np.array_equal(genes, baseline) or not (stands or (trial and trial.met_target)):
                genes, gain = baseline, Gain(0.0, 0.0, 0.0)
        if trial is None or not (level := trial.blocks.level(genes)).samples:
            samples = finite_samples(archive, genes)
            # The first score may be what got a candidate chosen.
            level = estimate(samples[len(samples) > 1 :], typical_scatter(archive))
        return Answer(genes, level.mean, error_of(level, self._context), gain)

    def _standings(self) -> tuple[Ints, Floats, Floats]:
        """Return an evaluation of each candidate, its number of scores, and their lower median."""
        archive, (indices, counts, levels) = self._archive, self._means.read()
        repeated = np.flatnonzero(counts > 1)
        for at in repeated[np.argsort(-levels[repeated], kind="stable")[:_MOST_MEDIANS]].tolist():
            levels[at] = statistics.median_low(finite_samples(archive, archive.row(indices.item(at))).tolist())
        return indices, counts, levels

    def _best_guess(self) -> Genes:
        """Before any trial, a single score counts only while nothing but the first point was repeated."""
        indices, counts, levels = self._standings()
        floors = levels - 2 * noise_of(self._context) / np.sqrt(counts)
        if np.count_nonzero(counts > 1) > 1:
            floors[counts == 1] = -math.inf
        best = floors.argmax()
        if self._baseline is None:
            return self._archive.row(indices.item(best))
        # A score that ties with a confirmed one is no luck, and may need fewer changes.
        ties = self._archive.rows(indices[[best, *np.flatnonzero(levels == levels[best])[-_MOST_MEDIANS:]]].tolist())
        return ties[np.count_nonzero(ties != self._baseline, axis=1).argmin()]

    def _stands_out(self, genes: Genes, baseline: Genes) -> bool:
        """Where too few evaluations were left for turns, a candidate must be far above every score of the baseline."""
        own, other = (finite_samples(self._archive, one).tolist() for one in (genes, baseline))
        return bool(statistics.median_low(own) > max(other) + 4 * noise_of(self._context))
