"""Regular layouts of groups along the order of the variables, and how well a structure follows each."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

from dsmga.arrays import Group

Placed = tuple[int, Group]
"""A group as its first variable, and the offsets of its variables from there."""

_STARTS_COMPARED = 32


@dataclass(frozen=True)
class Repeat:
    """A motif of groups that recurs every `stride` variables. In a ring the last ones wrap round to the first.

    `agreement` is the groups that both the pattern and the structure have, over those that either has.
    """

    motif: tuple[Placed, ...]
    stride: int
    ring: bool
    agreement: float

    def groups(self, n: int) -> tuple[Group, ...]:
        return tuple(
            sorted(
                tuple(sorted((start + offset) % n for offset in shape))
                for phase, shape in self.motif
                for start in _places(phase, shape, self.stride, n, self.ring)
            )
        )


def best_repeat(groups: Collection[Group], n: int) -> Repeat:
    """Return the repeating pattern nearest to `groups`: among equals an open one, with the shortest stride.

    >>> best_repeat([(0, 1, 2), (2, 3, 4), (4, 5, 6)], 7)
    Repeat(motif=((0, (0, 1, 2)),), stride=2, ring=False, agreement=1.0)
    """
    return max(_repeats(groups, n), key=lambda repeat: repeat.agreement, default=Repeat((), 1, False, 0.0))


def interleaved(n: int, size: int) -> tuple[Group, ...]:
    """Return separate blocks of `size` whose members lie as far apart as they can.

    >>> interleaved(6, 2)
    ((0, 3), (1, 4), (2, 5))
    """
    return tuple(tuple(range(first, n, n // size)) for first in range(n // size))


@dataclass(frozen=True)
class Tree:
    """A balanced tree over adjacent variables, of which the lowest `seen` levels were mostly found.

    `agreement` is the share found of the blocks that must be there, or the share of the found blocks that fit,
    whichever is lower.
    """

    arity: int
    seen: int
    agreement: float

    def levels(self, n: int) -> tuple[tuple[Group, ...], ...]:
        sizes = block_sizes(self.arity, n)
        return tuple(tuple(tuple(range(at, at + size)) for at in range(0, n, size)) for size in sizes)


def best_tree(blocks: Collection[Group], n: int) -> Tree:
    """Return the balanced tree nearest to `blocks`. Its top two levels may be missing, since few runs see them."""
    arities = [arity for arity in range(2, math.isqrt(n) + 1) if block_sizes(arity, n)[-1] == n]
    trees = (_fit_tree(blocks, n, arity) for arity in arities)
    return max(trees, key=lambda tree: tree.agreement, default=Tree(2, 0, 0.0))


def block_sizes(arity: int, n: int) -> list[int]:
    """Return the powers of `arity` up to the first that reaches `n`."""
    sizes = [arity]
    while sizes[-1] < n:
        sizes.append(sizes[-1] * arity)
    return sizes


def _fit_tree(blocks: Collection[Group], n: int, arity: int) -> Tree:
    sizes = block_sizes(arity, n)
    whole = Counter(len(block) for block in blocks if block[0] % len(block) == 0 and _span(block) == len(block))
    seen = next((height for height, size in enumerate(sizes) if 2 * whole[size] <= n // size), len(sizes))
    needed = sizes[: max(1, len(sizes) - 2)]
    found = sum(whole[size] for size in needed) / sum(n // size for size in needed)
    fitting = sum(_joins_siblings(block, sizes) for block in blocks) / len(blocks)
    return Tree(arity, seen, min(found, fitting) if seen >= len(needed) else 0.0)


def _joins_siblings(block: Group, sizes: list[int]) -> bool:
    """Whether a block is made of whole children of one node: a node, or one that a run was still putting together."""
    child = next(size for size in sizes if block[0] // size == block[-1] // size) // sizes[0]
    return len({variable // child for variable in block}) * child == len(block)


def _span(group: Group) -> int:
    return group[-1] - group[0] + 1


def _repeats(groups: Collection[Group], n: int) -> Iterator[Repeat]:
    for ring in False, True:
        placed = [_placed(group, n, ring) for group in groups]
        for stride in _likely_strides(placed):
            if not ring or n % stride == 0:
                yield _fit_repeat(placed, n, stride, ring)


def _placed(group: Group, n: int, ring: bool) -> Placed:
    """On a ring, a group starts after its widest gap."""
    gaps = pairwise((group[-1] - n, *group))
    start = max(gaps, key=lambda gap: gap[1] - gap[0])[1] if ring else group[0]
    return start, tuple(sorted((variable - start) % n for variable in group))


def _likely_strides(placed: list[Placed]) -> Iterable[int]:
    ((commonest, _),) = Counter(shape for _, shape in placed).most_common(1)
    starts = sorted(start for start, shape in placed if shape == commonest)[:_STARTS_COMPARED]
    return sorted({later - earlier for earlier, later in combinations(starts, 2)})


def _fit_repeat(placed: list[Placed], n: int, stride: int, ring: bool) -> Repeat:
    """The motif is the groups that recur, in most of the places where they could."""
    motif, shared, expected = [], 0, 0
    for (phase, shape), count in Counter((start % stride, shape) for start, shape in placed).items():
        places = len(_places(phase, shape, stride, n, ring))
        if count > 1 and 2 * count > places:
            motif.append((phase, shape))
            shared, expected = shared + count, expected + places
    return Repeat(tuple(sorted(motif)), stride, ring, shared / (len(placed) + expected - shared))


def _places(phase: int, shape: Group, stride: int, n: int, ring: bool) -> range:
    return range(phase, n if ring else n - shape[-1], stride)
