"""What the search is told of a finished trial."""

import math
import statistics
from collections.abc import Sequence

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState


class Scores:
    """Turns each objective so that higher is better. None is a failure.

    In a study with constraints, the metric "excess" is how far a trial is from meeting them all.
    """

    def __init__(self, directions: Sequence[StudyDirection], *, is_limited: bool) -> None:
        self._signs = [1 if direction == StudyDirection.MAXIMIZE else -1 for direction in directions]
        self.names = [f"objective{index}" for index in range(len(directions))]
        self.limits = ["excess <= 0"] * is_limited
        self._complete: dict[int, float] = {}

    def of(self, trial: FrozenTrial) -> dict[str, float] | None:
        excess = excess_of(trial)
        if trial.state == TrialState.FAIL or not trial.values or not all(map(math.isfinite, [*trial.values, excess])):
            return None
        gains = [sign * value for sign, value in zip(self._signs, trial.values, strict=True)]
        if trial.state == TrialState.COMPLETE:
            self._complete[trial.number] = gains[0]
        elif self._complete:
            # A pruned trial's last report may be in other units than a final score, and must not pass for a good one.
            gains = [min(gains[0], statistics.median_low(self._complete.values()))]
        else:
            return None
        return dict(zip(self.names, gains, strict=True)) | {"excess": excess}


def excess_of(trial: FrozenTrial) -> float:
    constraints = getattr(trial, "constraints", {})  # Optuna 4 has none.
    return sum((max(0.0, value) for value in constraints.values()), 0.0)
