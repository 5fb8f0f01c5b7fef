"""Fill many workers from steps that are sequential by nature."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import HEARTBEAT, Repeat, Step, T


def lockstep(steps: Iterable[Step[T]], width: int) -> Step[list[T]]:
    """Advance steps side by side and join their batches; return their results in order.

    A further step is drawn from `steps` whenever the joint batch has fewer than `width` rows.
    """
    results: list[Any] = []
    if width == 1:
        for step in steps:
            results.append((yield from step))
        return results

    running: list[tuple[int, Step[T], Genes]] = []

    def advance(index: int, step: Step[T], scores: Any) -> None:
        try:
            batch = step.send(scores)
        except StopIteration as end:
            results[index] = end.value
        else:
            if isinstance(batch, Repeat):
                raise TypeError("A step in lockstep cannot ask for repeats. Yield them in one batch instead.")
            running.append((index, step, batch))

    waiting = iter(steps)
    while True:
        while sum(len(batch) or 1 for _, _, batch in running) < width and (fresh := next(waiting, None)):
            results.append(None)
            advance(len(results) - 1, fresh, None)
        if not running:
            return results
        current, running = running, []
        batches = [batch for _, _, batch in current if len(batch)]
        scores = yield np.concatenate(batches) if batches else HEARTBEAT
        start = 0
        for index, step, batch in current:
            advance(index, step, scores[start : start + len(batch)])
            start += len(batch)
