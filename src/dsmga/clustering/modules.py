"""Disjoint modules of a weighted DSM, and the bus elements that tie them together."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import entr, gammainc

from dsmga.arrays import Flags, Group, Ints
from dsmga.clustering.hierarchy import hierarchy, with_level_of
from dsmga.clustering.modularity import consensus, evidence, modularity_mass, renumbered, search, without_loners
from dsmga.kernels import RandomState

# Evidence in nats per link. Above the first, the links have chosen their scale. Below it, the usual number
# of modules wins unless it explains the links worse by the second.
_DECISIVE_PER_LINK = 0.4
_SLACK_PER_LINK = 0.2
_USUAL_SHARE_OF_ROOT = 0.93  # Unequal modules count for less than their number.


class Modules(NamedTuple):
    groups: tuple[Group, ...]
    levels: tuple[tuple[Group, ...], ...]
    bus: Group


def find_modules(dsm: csr_array, count: int | None, state: RandomState) -> Modules:
    """Find `count` modules, or their natural number, in a matrix with an empty diagonal.

    Two elements are tied by the sizes of both their cells. Elements without any link are in no module.
    """
    ties = abs(dsm) / (abs(dsm).max() or 1.0)
    ties = csr_array(ties + ties.T)
    linked = np.flatnonzero(np.diff(ties.indptr))
    if not len(linked):
        if count:
            raise ValueError("The matrix has no marks off its diagonal, so it has no modules to choose from.")
        return Modules((), (), ())
    graph = _unit_weights(ties[linked][:, linked])
    labels = _natural_labels(graph, state)
    on_bus = _bus(graph, labels)
    rest = np.flatnonzero(~on_bus & (np.bincount(labels, ~on_bus)[labels] > 1))
    graph, labels = graph[rest][:, rest], renumbered(labels[rest])
    levels = hierarchy(graph, labels, state)
    if count:
        levels, labels = with_level_of(count, graph, levels, state)
    groups, *stack = (_groups(level, linked[rest]) for level in (labels, *levels))
    return Modules(groups, tuple(stack), tuple(linked[on_bus].tolist()))


def _natural_labels(graph: csr_array, state: RandomState) -> Ints:
    """Choose the scale.

    Where the links single out a scale, that is the one. In real products they seldom do. Hubs lump subsystems together,
    and that description is hardly shorter than one with about sqrt(n) modules, as designers would draw them.
    """
    proven = without_loners(graph, consensus(graph, _best_evidenced_resolution(graph, state), state))
    wanted = _USUAL_SHARE_OF_ROOT * np.sqrt(graph.shape[0])
    if _effective_count(proven) >= wanted or evidence(graph, proven) > _DECISIVE_PER_LINK * graph.nnz / 2:
        return proven
    if not _has_hubs(graph, proven):
        return proven
    # Dividing by both ends' strengths keeps a hub from gluing its neighbours together.
    scale = diags_array(graph.sum(axis=1) ** -0.5)
    evened = _unit_weights(scale @ graph @ scale)
    usual = without_loners(graph, consensus(evened, _resolution_for(wanted, evened, state), state))
    slack = _SLACK_PER_LINK * graph.nnz / 2
    return usual if evidence(graph, usual) + slack > evidence(graph, proven) else proven


def _has_hubs(graph: csr_array, labels: Ints) -> bool:
    """Whether the elements of a module, the bus aside, differ more in their number of links than chance allows."""
    ordinary = ~_bus(graph, labels)
    degrees, labels = np.diff(graph.indptr)[ordinary], renumbered(labels[ordinary])
    expected = (np.bincount(labels, degrees) / np.bincount(labels))[labels]
    return bool(np.mean(np.square(degrees - expected) / expected) > 1)


def _best_evidenced_resolution(graph: csr_array, state: RandomState) -> float:
    """Raise the resolution from 1 until three steps in a row bring no better partition."""
    best, best_evidence, resolution = 1.0, -np.inf, 1.0
    while resolution < 3 * best:
        found = evidence(graph, search(graph, modularity_mass(graph, resolution), state))
        if found > best_evidence:
            best, best_evidence = resolution, found
        resolution *= np.sqrt(2)
    return best


def _resolution_for(count: float, graph: csr_array, state: RandomState) -> float:
    """Bisect for the lowest resolution that gives `count` modules."""
    low, high = 0.5, 2 * count
    while high > 1.03 * low:
        middle = np.sqrt(low * high)
        mass = modularity_mass(graph, middle)
        if np.mean([_effective_count(search(graph, mass, state)) for _ in range(4)]) < count:
            low = middle
        else:
            high = middle
    return high


def _effective_count(labels: Ints) -> float:
    """Return the number of equal modules with the same entropy, so that a few tiny ones count for little."""
    return float(np.exp(entr(np.bincount(labels) / len(labels)).sum()))


def _bus(graph: csr_array, labels: Ints) -> Flags:
    """Find the elements that reach most modules, with far more links outside their own than is usual."""
    links, n, count = graph.tocoo(), len(labels), labels.max() + 1
    by_module = csr_array((links.data, (links.row, labels[links.col])), shape=(n, count))
    strength = graph.sum(axis=1)
    outside = np.bincount(links.row, links.data * (labels[links.row] != labels[links.col]), n)
    # Among hundreds of modules, an element need not reach half of them to belong to none.
    enough = min(count / 2, max(20, 4 * np.median(np.diff(graph.indptr))))
    candidates = (np.diff(by_module.indptr) > enough) & (outside > 0.4 * strength)
    bus = np.zeros(n, bool)
    # The usual amount is measured without the candidate and those above it, or several buses would hide each other.
    ranked = np.flatnonzero(candidates)[np.argsort(-outside[candidates], kind="stable")][: max(1, n // 4)]
    usual = np.maximum(outside.sum() - np.cumsum(outside[ranked]), 0) / (n - 1 - np.arange(len(ranked)))
    by_luck = gammainc(outside[ranked], usual)  # Poisson's chance of at least as many links.
    standing_out = np.flatnonzero((outside[ranked] >= 3.5 * usual) & (by_luck < 0.01 / n))
    bus[ranked[: standing_out.max(initial=-1) + 1]] = True
    return bus


def _unit_weights(graph: csr_array) -> csr_array:
    return csr_array(graph / graph.data.mean())


def _groups(labels: Ints, elements: Ints) -> tuple[Group, ...]:
    parts = np.split(elements[np.argsort(labels, kind="stable")], np.cumsum(np.bincount(labels))[:-1])
    return tuple(sorted(tuple(part.tolist()) for part in parts if len(part)))
