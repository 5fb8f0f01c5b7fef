"""Propose new terms: known terms, the parents, times one more contrast."""

import numpy as np
from numpy.typing import NDArray

from dsmga.arrays import Ints
from dsmga.kernels import kernel, summing_kernel
from dsmga.model.fit.kinds import UNLINKED, Links, larger_kind, pair_kind, total_weakness, weakness_of
from dsmga.model.fit.prior import cell_of
from dsmga.model.fit.terms import NONE, Coded, Singles, Terms, fill_column, hash_of, order_of

_PARENTS_AT_ONCE, _ROWS_AT_ONCE = 256, 2048
_SLOTS = np.uint64(1 << 18)
"""In the table of products seen. One that another has pushed out counts twice, which does no harm."""
_REMEMBERED_UP_TO = 2 * UNLINKED
"""A product of more weakness seldom comes up from a second parent."""


def correlations(parents: Terms, coded: Coded, scales: Singles, residuals: Singles) -> Singles:
    """Return the mean of the residuals times each parent times each contrast, by matrix products.

    The parents begin with the main effects. Those need only the contrasts before their own, and may get 0 for others.
    """
    sums = np.zeros((len(parents), len(coded)), np.float32)
    for start in range(0, len(residuals), _ROWS_AT_ONCE):
        some = residuals[start : start + _ROWS_AT_ONCE]
        contrasts = coded[:, start : start + len(some)].astype(np.float32)
        for first in range(0, len(parents), _PARENTS_AT_ONCE):
            end = first + _PARENTS_AT_ONCE
            sums[first:end, :end] += _times(some, parents[first:end], coded, scales, start) @ contrasts[:end].T
    sums *= scales / len(residuals)
    return sums


@summing_kernel
def _times(residuals: Singles, parents: Terms, coded: Coded, scales: Singles, start: int) -> Singles:
    products = np.empty((len(parents), len(residuals)), np.float32)
    for index in range(len(parents)):
        column = products[index]
        fill_column(column, parents[index], coded, scales, start)
        for row in range(len(column)):
            column[row] *= residuals[row]
    return products


@kernel
def classify(parents: Terms, scores: Singles, known: NDArray[np.uint64], variables: Ints, links: Links) -> Ints:
    """Return each product's cell, given its standard score; or -1 if it is `known`, a repeat or no term."""
    cells, child = np.full(scores.shape, -1), np.empty(parents.shape[1], np.int32)
    seen, weaknesses = _table_of(known), np.empty(len(links.terms), np.int64)
    for index in range(len(parents)):
        parent = parents[index]
        order = order_of(parent)
        _weaknesses_with(weaknesses, parent, variables, links)
        weaknesses += (weaknesses >= 0) * total_weakness(parent, 0.0, variables, links)
        for contrast in range(np.int64(parent[0]) if order == 1 else len(variables)):
            weakness = weaknesses[variables[contrast]]
            if weakness < 0:
                continue
            if weakness <= _REMEMBERED_UP_TO:
                _with_factor(child, parent, contrast)
                if not _is_new(child, seen):
                    continue
            if order == 1:
                kind = pair_kind(variables[parent[0]], variables[contrast], 0.0, links)
            else:
                kind = larger_kind(order + 1, weakness)
            cells[index, contrast] = cell_of(kind, scores[index, contrast])
    return cells


@kernel
def completions(parents: Terms, known: NDArray[np.uint64], variables: Ints, links: Links, most: int) -> Terms:
    """Return the new products whose further variable is linked with all the others. They need no scan to be likely."""
    children, weaknesses = np.empty((most, parents.shape[1]), np.int32), np.empty(len(links.terms), np.int64)
    seen, count = _table_of(known), 0
    for parent in parents:
        _weaknesses_with(weaknesses, parent, variables, links)
        bound = max(UNLINKED, order_of(parent))
        for contrast in range(len(variables) * (parent[-1] == NONE)):
            if 0 <= weaknesses[variables[contrast]] <= bound and count < most:
                is_linked = True
                for member in parent[: order_of(parent)]:
                    is_linked &= weakness_of(links.terms[variables[member], variables[contrast]]) < UNLINKED
                _with_factor(children[count], parent, contrast)
                count += is_linked and _is_new(children[count], seen)
    return children[:count]


@kernel
def _table_of(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    seen = np.zeros(_SLOTS, np.uint64)
    for key in keys:
        seen[key % _SLOTS] = key
    return seen


@kernel
def _is_new(term: Terms, seen: NDArray[np.uint64]) -> bool:
    key = hash_of(term)
    before, seen[key % _SLOTS] = seen[key % _SLOTS], key
    return bool(before != key)


@kernel
def products_of(parents: Terms, contrasts: Ints) -> Terms:
    children = np.empty_like(parents)
    for index in range(len(parents)):
        _with_factor(children[index], parents[index], contrasts[index])
    return children


@kernel
def _weaknesses_with(weaknesses: Ints, term: Terms, variables: Ints, links: Links) -> None:
    """Write the weakness of each variable's links with those of a term, and -1 for the term's own."""
    weaknesses[:] = 0
    for member in term[: order_of(term)]:
        held = links.terms[variables[member]]
        for variable in range(len(held)):
            weaknesses[variable] += weakness_of(held[variable])
    for member in term[: order_of(term)]:
        weaknesses[variables[member]] = -1


@kernel
def _with_factor(child: Terms, parent: Terms, contrast: int) -> None:
    for at in range(len(child)):
        child[at], contrast = max(parent[at], contrast), min(parent[at], contrast)
