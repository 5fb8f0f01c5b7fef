"""Maximise a sparse model over many variables at once, by variable elimination."""

import heapq
import math
from collections import defaultdict
from collections.abc import Generator, Mapping

import numpy as np

from dsmga.arrays import Flags, Floats, Genes, Ints
from dsmga.model.polynomial import Key

_CELLS_BETWEEN_PAUSES = 1 << 24
_SMALLEST = np.finfo(float).tiny


def restrict(terms: Mapping[Key, float], genes: Genes, free: Flags) -> dict[Key, float]:
    """Return the terms over the free variables, with all others held at their choices in `genes`."""
    held, movable = genes.tolist(), free.tolist()
    restricted: defaultdict[Key, float] = defaultdict(float)
    for key, coefficient in terms.items():
        rest = []
        for one in key:
            if movable[one >> 8]:
                rest.append(one)
            elif held[one >> 8] != one & 255:
                break
        else:
            if rest:
                restricted[tuple(rest)] += coefficient
    return restricted


def elimination_order(
    terms: Mapping[Key, float], sizes: Ints, most_cells: int, rng: np.random.Generator, *, complete: bool
) -> list[int] | None:
    """Order the variables of the terms, smallest table first, so that no table exceeds `most_cells`.

    Where that fails, return None if the order must be `complete`, and otherwise leave variables out.
    """
    neighbours: defaultdict[int, set[int]] = defaultdict(set)
    for scope in {tuple([one >> 8 for one in key]) for key in terms}:
        for variable in scope:
            neighbours[variable].update(scope)
    bits, ties = np.log2(sizes).tolist(), (rng.random(len(sizes)) / 1024).tolist()

    def cost(variable: int) -> float:
        return sum(map(bits.__getitem__, neighbours[variable])) - ties[variable]

    costs = {variable: cost(variable) for variable in neighbours}
    heap = sorted((value, variable) for variable, value in costs.items())
    order = []
    while heap:
        value, variable = heapq.heappop(heap)
        if costs.get(variable) != value:
            continue
        if value <= math.log2(most_cells):
            order.append(variable)
            for other in neighbours[variable] - {variable}:
                neighbours[other] |= neighbours[variable]
        elif complete:
            return None
        else:
            heapq.heappush(heap, (value, variable))
            variable = max(neighbours[variable], key=costs.__getitem__)
        del costs[variable]
        for other in neighbours.pop(variable) - {variable}:
            neighbours[other].discard(variable)
            costs[other] = cost(other)
            heapq.heappush(heap, (costs[other], other))
    return order


def eliminate(terms: Mapping[Key, float], sizes: Ints, genes: Genes, order: list[int]) -> Generator[None, None, Genes]:
    """Return `genes` with the best choices for the variables in `order`. Yields now and then, to be interruptible."""
    free = np.zeros(len(genes), np.bool_)
    free[order] = True
    rank, counts = {variable: at for at, variable in enumerate(order)}, sizes.tolist()
    # A bucket holds tables over sorted ranks, of which its own is the lowest.
    buckets: list[dict[tuple[int, ...], Floats]] = [{} for _ in order]
    own_terms: list[list[tuple[dict[int, int], float]]] = [[] for _ in order]
    for key, coefficient in (terms if free.all() else restrict(terms, genes, free)).items():
        choices = {rank[one >> 8]: one & 255 for one in key}
        own_terms[min(choices)].append((choices, coefficient))

    decisions, work, everything = [], 0, slice(None)
    for at, (bucket, own) in enumerate(zip(buckets, own_terms, strict=True)):
        scope = tuple(sorted({at}.union(*bucket, *[choices for choices, _ in own])))
        total = np.zeros([counts[order[other]] for other in scope])
        total[genes[order[at]]] = _SMALLEST  # A variable that is indifferent stays as it is.
        for choices, coefficient in own:
            total[tuple([choices.get(other, everything) for other in scope])] += coefficient
        for part, table in bucket.items():
            total += table.reshape(
                [size if other in part else 1 for other, size in zip(scope, total.shape, strict=True)]
            )
        work += (total.size + 2000) * (len(bucket) + len(own))
        bucket.clear()
        rest = scope[1:]
        decisions.append((rest, total.argmax(axis=0).astype(np.uint8)))
        if rest:
            buckets[rest[0]][rest] = buckets[rest[0]].get(rest, 0.0) + total.max(axis=0)
        if work > _CELLS_BETWEEN_PAUSES:
            work = 0
            yield

    best = genes.copy()
    for variable, (rest, decision) in zip(reversed(order), reversed(decisions), strict=True):
        best[variable] = decision[tuple(best[order[other]] for other in rest)]
    return best
