"""The limits of a run, and the sentences that report them."""

import math
import time
from typing import Any

from dsmga.messages import counted
from dsmga.optimizer.checks import checked_count, checked_number
from dsmga.result import Stop

REJECTIONS_IN_A_ROW = 100_000

Ending = tuple[Stop, str]


class Limits:
    """The budget, the deadline and the target. The target is kept with higher scores better."""

    def __init__(self, max_evaluations: Any, max_seconds: Any, target: Any, sign: float) -> None:
        self.evaluations = None if max_evaluations is None else checked_count("max_evaluations", max_evaluations)
        self.seconds = None if max_seconds is None else checked_number("max_seconds", max_seconds, positive=True)
        self.target = None if target is None else sign * checked_number("target", target)
        self.deadline = time.monotonic() + (self.seconds or math.inf)
        # Enough failures to rule out bad luck, yet a small part of the budget.
        self.failures = min(200, max(20, (self.evaluations or 1000) // 5))

    @property
    def none_given(self) -> bool:
        return self.evaluations is None and self.seconds is None and self.target is None

    def spent(self, evaluations: int) -> Ending | None:
        """Return the ending if the evaluations or the time have run out."""
        if self.evaluations is not None and evaluations >= self.evaluations:
            return "budget", f"Spent the budget of {counted(self.evaluations, 'evaluation')}."
        if self.seconds is not None and time.monotonic() >= self.deadline:
            return "time", f"Reached the time limit of {self.seconds:g} s."
        return None
