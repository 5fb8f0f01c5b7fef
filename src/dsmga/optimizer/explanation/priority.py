"""Guess which variables matter, so that scarce flips go to those."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats, Genes, Ints
from dsmga.methods.base import BATCH_CELLS
from dsmga.methods.blas import one_thread

_SAMPLE, _FEWEST = 400, 12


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
    """For each variable, what the centre's choice seems to add, in standard errors."""

    score: Floats
    scatter: Floats


@one_thread()
def hints(archive: Archive, centre: Genes, held: Sequence[int] = ()) -> Hints:
    """Make the same regression for noisy scores, allowing for a drift, and another on the sizes of its residuals.

    Only scores with the centre's choices for the `held` variables count, if there are enough of those.
    """
    sample, differs = _design(archive, centre)
    if (alike := ~differs[:, list(held)].any(axis=1)).sum() >= _FEWEST:
        sample, differs = sample[alike], differs[alike]
    differs -= differs.mean(axis=0)
    drift = np.exp(-np.abs(sample[:, None] - sample) / (len(archive) / 4))
    precision = np.linalg.inv(differs @ differs.T + drift + np.eye(len(sample)))
    unexplained = 1 - (differs * (precision @ differs)).sum(axis=0)

    def losses(ranks: Floats) -> Floats:
        variance = max(1.0, ranks @ precision @ ranks / len(ranks))
        return np.round(-(precision @ ranks) @ differs / np.sqrt(variance * unexplained), 6)

    ranks = _ranks(archive.scores[sample])
    return Hints(losses(ranks), losses(_ranks(np.abs(precision @ ranks).round(6))))


def _design(archive: Archive, centre: Genes) -> tuple[Ints, Floats]:
    """Return a sample of the evaluations, and where each differs from the centre."""
    scored = np.flatnonzero(np.isfinite(archive.scores))
    size = min(len(scored), _SAMPLE, max(2, BATCH_CELLS // len(centre)))
    sample = scored[np.linspace(0, len(scored) - 1, size).astype(np.int64)]
    return sample, (archive.rows(sample.tolist()) != centre).astype(float)


def _ranks(values: Floats) -> Floats:
    ranks = np.searchsorted(np.sort(values), values).astype(float)
    return ranks - ranks.mean()
