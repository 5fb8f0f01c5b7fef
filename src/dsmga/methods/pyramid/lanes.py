"""Give the workers that one step leaves idle to other steps."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from typing import cast

import numpy as np

from dsmga.arrays import Genes, Scores
from dsmga.methods.base import Context, Step

_KNOWN_IN_A_ROW = 20

_Plain = Generator[Genes, Scores, None]
"""A step that asks for no repeats."""


@dataclass
class _Lane:
    step: _Plain
    batch: Genes


class Lanes:
    """Endless side steps of one candidate at a time. Unlike `Lockstep`, they wait until a batch has room."""

    def __init__(self, context: Context, side_step: Callable[[], Step[None]]) -> None:
        self._archive, self._width, self._side_step = context.archive, context.width, side_step
        self._lanes: list[_Lane] = []

    def fill(self, step: Step[None]) -> Step[None]:
        """Run `step`, with the unscored candidates of each batch topped up to a multiple of the width."""
        main = cast(_Plain, step)
        batch = next(main, None)
        while batch is not None:
            lanes = yield from self._ready(-self._count_unscored(batch) % self._width)
            scores = yield np.concatenate([batch, *(lane.batch for lane in lanes)]) if lanes else batch
            for at, lane in enumerate(lanes, len(batch)):
                lane.batch = lane.step.send(scores[at : at + 1])
            try:
                batch = main.send(scores[: len(batch)])
            except StopIteration:
                return

    def _ready(self, count: int) -> Step[list[_Lane]]:
        """Return `count` lanes, each advanced past its heartbeats and, within reason, its known candidates."""
        while len(self._lanes) < count:
            step = cast(_Plain, self._endless())
            self._lanes.append(_Lane(step, next(step)))
        for lane in self._lanes[:count]:
            known = 0
            while not len(lane.batch) or (known < _KNOWN_IN_A_ROW and not self._count_unscored(lane.batch)):
                known += len(lane.batch)
                lane.batch = lane.step.send((yield lane.batch))
        return self._lanes[:count]

    def _endless(self) -> Step[None]:
        while True:
            yield from self._side_step()

    def _count_unscored(self, rows: Genes) -> int:
        return sum(self._archive.lookup(key) is None for key in set(self._archive.keys(rows))) if len(rows) else 0
