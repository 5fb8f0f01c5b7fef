"""Discovery in a space with ranges."""

import numpy as np

from dsmga.methods.base import Context, Search
from dsmga.methods.discovery.fallback import Fallback
from dsmga.methods.ranges.grid import GridSearch, Start
from dsmga.methods.steps import Step
from dsmga.structure import Structure


class RangeDiscovery(Search):
    """No model is exact between the values that it tried, so candidates from all over the ranges come first.

    Then another search looks for groups on a grid.
    """

    def __init__(self, start: Start, context: Context, rng: np.random.Generator) -> None:
        super().__init__(context, rng)
        self._start = start
        self._grid: GridSearch | None = None

    def run(self) -> Step[str]:
        yield from Fallback(self.context, self.rng).design()
        self._grid = GridSearch(self._start, self.context, self.rng)
        return (yield from self._grid.run())

    def spare(self) -> Step[None] | None:
        return self._grid.spare() if self._grid else None

    def structure(self) -> Structure:
        return self._grid.structure() if self._grid else self.context.blank
