"""Eq. 8 of Yu & Goldberg (2006) searched by simulated annealing, also weighted and with a bus (Yu et al. 2007)."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsmga.arrays import Flags, Group, Ints
from dsmga.clustering.mdl import mdl_groups
from dsmga.kernels import RandomState, below, kernel, uniform

EQUAL_WEIGHTS = (1 / 3, 1 / 3)

_MOVES_PER_LINK = 80_000
_MOST_MOVES = 21_000_000
_STAGES = 60
# Temperatures, in units of an entry's price. A hot run forgets its start, and a mild one repairs it.
_HEATS = (1.5, 1.2, 1.2, 1.0, 0.8, 0.6, 0.4)
_COLD = 0.22
_MOST_MEMBER_CELLS = 1 << 27
_BUS_FAILURES = 3

Shorts = NDArray[np.int16]


class Prices(NamedTuple):
    """Bits for one entry in a cluster's list, one empty cell inside a cluster, and one mark outside all."""

    entry: float
    gap: float
    miss: float

    @classmethod
    def of(cls, n: int, weights: tuple[float, float]) -> "Prices":
        """Weight Eq. 8's three terms, times three so that equal thirds give Eq. 8 itself."""
        index_bits = math.log2(max(n, 1))
        gap, miss = (3 * weight * (2 * index_bits + 1) for weight in weights)
        return cls(3 * (1 - sum(weights)) * index_bits, gap, miss)

    def total(self, entries: int, gaps: int, misses: int) -> float:
        return self.entry * entries + self.gap * gaps + self.miss * misses


def weighted_length(marks: Flags, groups: Sequence[Group], bus: Group, prices: Prices) -> float:
    """Return the description length in bits. The bus is listed as a cluster, and covers its rows and columns."""
    covered = np.zeros_like(marks)
    for group in groups:
        covered[np.ix_(group, group)] = True
    covered[list(bus)] = covered[:, list(bus)] = True
    np.fill_diagonal(covered, False)
    entries = sum(len(cluster) + 1 for cluster in (*groups, bus) if cluster)
    return prices.total(entries, int(np.count_nonzero(covered & ~marks)), int(np.count_nonzero(marks & ~covered)))


def annealed_groups(
    marks: Flags, prices: Prices, may_be_bus: Callable[[Group], bool] | None, state: RandomState
) -> tuple[list[Group], Group]:
    """Return overlapping groups, and a bus if `may_be_bus` is given, for a symmetric matrix without a diagonal."""
    moves = min(_MOVES_PER_LINK * max(int(marks.sum()) // 2, 20), _MOST_MOVES)
    buses = {(), _best_bus(marks, prices, moves // 32, may_be_bus, state) if may_be_bus else ()}
    found = [(_search(marks, bus, prices, moves, state), bus) for bus in sorted(buses)]
    return min(found, key=lambda pair: weighted_length(marks, pair[0], pair[1], prices))


def _best_bus(marks: Flags, prices: Prices, moves: int, allowed: Callable[[Group], bool], state: RandomState) -> Group:
    """Offer the bus to the most linked elements in turn, judging each by a short search."""

    def length(bus: Group) -> float:
        return weighted_length(marks, _search(marks, bus, prices, moves, state), bus, prices)

    bus: Group = ()
    best, failures = length(bus), 0
    ranked = np.argsort(-marks.sum(axis=1), kind="stable").tolist()
    offered: list[int] = []
    for element in ranked:
        # Those just refused are offered again with it: alone, the first must pay for listing the bus at all.
        trial = tuple(sorted((*offered, element)))
        if not allowed(trial):
            continue
        offered.append(element)
        if (found := length(trial)) < best:
            bus, best, failures = trial, found, 0
        elif (failures := failures + 1) == _BUS_FAILURES:
            break
    return bus


def _search(marks: Flags, bus: Group, prices: Prices, moves: int, state: RandomState) -> list[Group]:
    """Start from the paper's descent, anneal the best groups so far several times over, and never return worse."""
    rest = marks.copy()
    rest[list(bus)] = rest[:, list(bus)] = False
    if not rest.any():
        return []
    best = mdl_groups(rest)
    unit = min(prices.entry, prices.miss / 2)
    for hot in _HEATS:
        found = _anneal(rest, best, prices, unit * hot, unit * _COLD, moves // len(_HEATS), state)
        best = min(best, found, key=lambda groups: weighted_length(marks, groups, bus, prices))
    return best


def _anneal(
    marks: Flags, start: list[Group], prices: Prices, hot: float, cold: float, moves: int, state: RandomState
) -> list[Group]:
    n = len(marks)
    rows, neighbours = (np.ascontiguousarray(ends) for ends in np.nonzero(marks))
    starts = np.searchsorted(rows, np.arange(n + 1))
    slots = len(start) + min(len(rows) // 2, _MOST_MEMBER_CELLS // n)
    members, sizes = np.zeros((slots, n), np.int16), np.zeros(slots, np.int64)
    cover = np.zeros((n, n), np.int16)
    for slot, group in enumerate(start):
        members[slot, : len(group)], sizes[slot] = group, len(group)
        cover[np.ix_(group, group)] += 1
    used = len(start)
    for temperature in (*np.geomspace(hot, cold, _STAGES), 1e-9):
        used = _walk(
            marks, rows, neighbours, starts, members, sizes, used, cover, prices, temperature, moves // _STAGES, state
        )
    return sorted(tuple(sorted(members[slot, : sizes[slot]].tolist())) for slot in range(used))


@kernel
def _walk(
    marks: Flags,
    rows: Ints,
    neighbours: Ints,
    starts: Ints,
    members: Shorts,
    sizes: Ints,
    used: int,
    cover: Shorts,
    prices: Prices,
    temperature: float,
    moves: int,
    state: RandomState,
) -> int:
    """Try random moves at one temperature, and return the number of clusters.

    A move starts a cluster from a link, or lets one element enter a cluster, leave it, or take another's place.
    The first `used` rows of `members` hold the clusters, and `cover[u, v]` counts those that hold both elements.
    """
    entry, on_mark, on_gap = prices.entry, -2 * prices.miss, 2 * prices.gap  # Covering a pair covers two cells.
    for _ in range(moves):
        kind = uniform(state)
        if used == 0 or kind < 0.1:
            link = below(state, len(rows))
            u, v = rows[link], neighbours[link]
            if cover[u, v] == 0 and used < len(sizes) and _accepts(3 * entry + on_mark, temperature, state):
                members[used, 0], members[used, 1], sizes[used] = u, v, 2
                cover[u, v] = cover[v, u] = 1
                used += 1
            continue
        c = below(state, used)
        size, change = sizes[c], 0.0
        place = below(state, size) if kind > 0.5 else -1  # Of the member that leaves.
        leaving, entering = members[c, place] if place >= 0 else -1, -1
        if kind < 0.8:
            host = members[c, below(state, size)]
            if starts[host] == starts[host + 1]:
                continue
            entering = neighbours[starts[host] + below(state, starts[host + 1] - starts[host])]
            change += entry
        if place >= 0:
            change -= 3 * entry if size == 2 and entering < 0 else entry
        for index in range(size):
            other = members[c, index]
            if other == entering:
                change = np.inf
                break
            if index != place:
                if entering >= 0 and cover[entering, other] == 0:
                    change += on_mark if marks[entering, other] else on_gap
                if place >= 0 and cover[leaving, other] == 1:
                    change -= on_mark if marks[leaving, other] else on_gap
        if not _accepts(change, temperature, state):
            continue
        if place >= 0:
            size -= 1
            members[c, place] = members[c, size]
            for index in range(size):
                cover[leaving, members[c, index]] -= 1
                cover[members[c, index], leaving] -= 1
        if entering >= 0:
            for index in range(size):
                cover[entering, members[c, index]] += 1
                cover[members[c, index], entering] += 1
            members[c, size] = entering
            size += 1
        sizes[c] = size
        if size == 1:
            used -= 1
            sizes[c] = sizes[used]
            for index in range(sizes[c]):
                members[c, index] = members[used, index]
    return used


@kernel
def _accepts(change: float, temperature: float, state: RandomState) -> bool:
    return change <= 0 or (change < 20 * temperature and uniform(state) < math.exp(-change / temperature))
