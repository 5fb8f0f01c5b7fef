"""What moves a measured value without being part of the score. The fit allows for it, and predictions leave it out."""

import numpy as np

from dsmga.arrays import Floats, Ints
from dsmga.model.process.covariance import Known
from dsmga.model.process.layout import Layout

_TYPICAL_RIPPLE = 0.01
_TYPICAL_NOISE = 0.04
_TYPICAL_COLD = 0.6
_TYPICAL_DRIFT = 0.02
_TYPICAL_BY_CHOICE = 0.3
"""Variances beside that of the interacting part of the score. The last is shared out among the variables."""
_WARMING = 2.0
"""The evaluations in which the variance of a cold start falls by a factor of e."""


class Ripple:
    """One variance for every value: the detail of a repeatable score that is too fine for the process to follow."""

    @staticmethod
    def typical_weights(layout: Layout) -> Floats:
        return np.array([_TYPICAL_RIPPLE])

    def __init__(self, known: Known, times: Ints) -> None:
        self._count = len(times)

    def covariance(self, weights: Floats) -> Floats:
        return np.diag(np.full(self._count, weights[0]))

    def gradient(self, weights: Floats, slope: Floats) -> Floats:
        """Turn a slope by each covariance into a slope by each weight's logarithm."""
        return weights * np.trace(slope)


class Noise:
    """Scatter in every value, more of it in the first few, a random walk in time, and more with some choices."""

    @staticmethod
    def typical_weights(layout: Layout) -> Floats:
        by_choice = np.full(len(layout.places), _TYPICAL_BY_CHOICE / len(layout.sizes))
        return np.append([_TYPICAL_NOISE, _TYPICAL_COLD, _TYPICAL_DRIFT], by_choice)

    def __init__(self, known: Known, times: Ints) -> None:
        self._cells = known.cells
        self._cold = np.exp(-times / _WARMING)
        shares = times / (times.max() + 1)
        self._drift = 1 - np.abs(shares - shares[:, None])

    def covariance(self, weights: Floats) -> Floats:
        matrix = weights[2] * self._drift
        diagonal = np.einsum("ii->i", matrix)
        diagonal += weights[0] + weights[1] * self._cold + weights[3:][self._cells].sum(axis=1)
        return matrix

    def gradient(self, weights: Floats, slope: Floats) -> Floats:
        """Turn a slope by each covariance into a slope by each weight's logarithm."""
        diagonal = np.diagonal(slope)
        by_choice = np.bincount(self._cells.ravel(), np.repeat(diagonal, self._cells.shape[1]), len(weights) - 3)
        return weights * np.append([diagonal.sum(), diagonal @ self._cold, np.vdot(slope, self._drift)], by_choice)
