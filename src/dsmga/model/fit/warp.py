"""The monotone rescaling under which the scores are a sparse sum, such as from a throughput back to a time."""

import numpy as np
from scipy.special import ndtri

from dsmga.arrays import Floats
from dsmga.model.fit.residuals import Residuals

_PRECISIONS = np.array([0.5, 0.1, 0.03]) ** -2
"""Of the prior on each coefficient of the cubic."""
_REACH = 3.0
"""Deviations beyond which the slope stays as it is."""
_LONGEST_STEP = 0.5
"""The most by which one step changes the log of the slope."""
_FEWEST_SCORES = 8


class Warp:
    """The log of its slope is a cubic in the rescaled score. That is exact for a logarithm, and close for any power."""

    def __init__(self) -> None:
        self._shape = np.zeros(len(_PRECISIONS))
        self._knots = self._values = np.array([0.0, 1.0])
        self._end_slopes = np.ones(2)
        self.slope = 1.0
        """At the median score."""
        self.bend = 1.0
        """The ratio of the slopes at the ends of the middle half of the scores, the larger to the smaller."""

    def __call__(self, scores: Floats) -> Floats:
        below, above = np.minimum(scores - self._knots[0], 0), np.maximum(scores - self._knots[-1], 0)
        return np.interp(scores, self._knots, self._values) + below * self._end_slopes[0] + above * self._end_slopes[1]

    def improve(self, scores: Floats, residuals: Residuals, *, predicts: bool) -> None:
        """Take a Gauss-Newton step.

        While the fit `predicts` little, the step makes the scores look normal, as any large sum does. Later it only
        removes what the residuals have in common with powers of the prediction (Tukey's test of additivity), so that
        skewed or growing noise bends nothing.
        """
        knots, which, counts = np.unique(scores, return_inverse=True, return_counts=True)
        values = self(knots)
        low, middle, high = np.quantile(old := values[which], [0.05, 0.5, 0.95])
        if len(knots) < _FEWEST_SCORES or low == high:
            return
        basis = _cubic((values - middle) / (high - low) * 3.3)
        basis -= basis[:, which].mean(axis=1, keepdims=True)  # The slope's geometric mean stays, and so the likelihood's Jacobian.
        between = (basis[:, 1:] + basis[:, :-1]) / 2

        def integral(slopes: Floats) -> Floats:
            """From the median, since a huge penalty at one end would drown the rest."""
            steps, at = np.diff(knots) * slopes, int(np.searchsorted(values, middle))
            return np.concatenate([-steps[:at][::-1].cumsum()[::-1], [0], steps[at:].cumsum()])

        def matched(new: Floats) -> float:
            """Return the scale that suits the coefficients, which were fitted to the old values."""
            one, other = residuals.centred(np.array([old, new[which]]), inside)
            return float((one * inside) @ one / ((one * inside) @ other)) if (one * inside).any() else 1.0

        if predicts:
            predicted, inside = old - residuals.whole, residuals.inside
        else:
            ranks = ((counts.cumsum() - counts / 2) / len(scores))[which]
            predicted, inside = middle + ndtri(ranks) * (high - low) / 3.3, (np.abs(ranks - 0.5) < 0.45).astype(float)
        slopes = np.exp(self._shape @ between)
        slopes *= matched(integral(slopes))
        changes = [integral(slopes * row)[which] for row in between]
        columns = residuals.centred(np.array([*changes, predicted, integral(slopes)[which] - predicted]), inside) * inside
        columns, errors = columns[:-1], columns[-1]
        places = np.clip((predicted - middle) / (high - low) * 3.3, -_REACH, _REACH)
        powers = residuals.centred(np.array([predicted, places**2, places**3, places**4]), inside) * inside
        columns = columns @ powers.T @ np.linalg.pinv(powers @ powers.T) @ powers
        normal = columns @ columns.T / residuals.variance + np.diag([*_PRECISIONS, 1.0])
        step = -np.linalg.solve(normal, columns @ errors / residuals.variance + np.append(_PRECISIONS * self._shape, 0))[:-1]
        self._shape += step * _LONGEST_STEP / max(_LONGEST_STEP, np.abs(step @ basis).max())

        new = integral(np.exp(self._shape @ between))
        scale = matched(new)
        self._knots, self._values, slopes = knots, new * scale + middle, np.exp(self._shape @ basis) * scale
        lower, self.slope, upper = np.interp(np.quantile(scores, [0.25, 0.5, 0.75]), knots, slopes).tolist()
        self._end_slopes, self.bend = slopes[[0, -1]], max(lower / upper, upper / lower)


def _cubic(places: Floats) -> Floats:
    x = np.clip(places, -_REACH, _REACH)
    return np.array([x, x**2, x**3 - 3 * x])
