"""The exact optimum of a sum of tables whose variables lie in a narrow band, by dynamic programming."""

from collections.abc import Iterator

import numpy as np

from dsmga.arrays import Genes, Ints

_MAX_WIDTH = 21


def maximize_tables(n: int, scopes: Ints, tables: Ints) -> Genes | None:
    """Return the best bits, or None if the sweep would have to hold over 21 variables at once.

    Table t is indexed by the bits of `scopes[t]`, read as a binary number.

    >>> maximize_tables(3, np.array([[0, 1], [1, 2]]), np.array([[0, 3, 2, 0], [5, 0, 0, 1]]))
    array([1, 0, 0], dtype=uint8)
    """
    if any(len(front) > _MAX_WIDTH for _, front, _ in _sweep(n, scopes)):
        return None
    # `best` has one axis for each variable of the front, in ascending order.
    best, decisions = np.zeros((), np.int64), []
    for terms, front, leaving in _sweep(n, scopes):
        gain = np.zeros(2, np.int64)
        for term in terms:
            scope = scopes[term].tolist()
            table = tables[term].reshape([2] * len(scope)).transpose(np.argsort(scope))
            gain = gain + table.reshape([2 if variable in scope else 1 for variable in front])
        best = np.stack([best + gain[..., 0], best + gain[..., 1]], axis=-1)
        for variable in leaving:
            off, on = np.moveaxis(best, front.index(variable), 0)
            front = [other for other in front if other != variable]
            decisions.append((variable, front, np.packbits(on > off)))
            best = np.maximum(off, on)
    bits = [0] * n
    for variable, front, choices in reversed(decisions):
        cell = sum(bits[other] << place for place, other in enumerate(reversed(front)))
        bits[variable] = int(choices[cell // 8]) >> (7 - cell % 8) & 1
    return np.array(bits, np.uint8)


def _sweep(n: int, scopes: Ints) -> Iterator[tuple[list[int], list[int], list[int]]]:
    """Take in one variable at a time: yield the tables it completes, the open variables, and those that close."""
    ends = scopes.max(axis=1)
    last_use = np.arange(n)
    np.maximum.at(last_use, scopes, ends[:, None])
    completed: list[list[int]] = [[] for _ in range(n)]
    for term, end in enumerate(ends.tolist()):
        completed[end].append(term)
    front: list[int] = []
    for variable in range(n):
        front = [other for other in front if last_use[other] >= variable] + [variable]
        yield completed[variable], front, [other for other in front if last_use[other] == variable]
