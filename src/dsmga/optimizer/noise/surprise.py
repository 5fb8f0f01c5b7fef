"""Find the scores that the others explain least. A rare slow or lucky run would be among them."""

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Genes
from dsmga.methods.base import BATCH_CELLS
from dsmga.methods.blas import one_thread

_LATEST = 320
_NUGGET = 0.001


@one_thread()
def oddest_first(archive: Archive) -> Genes:
    """Sort the latest candidates and the best by how far their first score is from a smooth fit to the others."""
    indices = archive.first_evaluations()
    indices = indices[np.isfinite(archive.scores[indices])]
    latest = indices[-min(_LATEST, max(2, BATCH_CELLS // len(archive.row(0)))) :]
    indices = np.union1d(latest, indices[np.argsort(-archive.scores[indices], kind="stable")[:1]])
    rows, scores = archive.rows(indices.tolist()), archive.scores[indices] / 4  # Quarters cannot overflow.
    if len(rows) < 2 or scores.min() == scores.max():
        return rows[:0]
    scores = (scores - scores.min()) / (scores.max() - scores.min())
    varied = rows[:, (rows != rows[0]).any(axis=0)]
    shared = np.zeros((len(rows), len(rows)))
    for choice in np.unique(varied):
        chosen = (varied == choice).astype(np.float32)
        shared += chosen @ chosen.T
    # This kernel mostly adds up single variables, and allows a little for pairs and more.
    precision = np.linalg.inv(np.exp(shared / varied.shape[1] / 2) + _NUGGET * np.eye(len(rows)))
    # Leave-one-out residuals in their own deviations: Rasmussen & Williams (2006), Eq. 5.12.
    surprises = np.abs(precision @ (scores - np.median(scores))) / np.sqrt(np.diag(precision))
    return rows[np.argsort(-surprises.round(6), kind="stable")]
