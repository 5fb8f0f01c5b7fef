"""The structure of past results."""

import numpy as np

from dsmga.arrays import Floats, Genes
from dsmga.messages import unknown
from dsmga.model.estimate.scored import Scored
from dsmga.records.scoring import SIGNS, Direction
from dsmga.space import Space
from dsmga.structure.core import Structure
from dsmga.structure.estimating import with_estimated_links, with_scores


def analyzed(space: Space, rows: Genes, scores: Floats, direction: Direction) -> Structure:
    """Fit rows of genes to their scores, which have the user's sign, and are NaN for a failure.

    >>> rows = np.random.default_rng(0).integers(2, size=(60, 5))
    >>> analyzed(Space(5), rows, 3.0 * rows[:, 0] * rows[:, 1] + rows[:, 2], "maximize").groups
    ((0, 1),)
    """
    if direction not in SIGNS:
        raise ValueError(unknown("direction", direction, SIGNS))
    if not np.isfinite(scores := np.asarray(scores, float)).any():
        raise ValueError("No row has a score, so there is nothing to analyze.")
    # A table is often sorted, and the sparse fit would take a run of like scores for a drift.
    order = np.random.default_rng(0).permutation(len(scores))
    rows = np.asarray(rows).astype(space.dtype)[order]
    allows = space.constraints.allow if space.constraints.rules else None
    scored = Scored(space, scores[order], rows.__getitem__, SIGNS[direction], allows, is_table=True)
    return with_estimated_links(with_scores(Structure(space.names, space.labels), scored))
