"""Build a `Result`, for a run that is going and for a stored one alike."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from dsmga.arrays import Genes, Scores
from dsmga.optimizer.endings import Ending
from dsmga.result import Direction, Result
from dsmga.space import Space
from dsmga.structure import Gain, Structure

SIGNS = {"maximize": 1.0, "minimize": -1.0}


class Answer(NamedTuple):
    """The candidate that a run returns, with its score, that score's standard error, and its gain."""

    genes: Genes
    score: float
    error: float = 0.0
    gain: Gain | None = None


def build_result(
    space: Space,
    direction: Direction,
    answer: Answer | None,
    ending: Ending,
    success: bool,
    history: Scores,
    failures: Mapping[int, str],
    structure: Structure | Callable[[], Structure],
) -> Result:
    """All scores have the user's sign."""
    return Result(
        x=None if answer is None else space.decode(answer.genes),
        fun=math.nan if answer is None else answer.score + 0.0,  # Adding zero turns -0.0 into 0.0.
        fun_error=0.0 if answer is None else answer.error,
        nfev=len(history),
        success=success,
        stop=ending[0],
        message=ending[1],
        direction=direction,
        history=history,
        failures=failures,
        gain=answer and answer.gain,
        _structure=structure,
    )
