"""The one-call entry points: each is a short loop over an `Optimizer`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dsmga.optimizer import Optimizer
from dsmga.optimizer.checks import checked_score, checked_scores
from dsmga.result import Direction, Result
from dsmga.space import SpaceLike


def maximize(f: Callable[[Any], Any], space: SpaceLike, **options: Any) -> Result:
    """Search for the candidate with the highest score."""
    return _run(f, space, "maximize", **options)


def minimize(f: Callable[[Any], Any], space: SpaceLike, **options: Any) -> Result:
    """Search for the candidate with the lowest score."""
    return _run(f, space, "minimize", **options)


def _run(
    f: Callable[[Any], Any],
    space: SpaceLike,
    direction: Direction,
    vectorized: bool = False,
    progress: bool | None = None,
    **options: Any,
) -> Result:
    optimizer = Optimizer(space, direction, **options)
    while requests := optimizer.take():
        if vectorized:
            batch = optimizer.space.decode_rows(np.array([request.genes for request in requests]))
            for request, score in zip(requests, checked_scores(f(batch), len(requests)), strict=True):
                optimizer.record(request, score)
            continue
        for request in requests:
            optimizer.record(request, checked_score(f(optimizer.space.decode(request.genes))))
            if optimizer.ended:
                break
    return optimizer.result
