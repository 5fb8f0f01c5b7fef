"""What the choice of a subset needs of its scores."""

import math
from collections.abc import Sequence
from typing import Protocol

from dsmga.arrays import Floats

Subset = frozenset[int]


class Scores(Protocol):
    """Scores by fold, with NaN for a failure. Whatever was scored before costs nothing."""

    count: int
    """The evaluations so far."""
    table: dict[Subset, Floats]
    """The subsets that were scored in all folds."""

    def of(self, subset: Subset) -> Floats:
        """Score one subset in all folds."""

    def by_fold(self, subsets: Sequence[Subset]) -> Floats:
        """Score each fold on a subset of its own."""


def standard_error(folds: Floats) -> float:
    return float(folds.std(ddof=1)) / math.sqrt(len(folds)) if len(folds) > 1 else 0.0
