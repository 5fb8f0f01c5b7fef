"""The candidate that a run would return now."""

import math
from collections.abc import Callable

import numpy as np

from dsmga.arrays import Floats, Genes, Ints
from dsmga.methods.base import Context
from dsmga.methods.means import MeanScores
from dsmga.methods.repeats import finite_samples
from dsmga.optimizer.results import Answer


class Incumbent:
    """Without noise, the best so far; of ties, the first with the fewest changes from the baseline.

    Under noise one score proves nothing, so a race or a test must `replace` the incumbent. Only the scores made after
    that count towards its own, since earlier ones may have been luck. Until a race is decided, it is the candidate
    whose mean is the best after allowing for luck.
    """

    def __init__(self, context: Context, merges_jitter: bool) -> None:
        self._archive, self._baseline, self._merges_jitter = context.archive, context.x0, merges_jitter
        self.means = MeanScores(context.archive)
        self.favourites: Callable[[], list[Genes]] = list
        """The best candidates by the search's own models."""
        self._first_noise = 0.0
        self._chosen: Genes | None = None
        self._samples_before = 1
        self._index: int | None = None
        self._changes = self._seen = 0

    @property
    def is_noisy(self) -> bool:
        return self._first_noise > 0

    @property
    def noise(self) -> float:
        """The standard deviation of repeated scores."""
        return self.means.noise(self._first_noise) if self.is_noisy else 0.0

    @property
    def genes(self) -> Genes:
        if self._chosen is not None:
            return self._chosen
        if not self.is_noisy:
            return self._archive.row(self._best_index())
        indices, cautious, _ = self.standings()
        return self._archive.row(indices.item(cautious.argmax()))

    def standings(self) -> tuple[Ints, Floats, Floats]:
        """Return an evaluation of each candidate, its mean less what luck could have added, and its mean."""
        indices, counts, means = self.means.read()
        return indices, means - math.sqrt(2 * math.log(len(means))) * self.noise / np.sqrt(counts), means

    def expect_noise(self, noise: float) -> None:
        self._first_noise = noise

    def reopen(self) -> None:
        """Let every candidate compete again."""
        self._chosen, self._samples_before = None, 1

    def replace(self, genes: Genes, samples_before: int | None = None) -> None:
        """Take a candidate that was shown to be as good. Without noise its score has done that already."""
        if self.is_noisy:
            known = len(finite_samples(self._archive, genes))
            self._chosen, self._samples_before = genes, known if samples_before is None else samples_before

    def answer(self) -> Answer | None:
        archive = self._archive
        if archive.best is None:
            return None
        if not self.is_noisy or archive.best_score == math.inf:
            index = self._best_index()
            return Answer(archive.row(index), archive.scores.item(index))
        samples = finite_samples(archive, genes := self.genes)
        # A run cut just after a race falls back on the repeats, which at least leave out the lucky first draw.
        fresh = samples[self._samples_before if len(samples) > self._samples_before else min(1, len(samples) - 1) :]
        own = float(np.sum((fresh - fresh.mean()) ** 2))
        variance = (own + 4 * self.noise**2) / (len(fresh) + 3)  # Few scores borrow the pooled noise.
        return Answer(genes, float(fresh.mean()), math.sqrt(variance / len(fresh)))

    def _best_index(self) -> int:
        archive, slack = self._archive, self._archive.jitter * self._merges_jitter
        assert archive.best is not None, "A run explains only once something has a score."
        if self._baseline is None and not slack:
            return archive.best
        scores, floor = archive.scores, archive.best_score - slack
        if self._index is not None and scores[self._index] < floor:
            self._index, self._seen = None, 0 if slack else archive.best
        for index in (np.flatnonzero(scores[self._seen :] >= floor) + self._seen).tolist():
            changes = 0 if self._baseline is None else int(np.count_nonzero(archive.row(index) != self._baseline))
            if self._index is None or changes < self._changes:
                self._index, self._changes = index, changes
        self._seen = len(scores)
        return archive.best if self._index is None else self._index
