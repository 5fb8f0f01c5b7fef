"""Whether the objective still gives the scores that a journal holds."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable

from dsmga.evaluation.batch import Outcome
from dsmga.evaluation.journal import Entry

_DEVIATIONS = 8
"""The best stored score is a lucky draw, up to some four deviations from its mean, and a fresh one strays too."""
_SECOND_OPINIONS = 4


def change_in_objective(
    entries: list[Entry], sign: float, noisy: bool | None, rescore: Callable[[bytes], Outcome]
) -> str | None:
    """Score the first and the best candidate again, and say how they differ from the journal, if they do.

    Where noise could explain a difference that the journal's repeats cannot, a few more scores decide.
    """
    samples: dict[bytes, list[float]] = defaultdict(list)
    for entry in entries:
        if math.isfinite(entry.outcome.score):
            samples[entry.packed].append(entry.outcome.score)
    if not samples:
        return None
    first, best = next(iter(samples)), max(samples, key=lambda packed: max(sign * score for score in samples[packed]))
    repeated = [scores for scores in samples.values() if len(scores) > 1]
    spread = _pooled_deviation(repeated)
    slack = _rounding([scores[0] for scores in samples.values()], max(abs(samples[first][0]), abs(samples[best][0])))
    exact = noisy is False or (not noisy and bool(repeated) and spread <= slack)

    checks = {packed: rescore(packed) for packed in dict.fromkeys([first, best])}
    if not any(math.isfinite(outcome.score) for outcome in checks.values()):
        return f"its best candidate now fails. {checks[best].cause or f'It returned {checks[best].score}.'}"
    for packed, (score, _) in checks.items():
        stored = statistics.fmean(samples[packed])
        if math.isnan(score) or abs(score - stored) <= slack + _DEVIATIONS * spread:
            continue
        if not exact:
            again = [score, *(rescore(packed).score for _ in range(_SECOND_OPINIONS))]
            fresh = [each for each in again if math.isfinite(each)] or [score]
            if abs(statistics.fmean(fresh) - stored) <= slack + _DEVIATIONS * max(spread, _pooled_deviation([fresh])):
                continue
        return (
            f"its {'best' if packed == best else 'first'} candidate scored {stored:.12g}, and now scores {score:.12g}."
        )
    return None


def _rounding(scores: list[float], size: float) -> float:
    """Allow for single precision, unless that would hide a change on top of a large constant."""
    span = max(scores) - min(scores)
    return max(1e-12 * size, min(1e-6 * size, 1e-3 * span or math.inf))


def _pooled_deviation(groups: list[list[float]]) -> float:
    freedom = sum(len(group) - 1 for group in groups)
    squares = sum(statistics.variance(group) * (len(group) - 1) for group in groups if len(group) > 1)
    return math.sqrt(squares / freedom) if freedom else 0.0
