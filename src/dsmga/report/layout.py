"""Where everything lies in the reordered matrix. Plots, notebook views and the report all draw from this."""

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Floats, Group, Ints
from dsmga.records.explanation import Interaction
from dsmga.records.structure import StructureRecord
from dsmga.report.ordering import arrange
from dsmga.wording.phrases import is_tangled, memberships

_MOST_PIECES = 3
FAINTEST = 0.3
"""The least opacity of a pixel that holds a link."""


class Box(NamedTuple):
    """A rectangle of cells."""

    top: int
    left: int
    height: int
    width: int


class Bins(NamedTuple):
    """An image in which a pixel stands for `step` x `step` cells.

    It holds their strongest link, or NaN. Its opacity grows with their number, so that dense blocks stand out.
    """

    strongest: Floats
    opacity: Floats
    step: int


class Layout:
    """A structure in positions: `order[p]` is the variable at position p, and `position` is the inverse.

    `rows`, `columns` and `weights` are the linked cells in positions, each undirected pair once.
    """

    def __init__(self, structure: StructureRecord) -> None:
        self.structure, self.size = structure, len(structure.names)
        rows, columns, self.weights = _linked_cells(structure)
        self.order = arrange(structure, rows, columns)
        self.position = np.argsort(self.order)
        self.rows, self.columns = self.position[rows], self.position[columns]
        self.tangled = is_tangled(structure)

    @cached_property
    def group_boxes(self) -> list[Box]:
        return [box for boxes in self.outlines.values() for box in boxes]

    @cached_property
    def outlines(self) -> dict[Group, list[Box]]:
        """The groups' boxes. An overlap may cut a group into pieces; in a tangle, pieces would only be clutter."""
        return self._boxes(self.structure.groups, 1 if self.tangled else _MOST_PIECES)

    @cached_property
    def level_boxes(self) -> list[Box]:
        """The outlines of the levels' blocks, other than the groups."""
        groups = set(self.structure.groups)
        blocks = (one for one in chain(*self.structure.levels) if one not in groups)
        return list(chain(*self._boxes(blocks, 1).values()))

    @cached_property
    def dots(self) -> tuple[Interaction, ...]:
        """The pairs that were flipped together. Unless all pairs are known, a page draws them apart from the links."""
        found = self.structure.explanation
        return found.interactions if found and not self.structure.complete else ()

    @cached_property
    def square_weights(self) -> Floats:
        """The weights of the cells that are no `dots`."""
        first, second = self.position[np.array([pair[:2] for pair in self.dots], np.int64).reshape(-1, 2)].T
        dotted = np.r_[first * self.size + second, second * self.size + first]
        return self.weights[~np.isin(self.rows * self.size + self.columns, dotted)]

    @cached_property
    def shared(self) -> list[int]:
        """The positions of variables that are in several groups, where that is the exception."""
        counts = {} if self.tangled else memberships(self.structure)
        return [int(self.position[variable]) for variable, count in counts.items() if count > 1]

    def binned(self, most: int, first: int | None = None) -> Bins:
        """Return the matrix, or that of its `first` positions, in at most `most` pixels a side."""
        size = first or self.size
        step = max(1, -(-size // most))
        image = np.full((-(-size // step),) * 2, np.nan)
        inside = np.maximum(self.rows, self.columns) < size
        rows, columns, weights = self.rows[inside] // step, self.columns[inside] // step, self.weights[inside]
        if not self.structure.directed:
            rows, columns, weights = np.r_[rows, columns], np.r_[columns, rows], np.r_[weights, weights]
        np.fmax.at(image, (rows, columns), np.abs(weights))
        negative = image[rows, columns] == -weights
        image[rows[negative], columns[negative]] = weights[negative]
        counts = np.bincount(rows * len(image) + columns, minlength=image.size).reshape(image.shape)
        return Bins(image, FAINTEST + (1 - FAINTEST) * counts / max(1, counts.max()), step)

    def _boxes(self, groups: Iterable[Group], most_pieces: int) -> dict[Group, list[Box]]:
        position, bus = self.position.tolist(), set(self.structure.bus)
        boxes = {}
        for group in groups:
            places = {position[variable] for variable in group if variable not in bus}
            starts = sorted(place for place in places if place - 1 not in places)
            if len(starts) <= most_pieces:
                ends = sorted(place + 1 for place in places if place + 1 not in places)
                pieces = [(start, end - start) for start, end in zip(starts, ends, strict=True)]
                boxes[group] = [Box(top, left, tall, wide) for (top, tall), (left, wide) in product(pieces, repeat=2)]
        return boxes


def _linked_cells(structure: StructureRecord) -> tuple[Ints, Ints, Floats]:
    """Return the links, and the measured interactions that they lack.

    Links may be in other units than the score, such as bits of information. So beside links, an interaction gets
    the weight 0, which draws as the palest cell.
    """
    measured = structure.explanation.interactions if structure.explanation else ()
    triples = chain(
        structure.links, ((pair.first, pair.second, 0.0 if structure.links else abs(pair.size)) for pair in measured)
    )
    table = np.fromiter(chain.from_iterable(triples), np.float64).reshape(-1, 3)
    pairs = table[:, :2].astype(np.int64)
    if not structure.directed:
        pairs.sort(axis=1)
    _, kept = np.unique(pairs[:, 0] * len(structure.names) + pairs[:, 1], return_index=True)
    return pairs[kept, 0], pairs[kept, 1], np.nan_to_num(table[kept, 2])
