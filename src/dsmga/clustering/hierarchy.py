"""Nested levels around a partition. A level is one label per node; levels are listed finest first."""

import heapq

import numpy as np
from scipy.sparse import csr_array

from dsmga.arrays import Floats, Ints
from dsmga.clustering.modularity import (
    between,
    consensus,
    evidence,
    modularity_mass,
    renumbered,
    search,
    within,
    without_loners,
)
from dsmga.kernels import RandomState
from dsmga.messages import counted

_DOUBT_PER_LINK = 0.1  # In nats. A description length is so cautious that it refuses sub-modules plain to the eye.


def hierarchy(graph: csr_array, labels: Ints, state: RandomState) -> list[Ints]:
    """Add below `labels` the sub-modules that the links support, and above it the modules of modules."""
    levels = [labels]
    if not len(labels):
        return []
    while _count(finer := _split(graph, levels[0], state, supported_only=True)) > _count(levels[0]):
        levels.insert(0, finer)
    while (modules := between(graph, levels[-1])).nnz:
        parents = consensus(csr_array(modules / modules.data.mean()), 1.0, state)
        if not 1 < _count(parents) < len(parents):
            break
        levels.append(parents[levels[-1]])
    return levels


def with_level_of(count: int, graph: csr_array, levels: list[Ints], state: RandomState) -> tuple[list[Ints], Ints]:
    """Return the levels with one of exactly `count` modules among them, and that level."""
    ladder = [*levels, np.zeros(graph.shape[0], np.int64)]
    while _count(ladder[0]) < count:
        finer = _split(graph, ladder[0], state, supported_only=False)
        if _count(finer) == _count(ladder[0]):
            finer = _pairs(graph, ladder[0])
        if _count(finer) == _count(ladder[0]):
            raise ValueError(
                f"This matrix splits into at most {counted(_count(finer), 'module')} of two or more elements, "
                f"but {count:,} were asked for. Ask for fewer."
            )
        ladder.insert(0, finer)
    below = max(index for index, level in enumerate(ladder) if _count(level) >= count)
    chosen = ladder[below]
    if _count(chosen) > count:
        chosen = _merged(graph, chosen, ladder[below + 1], count)
    others = [level for level in levels if _count(level) != count]
    return sorted([*others, chosen], key=_count, reverse=True), chosen


def _count(labels: Ints) -> int:
    return int(labels.max(initial=-1)) + 1


def _members(labels: Ints) -> list[Ints]:
    return np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])


def _split(graph: csr_array, labels: Ints, state: RandomState, supported_only: bool) -> Ints:
    """Cluster each module as a system of its own, into parts of two or more."""
    finer, used = labels.copy(), _count(labels)
    for members in _members(labels):
        if len(members) < 4 or not (inner := graph[members][:, members]).nnz:
            continue
        mass = modularity_mass(inner, 1.0)
        tries = (_with_strays_joined(without_loners(inner, search(inner, mass, state))) for _ in range(4))
        parts = max(tries, key=lambda parts: _modularity(inner, mass, parts))
        if not supported_only or evidence(inner, parts) > -_DOUBT_PER_LINK * inner.nnz / 2:
            finer[members], used = used + parts, used + _count(parts)
    return renumbered(finer)


def _modularity(graph: csr_array, mass: Floats, labels: Ints) -> float:
    return float(within(graph, labels).sum() - np.square(np.bincount(labels, mass)).sum())


def _with_strays_joined(labels: Ints) -> Ints:
    """Elements that only the bus held in their module form one part; a single one joins the largest."""
    sizes = np.bincount(labels)
    strays = sizes[labels] == 1
    return renumbered(np.where(strays, -1 if strays.sum() > 1 else sizes.argmax(), labels))


def _pairs(graph: csr_array, labels: Ints) -> Ints:
    """Cut modules that have no seams into pairs, strongest links first. An odd element joins the last pair."""
    links, partner = within(graph, labels).tocoo(), np.full(len(labels), -1)
    for link in np.argsort(-links.data, kind="stable"):
        first, second = links.row[link], links.col[link]
        if partner[first] < 0 and partner[second] < 0:
            partner[[first, second]] = first
    for members in _members(labels):
        left = members[partner[members] < 0]
        even = len(left) - len(left) % 2
        partner[left[:even]] = np.repeat(left[:even:2], 2)
        partner[left[even:]] = partner[members].max(initial=-1)
    return renumbered(partner)


def _merged(graph: csr_array, labels: Ints, parents: Ints, count: int) -> Ints:
    """Merge modules of one parent until `count` remain: first those with most links for their strengths."""
    links = between(within(graph, parents), labels).tocoo()
    strength = dict(enumerate(np.bincount(labels, graph.sum(axis=1)).tolist()))
    ties: dict[int, dict[int, float]] = {module: {} for module in strength}
    for first, second, weight in zip(links.row.tolist(), links.col.tolist(), links.data.tolist(), strict=True):
        ties[first][second] = weight
    # Siblings without any link merge last, each with the next.
    parent_of = np.zeros(_count(labels), np.int64)
    parent_of[labels] = parents
    for siblings in _members(parent_of):
        for first, second in zip(siblings[:-1].tolist(), siblings[1:].tolist(), strict=True):
            ties[first][second] = ties[second][first] = ties[first].get(second, 0.0)

    def offer(first: int, second: int) -> tuple[float, float, int, int]:
        product = strength[first] * strength[second]
        return -ties[first][second] / (product or 1.0), product, first, second

    offers = sorted(offer(first, second) for first in ties for second in ties[first] if first < second)
    merged_into = list(strength)
    while len(ties) > count:
        *_, first, second = heapq.heappop(offers)
        if first in ties and second in ties:
            new = len(merged_into)
            merged_into.append(new)
            merged_into[first] = merged_into[second] = new
            strength[new], ties[new] = strength[first] + strength[second], {}
            for old in (first, second):
                for other, weight in ties.pop(old).items():
                    if other not in (first, second):
                        del ties[other][old]
                        ties[new][other] = ties[other][new] = ties[new].get(other, 0.0) + weight
            for other in ties[new]:
                heapq.heappush(offers, offer(other, new))
    for module in reversed(range(len(merged_into))):
        merged_into[module] = merged_into[merged_into[module]]
    return renumbered(np.array(merged_into)[labels])
