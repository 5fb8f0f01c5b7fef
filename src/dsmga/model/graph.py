"""Which variables share a term, and how near any variable is to a given set."""

import numpy as np

from dsmga.arrays import Ints
from dsmga.kernels import kernel

UNRELATED, THREE_STEPS, TWO_STEPS, LINKED = 0, 1, 3, 12
RELATIONS = 15
"""Far apart; by one or more paths of three links; nine kinds of two links; linked to one, several or all."""

_WIDEST_THIRD_STEP = 200


class Graph:
    def __init__(self, length: int) -> None:
        self.neighbours: list[set[int]] = [set() for _ in range(length)]
        self.degrees = np.zeros(length, np.int64)
        self._heads = np.full(length, -1, np.int64)
        self._arcs = np.empty((256, 2), np.int64)
        self._count = 0
        self.linked = 0
        """How many variables have a neighbour."""

    def link(self, variables: list[int]) -> None:
        """Join every two of the variables."""
        for first in variables:
            known = self.neighbours[first]
            for second in variables:
                if second not in known and first != second:
                    if self._count == len(self._arcs):
                        self._arcs = np.concatenate([self._arcs, self._arcs])
                    self._arcs[self._count] = second, self._heads[first]
                    self._heads[first] = self._count
                    self._count += 1
                    self.linked += not known
                    known.add(second)
                    self.degrees[first] += 1

    def relations(self, members: Ints, candidates: Ints) -> Ints:
        """Class each candidate by the paths that lead to it from `members`."""
        return classify_paths(members, candidates, self._heads, self._arcs)


@kernel
def classify_paths(members: Ints, candidates: Ints, heads: Ints, arcs: Ints) -> Ints:
    """Search three steps breadth first, counting the ways into each variable from the step before."""
    distance = np.zeros(len(heads), np.int64)
    ways = np.zeros(len(heads), np.int64)
    queue = np.zeros(len(heads), np.int64)
    start, end, nearest = 0, 0, 0
    for member in members:
        distance[member], queue[end] = -1, member
        end += 1
    for step in range(1, 4):
        stop = end
        if step == 3 and stop - start > _WIDEST_THIRD_STEP:
            break
        for at in range(start, stop):
            arc = heads[queue[at]]
            while arc >= 0:
                other = arcs[arc, 0]
                if distance[other] == 0:
                    distance[other], queue[end] = step, other
                    end += 1
                ways[other] += distance[other] == step
                arc = arcs[arc, 1]
        nearest = end - stop if step == 1 else nearest
        start = stop
    classes = np.zeros(len(candidates), np.int64)
    for at in range(len(candidates)):
        count = ways[candidates[at]]
        if distance[candidates[at]] == 1:
            classes[at] = LINKED + (2 if count == len(members) else count > 1)
        elif distance[candidates[at]] == 2:
            classes[at] = TWO_STEPS + 3 * (min(count, 3) - 1) + min(nearest - count, 2)
        elif distance[candidates[at]] == 3:
            classes[at] = THREE_STEPS + (count > 1)
    return classes
