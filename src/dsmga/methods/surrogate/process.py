"""A Gaussian process: its weights, fitted a step at a time, and its predictions."""

import math

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from dsmga.arrays import Floats, Genes
from dsmga.methods.surrogate.similarity import Features, Metric

_PRIOR_SPREAD = 2.0
"""The standard deviation of a weight's logarithm."""
_STEP = 0.3
_LEAST_NUGGET = 1e-6
"""It keeps the covariance positive definite in floating point."""


class Relevance:
    """The metric's weights, and the nugget: the noise's variance beside the signal's. All have log-normal priors."""

    def __init__(self, metric: Metric, noisy: bool) -> None:
        self._prior = np.append(np.log(metric.typical_weights), -2.0 if noisy else -5.0)
        self._logs = self._prior.copy()
        self._squares = np.zeros(len(self._logs))
        self._steps = 0

    @property
    def weights(self) -> Floats:
        return np.exp(self._logs[:-1])

    @property
    def nugget(self) -> float:
        return math.exp(self._logs[-1])

    def ascend(self, features: Features, values: Floats, counts: Floats) -> None:
        """Take one RMSProp step up the posterior density, with the signal's variance profiled out."""
        weights, nuggets = self.weights, self.nugget / counts
        similarity = features.similarity(weights)
        whitener = _whitener(similarity, nuggets)
        inverse = whitener.T @ whitener
        alpha = inverse @ values
        slope = 0.5 * (np.outer(alpha, alpha) * len(values) / max(float(alpha @ values), 1e-12) - inverse)
        gradient = np.append(-weights * features.pair_sums(slope * similarity), np.diagonal(slope) @ nuggets)
        gradient -= (self._logs - self._prior) / _PRIOR_SPREAD**2
        self._steps += 1
        self._squares = 0.9 * self._squares + 0.1 * gradient**2
        self._logs += _STEP * gradient / np.sqrt(self._squares / (1 - 0.9**self._steps) + 0.25)


class Posterior:
    """Predicts from known values, whose mean is 0. `similarities` has one column per candidate to predict."""

    def __init__(self, rows: Genes, similarity: Floats, values: Floats, nuggets: Floats) -> None:
        self.rows = rows
        self._whitener = _whitener(similarity, nuggets)
        whitened = self._whitener @ values
        self._variance = max(float(whitened @ whitened) / len(values), 1e-12)
        self._alpha = whitened @ self._whitener
        self._nugget = float(nuggets.max())

    def means(self, similarities: Floats) -> Floats:
        return self._alpha @ similarities

    def deviations(self, similarities: Floats) -> Floats:
        projected = self._whitener @ similarities
        return np.sqrt(self._variance * np.maximum(1 - np.einsum("ij,ij->j", projected, projected), 1e-12))

    def expect(self, genes: Genes, similarities: Floats) -> None:
        """Believe the prediction for a candidate that is being scored, so that the next one goes elsewhere."""
        projected = self._whitener @ similarities
        pivot = math.sqrt(max(1 + self._nugget - float(projected @ projected), 1e-9))
        self._whitener = np.pad(self._whitener, (0, 1))
        self._whitener[-1] = np.append(-projected @ self._whitener[:-1, :-1], 1.0) / pivot
        self._alpha = np.append(self._alpha, 0.0)
        self.rows = np.vstack([self.rows, genes])


def _whitener(similarity: Floats, nuggets: Floats) -> Floats:
    """Return the inverse of the covariance's Cholesky factor."""
    factor, _ = dpotrf(similarity + np.diag(nuggets + _LEAST_NUGGET), lower=True, overwrite_a=True)
    return dtrtri(factor, lower=True, overwrite_c=True)[0]
