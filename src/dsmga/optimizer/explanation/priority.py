"""Guess which variables matter, so that scarce flips go to those."""

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats, Genes, Ints
from dsmga.methods.base import BATCH_CELLS
from dsmga.methods.blas import one_thread

_SAMPLE = 400


def most_important_first(archive: Archive, centre: Genes, variables: Ints) -> Ints:
    """Sort variables by the loss in rank that leaving the centre went with, by ridge regression on the archive.

    The guess only orders the flips. No claim rests on it.
    """
    losses, _ = _regression(archive, centre, drifts=False)
    return variables[np.argsort(-losses[variables].round(6), kind="stable")]


def hints(archive: Archive, centre: Genes) -> Floats:
    """Return the same losses for noisy scores: in standard errors, and allowing for a drift."""
    losses, errors = _regression(archive, centre, drifts=True)
    return (losses / errors).round(6)


@one_thread()
def _regression(archive: Archive, centre: Genes, *, drifts: bool) -> tuple[Floats, Floats]:
    scored = np.flatnonzero(np.isfinite(archive.scores))
    size = min(len(scored), _SAMPLE, max(2, BATCH_CELLS // len(centre)))
    sample = scored[np.linspace(0, len(scored) - 1, size).astype(np.int64)]
    differs = (archive.rows(sample.tolist()) != centre).astype(float)
    differs -= differs.mean(axis=0)
    scores = archive.scores[sample]
    ranks = np.searchsorted(np.sort(scores), scores).astype(float)
    ranks -= ranks.mean()
    covariance = differs @ differs.T + np.eye(size)
    if drifts:
        covariance += np.exp(-np.abs(sample[:, None] - sample) / (len(archive) / 4))
    weighted = np.linalg.solve(covariance, np.column_stack([ranks, differs]) if drifts else ranks[:, None])
    scale = max(1.0, ranks @ weighted[:, 0] / size)
    unexplained = 1 - (differs * weighted[:, 1:]).sum(axis=0) if drifts else np.ones(len(centre))
    return -weighted[:, 0] @ differs, np.sqrt(scale * unexplained)
