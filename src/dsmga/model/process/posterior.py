"""What a Gaussian process predicts from known values."""

import numpy as np
from scipy.linalg.blas import dtrmm
from scipy.linalg.lapack import dpotrf, dtrtri

from dsmga.arrays import Floats, Genes
from dsmga.model.process.covariance import Covariance


class Posterior:
    """Predicts the undisturbed score. `matrix` is the covariance of the known values, disturbances included.

    Its rows beyond the values are candidates that are being scored. They are believed to score as predicted, so
    they lower the doubt around them and leave the means alone.
    """

    def __init__(self, covariance: Covariance, matrix: Floats, values: Floats) -> None:
        self.covariance = covariance
        factor, _ = dpotrf(matrix.T, lower=True)
        self._whitener = dtrtri(factor, lower=True, overwrite_c=True)[0]
        scored = self._whitener[: len(values)]
        whitened = scored[:, : len(values)] @ values
        self._scale = max(float(whitened @ whitened) / len(values), 1e-12)
        """The likeliest factor on all covariances."""
        self.coefficients: Floats = whitened @ scored
        """A candidate's mean is the sum of these, each times its covariance with that known one."""

    def means(self, candidates: Genes) -> Floats:
        return self.covariance.with_known(candidates)[0] @ self.coefficients

    def predict(self, candidates: Genes) -> tuple[Floats, Floats]:
        """Return the means and the standard deviations."""
        with_known, variances = self.covariance.with_known(candidates)
        means = with_known @ self.coefficients
        projected = dtrmm(1.0, self._whitener, with_known.T, lower=True, overwrite_b=True)
        unexplained = variances - np.einsum("ij,ij->j", projected, projected)
        return means, np.sqrt(self._scale * np.maximum(unexplained, 1e-12))

    def left_out(self) -> tuple[Floats, Floats]:
        """Predict each value from the others. Return the squared errors and their variances, in the matrix's units."""
        variances = 1 / np.einsum("ij,ij->j", self._whitener, self._whitener)
        return (self.coefficients * variances) ** 2 / self._scale, variances

    def slope(self) -> Floats:
        """Return the slope of the values' log-likelihood by each entry of the matrix."""
        slope = np.outer(self.coefficients, self.coefficients / self._scale)
        slope -= self._whitener.T @ self._whitener
        slope /= 2
        return slope
