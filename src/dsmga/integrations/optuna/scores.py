"""What the search is told of a finished trial."""

import math
import statistics
from collections.abc import Sequence
from typing import Any

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState


class Scores:
    """Turns each objective so that higher is better. None is a failure."""

    def __init__(self, directions: Sequence[StudyDirection]) -> None:
        self._signs = [1 if direction == StudyDirection.MAXIMIZE else -1 for direction in directions]
        self._complete: dict[int, float] = {}

    def of(self, trial: FrozenTrial) -> Any:
        violates = any(excess > 0 for excess in getattr(trial, "constraints", {}).values())  # New in Optuna 5.
        if trial.state == TrialState.FAIL or not trial.values or violates or not all(map(math.isfinite, trial.values)):
            return None
        gains = [sign * value for sign, value in zip(self._signs, trial.values, strict=True)]
        if trial.state == TrialState.PRUNED:
            # Its last report may be in other units than a final score, and must not pass for a good one.
            return min(gains[0], statistics.median_low(self._complete.values())) if self._complete else None
        self._complete[trial.number] = gains[0]
        return gains[0]
