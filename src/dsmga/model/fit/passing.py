"""Estimate many coefficients at once, by approximate message passing, swept term by term (Manoel et al. 2015)."""

import numpy as np

from dsmga.arrays import Floats, Ints
from dsmga.kernels import summing_kernel
from dsmga.model.fit.prior import Prior, posterior
from dsmga.model.fit.terms import Coded, Singles, Terms, fill_column

MEAN, VARIANCE, CHANCE, ESTIMATE = range(4)
"""The columns of a term's state: its posterior mean and variance, its chance of not being zero, and its estimate
before any shrinking."""
LEAST_CHANCE = 0.02
"""A less likely term is left out. The others fade in from here, since a jump would bias the residuals."""


@summing_kernel
def sweep(
    terms: Terms,
    kinds: Ints,
    state: Floats,
    prior: Prior,
    coded: Coded,
    scales: Singles,
    residuals: Singles,
    noise: float,
) -> None:
    """Update each term in turn, and the residuals with it. `noise` is the variance of one residual."""
    column = np.empty(len(residuals), np.float32)
    for index in range(len(terms)):
        fill_column(column, terms[index], coded, scales, 0)
        step, square = _regress(residuals, column)
        estimate = state[index, MEAN] + step
        chance, mean, variance = posterior(estimate, noise / square, kinds[index], prior)
        share = max(0.0, chance - LEAST_CHANCE) / (1 - LEAST_CHANCE)
        change = np.float32(share * mean - state[index, MEAN])
        state[index, MEAN], state[index, CHANCE], state[index, ESTIMATE] = share * mean, chance, estimate
        slope = chance * (1 - chance) / (1 - LEAST_CHANCE) if share else 0.0
        state[index, VARIANCE] = share * variance + slope * mean * mean
        if change:
            for row in range(len(column)):
                residuals[row] -= change * column[row]


@summing_kernel
def slopes(terms: Terms, coded: Coded, scales: Singles, residuals: Singles) -> Floats:
    """Regress the residuals on each term alone."""
    column, found = np.empty(len(residuals), np.float32), np.empty(len(terms))
    for index in range(len(terms)):
        fill_column(column, terms[index], coded, scales, 0)
        found[index] = _regress(residuals, column)[0]
    return found


@summing_kernel
def _regress(residuals: Singles, column: Singles) -> tuple[float, float]:
    pull, square = np.float32(0), np.float32(1e-6)
    for row in range(len(column)):
        pull, square = pull + column[row] * residuals[row], square + column[row] * column[row]
    return float(pull / square), float(square)
