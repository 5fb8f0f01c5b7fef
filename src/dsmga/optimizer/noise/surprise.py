"""Find the scores that the others explain least. A rare slow or lucky run, or a change of level, would show there."""

from typing import NamedTuple

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Floats, Genes
from dsmga.methods.base import BATCH_CELLS
from dsmga.model.blas import one_thread

_LATEST = 320
_NUGGET = 0.001
_CLEARLY, _MOST = 1.5, 0.8
"""A change of level must be this many times odder than any score, or explain this share of all that is odd."""
_LEAST_SHIFT = 0.005
"""A share of the scores' range."""


class Surprises(NamedTuple):
    oddest_first: Genes
    shift: int
    """Where a lasting change of level would explain more than any odd score: the first evaluation after it, or 0."""


@one_thread()
def surprises(archive: Archive) -> Surprises:
    """Sort the latest candidates and the best by how far their first score is from a smooth fit to the others."""
    indices = archive.first_evaluations()
    indices = indices[np.isfinite(archive.scores[indices])]
    latest = indices[-min(_LATEST, max(2, BATCH_CELLS // len(archive.row(0)))) :]
    indices = np.union1d(latest, indices[np.argsort(-archive.scores[indices], kind="stable")[:1]])
    rows, scores = archive.rows(indices.tolist()), archive.scores[indices] / 4  # Quarters cannot overflow.
    if len(rows) < 2 or scores.min() == scores.max():
        return Surprises(rows[:0], 0)
    scores = (scores - scores.min()) / (scores.max() - scores.min())
    varied = rows[:, (rows != rows[0]).any(axis=0)]
    shared = np.zeros((len(rows), len(rows)))
    for choice in np.unique(varied):
        chosen = (varied == choice).astype(np.float32)
        shared += chosen @ chosen.T
    # This kernel mostly adds up single variables, and allows a little for pairs and more.
    precision = np.linalg.inv(np.exp(shared / varied.shape[1] / 2) + _NUGGET * np.eye(len(rows)))
    # Leave-one-out residuals in their own deviations: Rasmussen & Williams (2006), Eq. 5.12.
    residuals = precision @ (scores - np.median(scores))
    alone = (np.abs(residuals) / np.sqrt(np.diag(precision))).round(6)
    together = shifts(precision, residuals)[:-1]
    after = together.argmax() + 1
    size = abs(residuals[:after].sum()) / precision[:after, :after].sum()
    most_of_the_misfit = np.sqrt(_MOST * residuals @ (scores - np.median(scores)))
    is_clear = together.max() > max(alone.max(), min(_CLEARLY * alone.max(), most_of_the_misfit))
    shift = indices.item(after) if is_clear and size > _LEAST_SHIFT else 0
    return Surprises(rows[np.argsort(-alone, kind="stable")], shift)


def shifts(precision: Floats, residuals: Floats) -> Floats:
    """Return by how many deviations the scores up to each one, moved together, are off a Gaussian process's fit."""
    variances = np.diag(precision.cumsum(axis=0).cumsum(axis=1))
    return np.round(np.abs(residuals.cumsum()) / np.sqrt(np.maximum(variances, 1e-12)), 6)
