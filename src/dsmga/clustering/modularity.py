"""Partitions of a sparse weighted graph by modularity, and the consensus of many such searches."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln, rel_entr

from dsmga.arrays import Floats, Ints
from dsmga.kernels import RandomState, below, kernel

_FEWEST_VOTERS, _MOST_VOTERS = 8, 48
_LINKS_PER_ROUND = 4_000_000
_MOST_ROUNDS = 6


def search(graph: csr_array, mass: Floats, state: RandomState) -> Ints:
    """Label the nodes so as to maximise the sum of `graph[i, j] - mass[i] * mass[j]` over pairs in one module.

    With `mass` from `modularity_mass`, that sum is modularity at a given resolution. Labels count from 0.
    """
    return _louvain(graph.indptr.astype(np.int64), graph.indices.astype(np.int64), graph.data, mass, state)


def modularity_mass(graph: csr_array, resolution: float) -> Floats:
    strength = graph.sum(axis=1)
    return strength * np.sqrt(resolution / (strength.sum() or 1.0))


def consensus(graph: csr_array, resolution: float, state: RandomState) -> Ints:
    """Return the connected modules on which repeated searches agree.

    Each round weights every link by the share of searches that kept it inside a module, and searches again.
    """
    rows = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
    voters = int(np.clip(_LINKS_PER_ROUND // graph.nnz, _FEWEST_VOTERS, _MOST_VOTERS))
    voted, mass = graph, modularity_mass(graph, resolution)
    for _ in range(_MOST_ROUNDS):
        together = np.zeros(graph.nnz)
        kept_mass = mass * np.sqrt(voted.sum() / graph.sum())  # Lighter links alone would raise the resolution.
        for _ in range(voters):
            labels = search(voted, kept_mass, state)
            together += labels[rows] == labels[graph.indices]
        if np.all(together % voters == 0):
            break
        voted = csr_array((graph.data * together / voters, graph.indices, graph.indptr), shape=graph.shape)
    return connected_components(within(graph, labels), directed=False)[1].astype(np.int64)


def without_loners(graph: csr_array, labels: Ints) -> Ints:
    """Move each node that is alone in its module to the module of its strongest link."""
    labels, sizes = labels.copy(), np.bincount(labels)
    for node in np.flatnonzero((sizes[labels] == 1) & (np.diff(graph.indptr) > 0)):
        if sizes[labels[node]] == 1:
            links = slice(graph.indptr[node], graph.indptr[node + 1])
            labels[node] = labels[graph.indices[links][graph.data[links].argmax()]]
            sizes[labels[node]] += 1
    return renumbered(labels)


def renumbered(labels: Ints) -> Ints:
    return np.unique(labels, return_inverse=True)[1]


def evidence(graph: csr_array, labels: Ints) -> float:
    """Return the nats that a partition saves in describing the links, less those spent on describing it.

    The model is the degree-corrected planted partition: one link rate inside modules and another between them.
    A link of average weight counts as one link.
    """
    strength, sizes = graph.sum(axis=1), np.bincount(labels)
    n, count = len(labels), len(sizes)
    if count == 1 or not graph.nnz:
        return 0.0
    inside = min(within(graph, labels).sum() / strength.sum(), 1.0)
    by_chance = min(np.square(np.bincount(labels, strength) / strength.sum()).sum(), 1.0)
    saved = graph.nnz / 2 * (rel_entr(inside, by_chance) + rel_entr(1 - inside, max(1 - by_chance, 1e-12)))
    ways_to_size = gammaln(n) - gammaln(count) - gammaln(n - count + 1)
    ways_to_fill = gammaln(n + 1) - gammaln(sizes + 1).sum() - gammaln(count + 1)
    return float((saved if inside > by_chance else 0.0) - ways_to_size - ways_to_fill)


def within(graph: csr_array, labels: Ints) -> csr_array:
    """Keep only the links inside modules."""
    links = graph.tocoo()
    inside = labels[links.row] == labels[links.col]
    return csr_array((links.data[inside], (links.row[inside], links.col[inside])), shape=graph.shape)


def between(graph: csr_array, labels: Ints) -> csr_array:
    """Return the graph whose nodes are the modules, and whose links sum those between two modules."""
    links, count = graph.tocoo(), labels.max() + 1
    rows, columns = labels[links.row], labels[links.col]
    apart = rows != columns
    return csr_array((links.data[apart], (rows[apart], columns[apart])), shape=(count, count))


@kernel
def _louvain(starts: Ints, neighbours: Ints, weights: Floats, mass: Floats, state: RandomState) -> Ints:
    """Move single nodes, then whole modules, until neither pays."""
    nodes = np.arange(len(mass))
    labels = nodes.copy()
    while True:
        _move_blocks(starts, neighbours, weights, mass, nodes, labels, state)
        merged = False
        while _move_blocks(starts, neighbours, weights, mass, labels.copy(), labels, state):
            merged = True
        if not merged:
            break
    renamed = np.full(len(mass), -1)
    count = 0
    for node in nodes:
        if renamed[labels[node]] < 0:
            renamed[labels[node]] = count
            count += 1
        labels[node] = renamed[labels[node]]
    return labels


@kernel
def _move_blocks(
    starts: Ints, neighbours: Ints, weights: Floats, mass: Floats, blocks: Ints, labels: Ints, state: RandomState
) -> bool:
    """Move each block of nodes to its best neighbouring module, revisiting only the blocks beside a move."""
    n = len(mass)
    first, following = np.full(n, -1), np.full(n, -1)  # Each block's nodes, as a linked list.
    block_mass, module_mass, pull = np.zeros(n), np.zeros(n), np.zeros(n)
    queue, touched, queued = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.int64)
    head = waiting = 0
    for node in range(n):
        block = blocks[node]
        if first[block] < 0:
            slot = below(state, waiting + 1)
            queue[waiting] = queue[slot]
            queue[slot], queued[block] = block, 1
            waiting += 1
        following[node], first[block] = first[block], node
        block_mass[block] += mass[node]
        module_mass[labels[node]] += mass[node]
    moved = False
    while waiting:
        block = queue[head]
        head, waiting, queued[block] = (head + 1) % n, waiting - 1, 0
        home, found, node = labels[first[block]], 0, first[block]
        while node >= 0:
            for link in range(starts[node], starts[node + 1]):
                if blocks[neighbours[link]] != block and weights[link] > 0:
                    module = labels[neighbours[link]]
                    if pull[module] == 0:
                        touched[found] = module
                        found += 1
                    pull[module] += weights[link]
            node = following[node]
        module_mass[home] -= block_mass[block]
        best, best_gain = home, pull[home] - block_mass[block] * module_mass[home]
        for index in range(found):
            module = touched[index]
            gain = pull[module] - block_mass[block] * module_mass[module]
            if gain > best_gain + 1e-10:  # Rounding must not pass for a gain, or two moves could alternate for ever.
                best, best_gain = module, gain
            pull[module] = 0
        module_mass[best] += block_mass[block]
        node = first[block] if best != home else -1
        while node >= 0:
            labels[node], moved = best, True
            for link in range(starts[node], starts[node + 1]):
                other = blocks[neighbours[link]]
                if not queued[other] and other != block and labels[neighbours[link]] != best:
                    queue[(head + waiting) % n], queued[other] = other, 1
                    waiting += 1
            node = following[node]
    return moved
