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


def residuals(rows: Genes, scores: Scores, groups: Sequence[Group] = ()) -> Floats:
    """Fit one term to each choice of each variable, and to each schema of each group, by least squares.

    The residuals are in units of the largest score, and exactly zero if the fit is perfect but for rounding.

    >>> rows = np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.uint8)
    >>> residuals(rows, np.array([0.0, 1, 2, 3])).tolist(), residuals(rows, np.array([0.0, 0, 0, 4])).round(2).tolist()
    ([0.0, 0.0, 0.0, 0.0], [0.25, -0.25, -0.25, 0.25])
    """
    centred = scores / (np.abs(scores).max() or 1.0)
    centred -= centred.mean()
    columns = np.ascontiguousarray(rows.T)
    grouped = [variable for group in groups for variable in group]
    # A group's schemata beyond the 256 commonest share one term.
    schemata = [np.minimum(schema_ranks(columns[list(group)]), 255).astype(np.uint8) for group in groups]
    factors = np.vstack([np.delete(columns, grouped, axis=0), *schemata])
    starts = np.append(0, np.cumsum(factors.max(axis=1).astype(np.int64) + 1))
    model = LinearOperator(
        (len(rows), starts[-1]),
        matvec=lambda terms: _sum_terms(factors, starts, terms),
        rmatvec=lambda values: _sum_by_term(factors, starts, values),
        dtype=np.float64,
    )
    spread = centred.std()
    # lsqr's tolerances are not wholly relative, so it gets values near one.
    terms = lsqr(model, centred / (spread or 1.0), atol=1e-14, btol=1e-14, conlim=0, iter_lim=_MOST_ITERATIONS)[0]
    left = centred - spread * model.matvec(terms)
    return left if left.std() > max(_NEGLIGIBLE_SHARE * spread, _ROUNDING) else np.zeros(len(rows))


def term_count(sizes: Ints, groups: Sequence[Group] = ()) -> float:
    """Return at least the number of free terms that `residuals` fits. A perfect fit to fewer rows proves nothing."""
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
