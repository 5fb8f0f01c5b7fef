"""Guess which variables matter, so that scarce flips go to those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats, Genes, Ints
from dsmga.methods.base import BATCH_CELLS
from dsmga.model.blas import one_thread
from dsmga.optimizer.noise.surprise import shifts

SURE_HINT = 5.0
"""Standard errors that luck hardly ever reaches, even for a choice that was picked for its scores."""
_SAMPLE, _FEWEST = 400, 12
_ROUNDS, _DEGREES = 8, 4
_SHIFT = 2.5
"""Deviations from which a cold start or another change of level is allowed for."""
_LEAST_NOISE, _FARTHEST = 1e-4, 100
"""A variance and a distance, in units of the scores' spread."""


def most_important_first(archive: Archive, centre: Genes, variables: Ints) -> Ints:
    """Sort variables by the loss in rank that leaving the centre went with, by ridge regression on the archive.

    The guess only orders the flips. No claim rests on it.
    """
    with one_thread():
        sample, differs = _design(archive, centre)
        differs -= differs.mean(axis=0)
        gains = np.linalg.solve(differs @ differs.T + np.eye(len(sample)), _ranks(archive.scores[sample])) @ differs
    return variables[np.argsort(gains[variables].round(6), kind="stable")]


class Hints(NamedTuple):
    """For each variable, what the centre's choice seems to add: to the score and the scatter in standard errors."""

    score: Floats
    scatter: Floats
    size: Floats
    """The same as `score`, in the score's units."""


@one_thread()
def hints(archive: Archive, centre: Genes, held: Sequence[int] = ()) -> Hints:
    """Regress noisy scores on the variables, and then the ranks of the residuals' sizes.

    Only scores with the centre's choices for the `held` variables count, if there are enough of those.
    """
    sample, differs = _design(archive, centre)
    if (alike := ~differs[:, list(held)].any(axis=1)).sum() >= _FEWEST:
        sample, differs = sample[alike], differs[alike]
    differs -= differs.mean(axis=0)
    drift = np.exp(-np.abs(sample[:, None] - sample) / (len(archive) / 4))
    losses, sizes, residuals = _regression(differs, drift, archive.scores[sample], _ROUNDS)
    return Hints(losses, _regression(differs, drift, _ranks(np.abs(residuals).round(6)), 1)[0], sizes)


def _regression(differs: Floats, drift: Floats, values: Floats, rounds: int) -> tuple[Floats, Floats, Floats]:
    """Return each variable's loss in standard errors and in the values' units, and the residuals.

    The variances of effects, drift and noise take `rounds` of MacKay's (1992) updates. The noise is Student's t.
    """
    values = values / 4 - np.median(values / 4)  # Quarters cannot overflow.
    if not (spread := np.quantile(np.abs(values), 0.75) or np.abs(values).max()):
        return np.zeros(differs.shape[1]), np.zeros(differs.shape[1]), values
    values, shared = np.clip(values, -_FARTHEST * spread, _FARTHEST * spread) / spread, differs @ differs.T
    effects = drifting = noise = 0.25
    variances = np.full(len(values), noise)
    for remaining in range(rounds, 0, -1):
        precision = np.linalg.inv(effects * shared + drifting * drift + np.diag(variances) + 1).astype(np.float64)
        if (shown := shifts(precision, precision @ values)).max() > _SHIFT:
            before = precision[: shown.argmax() + 1].sum(axis=0)
            precision -= np.outer(before, before) / (before[: shown.argmax() + 1].sum() + 1 / _FARTHEST)
        pulls, leverage = precision @ values, np.diag(precision)
        residuals = variances * pulls
        if remaining > 1:
            weights = noise / variances
            noise = max(_LEAST_NOISE, (weights * residuals**2).sum() / (variances * leverage).sum())
            variances = (_DEGREES * noise + (pulls / leverage) ** 2 * (variances * leverage)) / (_DEGREES + 1)
            effects = max(noise, effects * (pulls @ shared @ pulls) / max((precision * shared).sum(), 1e-9))
            drifting = max(noise / 10, drifting * (pulls @ drift @ pulls) / (precision * drift).sum())
    unexplained = np.maximum(1 - effects * (differs * (precision @ differs)).sum(axis=0), 1e-12)
    excess = max(1.0, values @ pulls / len(values))
    losses = -effects * pulls @ differs
    return np.round(losses / np.sqrt(effects * excess * unexplained), 4), 4 * losses.round(6) * spread, residuals


def _design(archive: Archive, centre: Genes) -> tuple[Ints, Floats]:
    """Return a sample of the evaluations, and where each differs from the centre."""
    scored = np.flatnonzero(np.isfinite(archive.scores))
    size = min(len(scored), _SAMPLE, max(2, BATCH_CELLS // len(centre)))
    sample = scored[np.linspace(0, len(scored) - 1, size).astype(np.int64)]
    return sample, (archive.rows(sample.tolist()) != centre).astype(float)


def _ranks(values: Floats) -> Floats:
    ranks = np.searchsorted(np.sort(values), values).astype(float)
    return ranks - ranks.mean()
