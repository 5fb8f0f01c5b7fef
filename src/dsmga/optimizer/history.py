"""The scores, metrics and failures of a run as the user sees them."""

import numpy as np

from dsmga.archive import FAILED, Archive, Metrics, Outcome
from dsmga.arrays import Scores
from dsmga.records.scoring import Scoring
from dsmga.records.trials import Trials


class History:
    """Follows the archive, so that a callback can read the history after every batch at no growing cost."""

    def __init__(self, archive: Archive, scoring: Scoring) -> None:
        self._archive, self._scoring = archive, scoring
        self._history, self._filled = np.empty(0), 0
        self.failures: dict[int, str] = {}
        self.metrics: dict[int, Metrics] = {}
        self._names: Metrics = {}
        """Its keys are the metrics, in the order in which they first came."""

    def keep_metrics(self, metrics: Metrics) -> None:
        """Take the metrics of the evaluation that the archive gets next."""
        self.metrics[len(self._archive)] = metrics
        self._names |= metrics

    def scores(self) -> Scores:
        """Return a read-only view of every score, with the user's sign and NaN for a failure."""
        scores, scoring = self._archive.scores, self._scoring
        if len(scores) > len(self._history):
            self._history = np.concatenate([self._history[: self._filled], np.empty(len(scores))])
        new = scores[self._filled :]
        self._history[self._filled : len(scores)] = np.where(new == FAILED, np.nan, scoring.signs[0] * new + 0.0)
        # To the archive, a candidate that breaks a limit has failed. The user sees its score.
        for index in (np.flatnonzero(new == FAILED) + self._filled).tolist() if scoring.limits else ():
            if index not in self.failures:
                self._history[index] = self.metrics[index][scoring.names[0]]
        self._filled = len(scores)
        view = self._history[: len(scores)]
        view.flags.writeable = False
        return view

    def outcomes(self) -> list[Outcome]:
        """Return what would have to be recorded for the same history."""
        scores = enumerate(self.scores().tolist())
        return [Outcome(score, self.failures.get(at), self.metrics.get(at)) for at, score in scores]

    def trials(self, *, final: bool) -> Trials:
        """Until they are `final`, the trials share what they hold with the run, which only ever adds to it."""
        scores, failures, metrics = self.scores(), self.failures, self.metrics
        if final:
            scores, failures, metrics = scores.copy(), dict(failures), dict(metrics)
        return Trials(self._scoring, self._archive, scores, failures, metrics, tuple(self._names))
