"""Partitions of a sparse graph by directed modularity, and the consensus of many such searches."""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import gammaln, rel_entr

from dsmga.arrays import Floats, Ints
from dsmga.clustering.graph import Graph, renumbered, within
from dsmga.kernels import RandomState, below, kernel

_FEWEST_VOTERS, _MOST_VOTERS = 8, 48
_LINKS_PER_ROUND = 300_000
_MOST_ROUNDS = 6


class Objective(NamedTuple):
    """The sum, over pairs in one module, of their tie less `gives[i] * takes[j] + gives[j] * takes[i]`.

    That is modularity with direction (Leicht & Newman): a link to what everything uses says little.
    """

    starts: Ints
    neighbours: Ints
    ties: Floats
    gives: Floats
    takes: Floats
    sizes: Ints
    max_size: int

    @classmethod
    def of(cls, graph: Graph, resolution: float) -> "Objective":
        ties, links = graph.ties, graph.links
        gives, takes = (np.bincount(ends, links.data, len(graph)).astype(float) for ends in (links.row, links.col))
        gives, takes = gives * float(resolution), takes / (takes.sum() or 1.0)
        starts, neighbours = ties.indptr.astype(np.int64), ties.indices.astype(np.int64)
        return cls(starts, neighbours, ties.data, gives, takes, graph.sizes, graph.max_size)

    @property
    def rows(self) -> Ints:
        return np.repeat(np.arange(len(self.sizes)), np.diff(self.starts))

    def value(self, labels: Ints) -> float:
        inside = self.ties[labels[self.rows] == labels[self.neighbours]].sum() / 2
        return float(inside - np.bincount(labels, self.gives) @ np.bincount(labels, self.takes))


def consensus(graph: Graph, resolution: float, state: RandomState) -> Ints:
    """Return the connected modules on which repeated searches agree.

    Each round weights every positive tie by the share of searches that kept it inside a module, and searches again.
    """
    voted = whole = Objective.of(graph, resolution)
    rows, positive = whole.rows, whole.ties > 0
    voters = int(np.clip(_LINKS_PER_ROUND // max(len(rows), 1), _FEWEST_VOTERS, _MOST_VOTERS))
    for _ in range(_MOST_ROUNDS):
        together = np.zeros(len(rows))
        for _ in range(voters):
            labels = search(voted, state)
            together += labels[rows] == labels[whole.neighbours]
        if np.all(together % voters == 0):
            break
        ties = whole.ties * np.where(positive, together / voters, 1)
        kept = ties[positive].sum() / whole.ties[positive].sum()  # Lighter links alone would raise the resolution.
        voted = whole._replace(ties=ties, gives=whole.gives * kept)
    return connected_components(within(graph.pull, labels), directed=False)[1].astype(np.int64)


def without_loners(graph: Graph, labels: Ints) -> Ints:
    """Move each element that is alone to the module that draws it most, among those with room."""
    labels, sizes = labels.copy(), np.bincount(labels, graph.sizes)
    for node in np.flatnonzero(sizes[labels] == 1).tolist():
        ties = graph.ties_by_module(node, labels)
        hosts = [module for module, tie in ties.items() if tie > 0 and sizes[module] < graph.max_size]
        if hosts and sizes[labels[node]] == 1:
            labels[node] = max(hosts, key=ties.__getitem__)
            sizes[labels[node]] += 1
    return renumbered(labels)


def evidence(graph: Graph, labels: Ints) -> float:
    """Return the nats that a partition saves in describing the links, less those spent on describing it.

    The model is the degree-corrected planted partition: one link rate inside modules and another between them.
    A link of average weight counts as one link.
    """
    links, sizes = graph.links, np.bincount(labels)
    n, count = len(labels), len(sizes)
    if count == 1 or not links.nnz:
        return 0.0
    shares, rows, columns = links.data / links.data.sum(), labels[links.row], labels[links.col]
    inside = min(shares[rows == columns].sum(), 1.0)
    by_chance = min(float(np.bincount(rows, shares, count) @ np.bincount(columns, shares, count)), 1.0)
    saved = graph.link_count * (
        rel_entr(inside, max(by_chance, 1e-12)) + rel_entr(1 - inside, max(1 - by_chance, 1e-12))
    )
    ways_to_size = gammaln(n) - gammaln(count) - gammaln(n - count + 1)
    ways_to_fill = gammaln(n + 1) - gammaln(sizes + 1).sum() - gammaln(count + 1)
    return float((saved if inside > by_chance else 0.0) - ways_to_size - ways_to_fill)


@kernel
def search(objective: Objective, state: RandomState) -> Ints:
    """Move single nodes, then whole modules, until neither pays, as the Louvain method does. Labels count from 0."""
    nodes = np.arange(len(objective.sizes))
    labels = nodes.copy()
    while True:
        _move_blocks(objective, nodes, labels, state)
        merged = False
        while _move_blocks(objective, labels.copy(), labels, state):
            merged = True
        if not merged:
            break
    renamed = np.full(len(nodes), -1)
    count = 0
    for node in nodes:
        if renamed[labels[node]] < 0:
            renamed[labels[node]] = count
            count += 1
        labels[node] = renamed[labels[node]]
    return labels


@kernel
def _move_blocks(objective: Objective, blocks: Ints, labels: Ints, state: RandomState) -> bool:
    """Move each block of nodes to its best neighbouring module, revisiting only the blocks beside a move."""
    starts, neighbours, ties, gives, takes, sizes, max_size = objective
    n = len(sizes)
    first, following = np.full(n, -1), np.full(n, -1)  # Each block's nodes, as a linked list.
    own, held = np.zeros((n, 3)), np.zeros((n, 3))  # What each block and each module gives, takes and holds.
    pull, seen = np.zeros(n), np.zeros(n, np.bool_)
    queue, touched, queued = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(n, np.bool_)
    head = waiting = 0
    for node in range(n):
        block = blocks[node]
        if first[block] < 0:
            slot = below(state, waiting + 1)
            queue[waiting] = queue[slot]
            queue[slot], queued[block] = block, True
            waiting += 1
        following[node], first[block] = first[block], node
        for index, amount in enumerate((gives[node], takes[node], float(sizes[node]))):
            own[block, index] += amount
            held[labels[node], index] += amount
    moved = False
    while waiting:
        block = queue[head]
        head, waiting, queued[block] = (head + 1) % n, waiting - 1, False
        home, found, node = labels[first[block]], 0, first[block]
        while node >= 0:
            for link in range(starts[node], starts[node + 1]):
                if ties[link] != 0 and blocks[neighbours[link]] != block:
                    module = labels[neighbours[link]]
                    if not seen[module]:
                        touched[found], seen[module] = module, True
                        found += 1
                    pull[module] += ties[link]
            node = following[node]
        for index in range(3):
            held[home, index] -= own[block, index]
        given, taken, room = own[block, 0], own[block, 1], max_size - own[block, 2]
        best, best_gain = home, pull[home] - given * held[home, 1] - taken * held[home, 0]
        if pull[home] < 0 and held[home, 2] > 0:  # Pushed out: it is better off alone, and some label is free.
            best, best_gain = np.argmin(held[:, 2]), 0.0
        for index in range(found):
            module = touched[index]
            gain = pull[module] - given * held[module, 1] - taken * held[module, 0]
            # Rounding must not pass for a gain, or two moves could alternate for ever.
            if gain > best_gain + 1e-10 and held[module, 2] <= room:
                best, best_gain = module, gain
            pull[module], seen[module] = 0, False
        for index in range(3):
            held[best, index] += own[block, index]
        node = first[block] if best != home else -1
        while node >= 0:
            labels[node], moved = best, True
            for link in range(starts[node], starts[node + 1]):
                other = blocks[neighbours[link]]
                if not queued[other] and other != block and (labels[neighbours[link]] != best or ties[link] < 0):
                    queue[(head + waiting) % n], queued[other] = other, True
                    waiting += 1
            node = following[node]
    return moved
