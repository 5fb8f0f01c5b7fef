"""Score candidates again."""

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Genes, Scores
from dsmga.methods.base import BATCH_CELLS
from dsmga.methods.steps import Repeat, Step


def finite_samples(archive: Archive, genes: Genes) -> Scores:
    samples = archive.samples(genes)
    return samples[np.isfinite(samples)]


def remeasure(rows: Genes, times: int) -> Step[None]:
    """Score each row afresh, in turns, so that a drifting objective treats all alike."""
    turns = max(1, BATCH_CELLS // max(1, rows.size))
    for done in range(0, times, turns):
        yield Repeat(np.tile(rows, (min(turns, times - done), 1)))
