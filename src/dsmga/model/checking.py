"""Hold a model against the scores of a run, and say how well it did."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dsmga.archive import FAILED, Archive
from dsmga.messages import counted
from dsmga.records.parts import Evidence, Term
from dsmga.rounding import Rounding

if TYPE_CHECKING:
    from dsmga.model.polynomial import Polynomial

FRESH_POINTS = 200
"""Unseen points that an exact model has predicted. A missed term of order 5 shows in them 99 times in 100."""

_MOST_WORK = 1 << 28
"""Variables and terms to visit in checking a model. A longer archive is checked at evenly spaced evaluations."""


def model_evidence(terms: Sequence[Term], fresh: int, exact: bool) -> Evidence:
    """Describe a model that predicted `fresh` unseen points since it was last wrong."""
    size = f"{counted(len(terms), 'term')} of order up to {max((len(term.variables) for term in terms), default=0)}"
    record = f", which predicted {counted(fresh, 'fresh random point')} without a miss" if fresh else ""
    if exact:
        return Evidence("exact model", f"An exact model of {size}{record}.", fresh)
    return Evidence("partial model", f"A partial model of {size}{record}. Other terms may exist.", fresh)


def first_miss(model: "Polynomial", archive: Archive, rounding: Rounding) -> int | None:
    """Return an evaluation whose score the model does not predict, trying the best first."""
    scored = np.flatnonzero(archive.scores > FAILED)
    stride = 1 + len(scored) * (len(model.base) + len(model.terms)) // _MOST_WORK
    indices = np.append(archive.best or 0, scored[::stride])
    for part, rows in archive.in_chunks(indices):
        for index, genes in zip(indices[part].tolist(), rows, strict=True):
            if model.mispredicts(genes, archive.scores.item(index), rounding):
                return index
    return None
