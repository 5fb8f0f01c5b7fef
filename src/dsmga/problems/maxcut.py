"""Graphs in the format of Gset and Biq Mac."""

from array import array
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from dsmga.arrays import Floats, Genes, Ints, Scores
from dsmga.kernels import kernel
from dsmga.messages import counted
from dsmga.problems.base import Problem
from dsmga.problems.lines import MAX_RECORDS, MAX_TOTAL_WEIGHT, Line
from dsmga.space import MAX_VARIABLES


class MaxCut(Problem):
    """The weight of the edges between the zeros and the ones, to maximise. Bit i is the file's node i + 1."""

    def __init__(self, name: str, n: int, edges: Ints, weights: Floats) -> None:
        super().__init__(name, n)
        self._edges = edges.astype(np.uint32)
        # Integer additions do not wait for each other as those of floats do.
        self._weights = weights.astype(np.int64) if (weights % 1 == 0).all() else weights

    def _score(self, rows: Genes) -> Scores:
        return _cut_weight(rows, self._edges, self._weights)

    def _plain_groups(self) -> Ints:
        return self._edges[self._weights != 0].astype(np.int64)


def read_graph(name: str, header: Line, lines: Iterable[Line]) -> MaxCut:
    """Read `NODES EDGES`, then `NODE NODE WEIGHT` once for each edge. If no edge has a weight, each weighs 1."""
    n = header.claim(header.words[0], "nodes", 1, MAX_VARIABLES)
    claimed = header.claim(header.words[1], "edges", 0, MAX_RECORDS)
    ends, weights, numbers = array("i"), array("d"), array("i")
    line, width, total = header, 0, 0.0
    for line in lines:
        width = width or len(line.words)
        if len(line.words) != width or width not in (2, 3):
            raise line.fault("each edge must be 'NODE NODE WEIGHT', with spaces between them.")
        if len(weights) == claimed:
            raise line.fault(f"this goes on past the {counted(claimed, 'edge')} of the header.")
        ends.extend(_nodes(line, n))
        weights.append(line.weight(line.words[2]) if width == 3 else 1)
        numbers.append(line.number)
        if (total := total + abs(weights[-1])) >= MAX_TOTAL_WEIGHT:
            raise line.fault("the weights reach the limit of 2^53, where scores turn inexact. Scale them down.")
    if len(weights) < claimed:
        raise line.fault(
            f"the file ends after {counted(len(weights), 'edge')}, but its header claims {claimed:,}. "
            "Check that it is complete, or correct the header."
        )
    edges = np.array(ends, np.int64).reshape(-1, 2)
    _, firsts, kinds = np.unique(edges @ [n, 1], return_index=True, return_inverse=True)
    if (repeats := np.flatnonzero(firsts[kinds] != np.arange(len(edges)))).size:
        first = numbers[firsts[kinds[repeats[0]]]]
        raise Line(numbers[repeats[0]], []).fault(f"this edge is on line {first} too. List each once, one way round.")
    return MaxCut(name, n, edges, np.array(weights))


def _nodes(line: Line, n: int) -> tuple[int, int]:
    low, high = sorted(line.whole(word, "a node") for word in line.words[:2])
    if low < 1 or high > n:
        raise line.fault(f"there is no node {low if low < 1 else high!s:.40}. Nodes are numbered from 1 to {n:,}.")
    if low == high:
        raise line.fault(f"node {low} is joined to itself. Remove the line; a QUBO matrix must be made a graph first.")
    return low - 1, high - 1


@kernel
def _cut_weight(rows: Genes, edges: NDArray[np.uint32], weights: Ints | Floats) -> Scores:
    scores = np.empty(len(rows))
    for row in range(len(rows)):
        sides, total = rows[row], 0
        for edge in range(len(weights)):
            total += weights[edge] * np.int64(sides[edges[edge, 0]] ^ sides[edges[edge, 1]])
        scores[row] = total
    return scores
