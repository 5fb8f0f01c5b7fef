"""Cluster a 0/1 matrix by minimum description length: Yu & Goldberg (2006), Sections 3.2 and 3.3."""

import math
from collections.abc import Generator, Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dsmga.arrays import Flags, Floats, Group, Ints
from dsmga.kernels import kernel

_CELLS_PER_SLICE = 1 << 27


def description_length(dsm: ArrayLike, groups: Iterable[Sequence[int]]) -> float:
    """Return Eq. 8 in bits: the cost of listing the groups, and then every cell that they get wrong.

    Any non-zero cell off the diagonal is a mark, and the matrix need not be symmetric. A group of one costs nothing.

    >>> description_length([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]], [(0, 1)])
    11.0
    """
    marks = np.asarray(dsm) != 0
    covered, entries = np.zeros_like(marks), 0
    for group in groups:
        covered[np.ix_(group, group)] = True
        entries += len(group) + 1 if len(group) > 1 else 0
    wrong = marks != covered
    index_bits = math.log2(max(len(marks), 1))
    return index_bits * entries + int(np.count_nonzero(wrong) - wrong.trace()) * (2 * index_bits + 1)


def mdl_groups(dsm: ArrayLike) -> list[Group]:
    """Minimise Eq. 8 by steepest descent. The groups may overlap; single elements are left out.

    Each step adds one element to one cluster or removes one. The descent starts from one cluster per element,
    because from no clusters at all no single step pays.

    >>> mdl_groups([[0, 1, 1, 0], [1, 0, 1, 0], [1, 1, 0, 1], [0, 0, 1, 0]])
    [(0, 1, 2), (2, 3)]
    """
    slices = mdl_descent(dsm)
    while True:
        try:
            next(slices)
        except StopIteration as end:
            return end.value


def mdl_descent(dsm: ArrayLike) -> Generator[None, None, list[Group]]:
    """Do the work of `mdl_groups`, and yield after each fraction of a second of it."""
    marks = np.asarray(dsm) != 0
    np.fill_diagonal(marks, False)
    linked = np.flatnonzero(marks.any(axis=0) | marks.any(axis=1))
    if not len(linked):
        return []
    index_bits = math.log2(len(marks))
    counts = marks[linked][:, linked].view(np.int8)
    # Covering a pair mends its marked cells and spoils its empty ones.
    worth = np.ascontiguousarray(2 * (counts + counts.T) - 2)
    np.fill_diagonal(worth, 0)
    member, cover, mended = np.eye(len(linked), dtype=np.bool_), np.zeros(worth.shape, np.int16), worth.astype(np.int32)
    gains, moves = np.full(len(linked), np.nan), np.zeros(len(linked), np.int64)
    while not _descend(worth, member, cover, mended, gains, moves, index_bits, _CELLS_PER_SLICE):
        yield
    return sorted(tuple(linked[row].tolist()) for row in member if row.any())


@kernel
def _descend(
    worth: NDArray[np.int8],
    member: Flags,
    cover: NDArray[np.int16],
    mended: NDArray[np.int32],
    gains: Floats,
    moves: Ints,
    index_bits: float,
    cells: int,
) -> bool:
    """Take steps until none pays, and return True, or until about `cells` cells were read.

    `cover[u, v]` counts the clusters that hold both elements. `mended[c, v]` counts the mismatches that go when v
    enters or leaves cluster c. `moves[c]` is the best such v and `gains[c]` its worth in bits, or NaN if out of date.
    """
    n = len(worth)
    while cells > 0:
        best = 0
        for c in range(n):
            if np.isnan(gains[c]):
                gains[c], moves[c] = _best_move(member[c], mended[c], index_bits)
                cells -= n
            if gains[c] > gains[best]:
                best = c
        if gains[best] <= 1e-9:
            return True
        v = moves[best]
        step = -1 if member[best, v] else 1
        holders = np.flatnonzero(member[:, v])
        for u in np.flatnonzero(member[best]):
            if u != v:
                cells -= 4 * n
                before = cover[u, v]
                cover[u, v] = cover[v, u] = before + step
                for element, clusters in ((v, np.flatnonzero(member[:, u])), (u, holders)):
                    for cluster in clusters:
                        inside = member[cluster, element]
                        change = _effect(before + step, inside) - _effect(before, inside)
                        if change:
                            mended[cluster, element] += change * worth[u, v]
                            gains[cluster] = np.nan
        member[best, v] = step > 0
        mended[best] = 0
        for u in np.flatnonzero(member[best]):
            for other in range(n):
                mended[best, other] += _effect(cover[u, other], member[best, other]) * worth[u, other]
        gains[best] = np.nan
    return False


@kernel
def _effect(cover: int, inside: bool) -> int:
    """Return 1 if an element's entry would cover a pair anew, and -1 if its leaving would uncover the pair."""
    return -int(cover == 1) if inside else int(cover == 0)


@kernel
def _best_move(member: Flags, mended: NDArray[np.int32], index_bits: float) -> tuple[float, int]:
    leaving = index_bits * (2 if member.sum() == 1 else 1)  # The last element takes the cluster's header along.
    best_gain, best = 0.0, 0
    for v in range(len(member)):
        gain = mended[v] * (2 * index_bits + 1) + (leaving if member[v] else -index_bits)
        if gain > best_gain:
            best_gain, best = gain, v
    return best_gain, best
