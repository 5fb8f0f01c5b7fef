"""Fill many workers from steps that are sequential by nature."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Genes, Scores
from dsmga.methods.base import Step


@dataclass(frozen=True)
class Lockstep:
    """Advances steps side by side, so that every batch holds `width` candidates that the cache lacks."""

    width: int
    archive: Archive
    expand: Callable[[Genes], Genes] = np.asarray
    """What the steps' rows become on their way to the archive."""

    def run(self, steps: Iterable[Step[None]]) -> Step[None]:
        """Run all steps. The next is drawn from `steps` only when there is room for it."""
        if self.width == 1:
            for step in steps:
                yield from step
            return
        upcoming = iter(steps)
        waiting: deque[tuple[Step[None], Genes]] = deque()
        offered: set[bytes] = set()
        while True:
            wanted: dict[bytes, Genes] = {}
            served: list[tuple[Step[None], Genes]] = []
            while len(wanted) < self.width:
                # Steps that all want the same candidates never fill a batch, so their number is limited too.
                room = len(served) < 2 * self.width
                if (entry := waiting.popleft() if waiting else _begin(upcoming) if room else None) is None:
                    break
                step, batch = entry
                unscored = self._unscored(batch, offered)
                if unscored:
                    wanted |= unscored
                    served.append(entry)
                elif (following := _resume(step, (yield batch))) is not None:
                    waiting.appendleft((step, following))
            if not wanted:
                return
            # An infeasible candidate never enters the archive, so remember what was offered.
            offered.update(islice(wanted, self.width))
            yield np.array(list(islice(wanted.values(), self.width)))
            waiting.extend(served)

    def _unscored(self, batch: Genes, offered: set[bytes]) -> dict[bytes, Genes]:
        keys = self.archive.keys(self.expand(batch)) if len(batch) else []
        pairs = zip(keys, batch, strict=True)
        return {key: row for key, row in pairs if key not in offered and self.archive.lookup(key) is None}


def _begin(upcoming: Iterator[Step[None]]) -> tuple[Step[None], Genes] | None:
    for step in upcoming:
        if (batch := _resume(step, None)) is not None:
            return step, batch
    return None


def _resume(step: Step[None], scores: Scores | None) -> Genes | None:
    """Return a step's next batch, or None at its end."""
    try:
        batch = step.send(scores)  # type: ignore[arg-type]
    except StopIteration:
        return None
    if not isinstance(batch, np.ndarray):
        raise TypeError("A step in lockstep cannot ask for repeats. Yield them in one batch instead.")
    return batch
