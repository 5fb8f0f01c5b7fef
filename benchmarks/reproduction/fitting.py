"""The least size that succeeds, and how such sizes grow."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


def smallest(succeeds: Callable[[int], bool], guess: int, most: int) -> int | None:
    """Bracket the least size that succeeds in steps of one half, then bisect to 11%. Return None past `most`."""
    low, high, size = None, None, min(guess, most)
    while low is None or high is None or high > max(1.11 * low, low + 1):
        low, high = (low, size) if size > 1 and succeeds(size) else (size, high)
        if low == most:
            return None
        size = (
            min(round(low * 1.5), most) if high is None else round(high / 1.5 if low is None else (low * high) ** 0.5)
        )
    return high


def power_law(sizes: ArrayLike, costs: ArrayLike) -> tuple[float, float]:
    """Fit cost = c * size^a on logarithms. Return a, and half the width of its 95% confidence interval."""
    count = np.size(sizes)
    if count < 2:
        return math.nan, math.nan
    line = stats.linregress(np.log(sizes), np.log(costs))
    return line.slope, line.stderr * stats.t.ppf(0.975, count - 2)


def exponent(sizes: ArrayLike, costs: ArrayLike) -> str:
    slope, margin = power_law(sizes, costs)
    return "no fit" if math.isnan(slope) else f"{slope:.2f}" if math.isnan(margin) else f"{slope:.2f} ± {margin:.2f}"
