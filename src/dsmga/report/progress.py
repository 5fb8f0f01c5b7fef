"""A run's history, thinned to what a picture can show."""

import numpy as np

from dsmga.arrays import Ints, Scores
from dsmga.messages import counted
from dsmga.records.result import ResultRecord
from dsmga.wording.gains import number

_MOST_POINTS = 2000


class Progress:
    """Evaluations count from 1. `limits` is the range of scores worth showing, or None if nothing scored.

    Attributes
    ----------
    samples, sample_scores
        Evenly spread evaluations that scored.
    steps, step_scores
        The best score so far: each improvement, and the last evaluation.
    failures
        Evenly spread evaluations that failed.
    omissions
        Sentences on what all this leaves out.
    """

    def __init__(self, result: ResultRecord, baseline: float | None = None) -> None:
        history, sign = result.history, 1 if result.direction == "maximize" else -1
        scored = np.flatnonzero(np.isfinite(history))
        self.samples = _thinned(scored) + 1
        self.sample_scores = history[self.samples - 1]
        self.failures = _thinned(np.flatnonzero(np.isnan(history))) + 1
        # Under noise the best draw is luck, and the reported score is a fresh mean.
        self.step_label = "luckiest so far" if result.fun_error else "best so far"
        gains = sign * history[scored]
        if result.trials.scoring.limits:  # A score beyond the limits is no record.
            within = [at for one in result.trials.standings.by_key.values() if one.abides for at in one.indices]
            scored = np.intersect1d(scored, within).astype(np.int64)
            self.step_label += " within the limits"
        best = np.maximum.accumulate(sign * history[scored])
        improved = _thinned(np.flatnonzero(np.diff(best, prepend=-np.inf) > 0))
        self.steps = np.append(scored[improved] + 1, [len(history)] * bool(len(scored)))
        self.step_scores = sign * np.append(best[improved], best[-1:])
        self.limits: tuple[float, float] | None = None
        if len(scored):
            top, usual, worst = gains.max(), np.quantile(gains, 0.1, method="lower"), gains.min()
            # A few huge penalties would flatten everything else into one line.
            bottom = usual if top - worst > 10 * (top - usual) > 0 else worst
            if baseline is not None and np.isfinite(baseline):
                top, bottom = max(top, sign * baseline), min(bottom, sign * baseline)
            margin = 0.05 * (top - bottom) or 0.05 * abs(top) or 1.0
            low, high = sorted((sign * (bottom - margin), sign * (top + margin)))
            self.limits = float(low), float(high)
        self.omissions = self._omissions(history, sign)

    def _omissions(self, history: Scores, sign: int) -> str:
        scores, sentences = history[np.isfinite(history)], []
        for drawn, every, noun in (
            (self.samples, len(scores), "scores"),
            (self.failures, np.isnan(history).sum(), "failures"),
        ):
            sentences += [f"{len(drawn):,} of the {every:,} {noun} are drawn, evenly spread."] * bool(
                len(drawn) < every
            )
        if self.limits and (beyond := np.count_nonzero((scores < self.limits[0]) | (scores > self.limits[1]))):
            worst = scores.min() if sign > 0 else scores.max()
            sentences.append(f"Off the scale: {counted(int(beyond), 'score')}, as far as {number(worst)}.")
        return " ".join(sentences)


def _thinned(indices: Ints) -> Ints:
    return indices[np.linspace(0, len(indices) - 1, min(len(indices), _MOST_POINTS)).astype(np.int64)]
