"""What is left of the scores once a sum of independent parts has been fitted to them."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.linalg import LinearOperator, lsqr

from dsmga.arrays import Floats, Genes, Group, Ints, Scores
from dsmga.kernels import kernel
from dsmga.linkage.schemata import schema_ranks

_MOST_ITERATIONS = 300
_NEGLIGIBLE_SHARE = 1e-10
_ROUNDING = 4 * np.finfo(np.float64).eps


class Fit:
    """A least-squares fit of one term to each schema of each group, and to each choice of every other variable.

    `residuals` are in units of the largest score, and exactly zero if the fit is perfect but for rounding.

    >>> rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.uint8)
    >>> Fit(rows, np.array([0.0, 1, 2, 3])).residuals, Fit(rows, np.array([0.0, 0, 0, 4])).residuals
    (array([0., 0., 0., 0.]), array([ 0.25, -0.25, -0.25,  0.25]))
    """

    def __init__(self, rows: Genes, scores: Scores, groups: Sequence[Group] = (), tolerance: float = 1e-14) -> None:
        centred = scores / (np.abs(scores).max() or 1.0)
        centred -= centred.mean()
        columns = np.ascontiguousarray(rows.T)
        # A group's schemata beyond the 256 commonest share one term.
        schemata = [np.minimum(schema_ranks(columns[list(group)]), 255).astype(np.uint8) for group in groups]
        others = np.delete(columns, [variable for group in groups for variable in group], axis=0)
        self._factors = factors = np.vstack([*schemata, others])
        self._starts = starts = np.append(0, np.cumsum(factors.max(axis=1).astype(np.int64) + 1))
        model = LinearOperator(
            (len(rows), starts[-1]),
            matvec=lambda terms: _sum_terms(factors, starts, terms),
            rmatvec=lambda values: _sum_by_term(factors, starts, values),
            dtype=np.float64,
        )
        spread = centred.std()
        unit = centred / (spread or 1.0)  # lsqr's tolerances are not wholly relative.
        self._terms = spread * lsqr(model, unit, atol=tolerance, btol=tolerance, conlim=0, iter_lim=_MOST_ITERATIONS)[0]
        left = centred - model.matvec(self._terms)
        self.residuals: Floats = left * (left.std() > max(_NEGLIGIBLE_SHARE * spread, _ROUNDING)) + 0.0

    def part(self, group: int) -> Floats:
        """Return what the group with this index adds to each row."""
        return self._terms[self._starts[group] :][self._factors[group]]


def term_count(sizes: Ints, groups: Sequence[Group] = ()) -> float:
    """Return at least the number of free terms that a `Fit` has. A perfect fit to fewer rows proves nothing."""
    return float((sizes - 1).sum() + 1 + sum(2 ** min(8.0, np.log2(sizes[list(group)]).sum()) for group in groups))


@kernel
def _sum_terms(factors: Genes, starts: Ints, terms: Floats) -> Floats:
    sums = np.zeros(factors.shape[1])
    for factor in range(len(factors)):
        own = terms[starts[factor] :]
        for row in range(len(sums)):
            sums[row] += own[factors[factor, row]]
    return sums


@kernel
def _sum_by_term(factors: Genes, starts: Ints, values: Floats) -> Floats:
    sums = np.zeros(starts[-1])
    for factor in range(len(factors)):
        own = sums[starts[factor] :]
        for row in range(len(values)):
            own[factors[factor, row]] += values[row]
    return sums
