"""What repeated measurements show, when a few may be far off and each candidate may scatter in its own way."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats

_FAR = 3.5
"""Standard deviations beyond which a measurement is an outlier."""
_NORMAL_MEDIAN, _NORMAL_NINE_TENTHS = 0.6745, 1.645
"""Half of all standard normal numbers are smaller in size than the first, and nine tenths than the second."""
_LATEST_REPEATS = 200
_LOG_SCALES = np.linspace(-3, 6, 181)
_BELOW, _ABOVE = 0.15, 0.3
"""A candidate's own scatter has a Cauchy prior of these widths, in logarithms, around the run's typical scatter."""
_LEAST_SHARE = 1 / 3
"""Coarse scores often agree by chance, so no scatter is believed to be below this share of the typical one."""


class Estimate(NamedTuple):
    """A mean of `samples` measurements. Its standard error is itself uncertain: one of `errors`, by `weights`."""

    mean: float
    samples: int
    errors: Floats = np.zeros(1)
    weights: Floats = np.ones(1)

    @property
    def error(self) -> float:
        return self.errors.item(np.searchsorted(np.cumsum(self.weights), 0.5))

    @property
    def strength(self) -> float:
        """The mean in standard errors."""
        return self.mean / self.error if self.error else math.copysign(math.inf, self.mean) if self.mean else 0.0

    def exceeds(self, value: float, risk: float) -> bool:
        """Whether the true mean is shown to be above `value`, at this risk of being wrong."""
        return self.samples > 1 and self.mean > value and self._chance_beyond(self.mean - value) < risk

    @property
    def risk(self) -> float:
        """The risk in claiming that the true mean is not zero."""
        return 2 * self._chance_beyond(abs(self.mean)) if self.samples > 1 and self.mean else 1.0

    def margin(self, risk: float) -> float:
        """Return the distance by which the mean is too high only at this risk."""
        low, high = 0.0, 10 * self.errors.item(-1)
        for _ in range(40):
            middle = low / 2 + high / 2
            low, high = (low, middle) if self._chance_beyond(middle) < risk else (middle, high)
        return high

    def _chance_beyond(self, distance: float) -> float:
        from scipy.special import ndtr  # Importing SciPy takes longer than most noise-free runs.

        return float(self.weights @ ndtr(-distance / self.errors)) if self.errors[0] else 0.0


def estimate(values: Floats, typical: float) -> Estimate:
    """Estimate the mean of values that usually scatter by about `typical`, leaving out rare outliers.

    With many values, or a scatter far above the typical, this is Student's t. Few values borrow from `typical`.

    >>> found = estimate(np.array([1.0, 1.2, 0.8, 31.0, 1.1, 0.9]), 0.15)
    >>> round(found.mean, 2), round(found.error, 2), found.exceeds(0.5, risk=0.005)
    (1.0, 0.07, True)
    """
    if not len(values):
        return Estimate(math.nan, 0)
    middle = _median(values)
    offsets = _without_outliers(values - middle, typical)
    count, shift = len(offsets), float(offsets.mean())
    own = math.hypot(*(offsets - shift).tolist()) / math.sqrt(max(1, count - 1))
    if not (unit := max(own, _LEAST_SHARE * typical)):
        return Estimate(middle + shift, count)
    logs = _LOG_SCALES
    density = -(count - 1) * (logs + (own / unit) ** 2 * np.exp(-2 * logs) / 2)
    if typical:
        ratios = logs + math.log(unit) - math.log(typical)
        density -= np.log1p((ratios / np.where(ratios < 0, _BELOW, _ABOVE)) ** 2)
        density[ratios < math.log(_LEAST_SHARE) - 1e-9] = -np.inf
    weights = np.exp(density - density.max())
    return Estimate(middle + shift, count, np.exp(logs) * (unit / math.sqrt(count)), weights / weights.sum())


def bearable_risk(risks: Iterable[float], overall: float) -> float:
    """Return the risk up to which claims may be made, so that any is false only at the `overall` risk: Holm's rule.

    >>> bearable_risk([0.001, 0.012, 0.5, 0.9], overall=0.04)
    0.02
    """
    ordered = sorted(risks)
    bounds = (overall / (len(ordered) - rank) for rank in range(len(ordered)))
    return next((bound for risk, bound in zip(ordered, bounds, strict=True) if risk > bound), overall)


def typical_scatter(archive: Archive) -> float:
    """Return the standard deviation of the latest repeats without outliers: 0 if all but a rare few agree exactly.

    It compares each score with the same candidate's previous one, so a cold start or a drift adds little.
    """
    if not len(steps := _steps(archive, _LATEST_REPEATS)):
        return 0.0
    if middle := float(np.sort(steps)[(len(steps) - 1) // 2]):
        return _deviation(steps[steps <= _FAR * middle / _NORMAL_MEDIAN])
    return 0.0 if np.count_nonzero(steps) <= 1 + _rare(len(steps)) else _deviation(steps)  # An outlier makes two.


def overall_scatter(archive: Archive) -> float:
    """Return the standard deviation of all repeats, outliers included."""
    return _deviation(_steps(archive, len(archive)))


def candidates_differ(archive: Archive) -> bool:
    """Whether successive scores differ by clearly more than repeats do. A drift adds no less to the repeats."""
    scores = archive.scores[np.isfinite(archive.scores)]
    if len(scores) < 2 or not archive.repeats:
        return False
    scatter = np.quantile(np.abs(np.diff(scores)), 0.9) / (_NORMAL_NINE_TENTHS * math.sqrt(2))
    return bool(scatter > typical_scatter(archive) * (1 + 3 / math.sqrt(min(len(archive.repeats), _LATEST_REPEATS))))


def _steps(archive: Archive, latest: int) -> Floats:
    pairs = archive.scores[np.array(archive.repeats[-latest:], np.int64).reshape(-1, 2)]
    return np.abs(pairs[:, 1] - pairs[:, 0])


def _deviation(steps: Floats) -> float:
    return math.hypot(*steps.tolist()) / math.sqrt(2 * max(1, len(steps)))


def _rare(count: int) -> int:
    return 1 + count // 8


def _median(values: Floats) -> float:
    ordered = np.sort(values)
    return ordered.item((len(values) - 1) // 2) / 2 + ordered.item(len(values) // 2) / 2


def _without_outliers(offsets: Floats, typical: float) -> Floats:
    """Outliers that come often, and on one side, are how this candidate scores. They stay."""
    if (count := len(offsets)) < 4:
        return offsets
    own = _median(np.abs(offsets)) / _NORMAL_MEDIAN
    # The median of a few values is often far too small a measure of their own scatter.
    far = np.abs(offsets) > _FAR * (max(own, typical) if own <= 1.5 * typical else own * count / (count - 3))
    return offsets[~far] if abs(np.sign(offsets[far]).sum()) <= _rare(count) else offsets
