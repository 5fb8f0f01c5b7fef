"""Turn scores into values that a Gaussian process can follow."""

import numpy as np
from scipy.special import ndtri

from dsmga.archive import FAILED
from dsmga.arrays import Floats, Scores

_LEAST_WEIGHT, _WEIGHT_PER_VARIABLE = 1.5, 0.09
"""Of the gaps, beside the ranks. Many variables add up to a score that is near normal, and ranks only distort it."""


def warped(scores: Scores, noise: float, variables: int) -> Floats | None:
    """Return standardised values in the order of the scores, or None if all are alike, which leaves nothing to learn.

    They are a blend of two warps. The normal score of the rank is not moved by extremes. The other,
    -log(best - score + median gap), keeps the size of small gains, and does not let disasters drown them.
    """
    ordered = np.sort(scores)
    if not len(scores) or ordered[0] == ordered[-1]:
        return None
    ranks = np.searchsorted(ordered, scores) + np.searchsorted(ordered, scores, "right")
    values = ndtri(ranks / (2 * len(scores)))
    gaps = ordered[-1] / 4 - scores / 4  # Quarters cannot overflow.
    if (positive := np.sort(gaps[(scores > FAILED) & (gaps > 0)])).size:
        logs = -np.log(np.minimum(gaps, positive[-1]) + positive[len(positive) // 2] + noise / 2)
        values += max(_LEAST_WEIGHT, _WEIGHT_PER_VARIABLE * variables) * (logs - logs.mean()) / (logs.std() or 1.0)
    return (values - values.mean()) / values.std()
