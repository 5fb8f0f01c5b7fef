"""What a run returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dsmga.arrays import Scores
from dsmga.messages import counted
from dsmga.structure import Structure

Direction = Literal["maximize", "minimize"]
Stop = Literal[
    "running", "target", "budget", "time", "exhausted", "converged", "failures", "infeasible", "callback", "error"
]


@dataclass(eq=False)
class Result:
    """The best candidate of a run, and what the run learned.

    Attributes
    ----------
    x
        The best candidate: an int64 array for bits, a dict for named choices, None if nothing scored.
    fun
        Its score, or NaN if nothing scored. Under noise, a mean of fresh evaluations.
    fun_error
        The standard error of `fun`: 0 without noise.
    nfev
        How many times the objective scored a candidate, failures included.
    success
        Whether the target was met or, without one, the run came to a regular end with a score.
    stop, message
        Why the run ended, as a word and as a sentence.
    history
        Every score in order, with NaN for a failure.
    failures
        The cause of each failed evaluation, by its index in `history`.
    """

    x: Any
    fun: float
    fun_error: float
    nfev: int
    success: bool
    stop: Stop
    message: str
    direction: Direction
    history: Scores = field(repr=False)
    failures: Mapping[int, str] = field(repr=False)
    _structure: Structure | Callable[[], Structure] = field(repr=False)

    @property
    def structure(self) -> Structure:
        """Which variables interact. During a run it is built on first use, so that callbacks stay cheap."""
        if not isinstance(self._structure, Structure):
            self._structure = self._structure()
        return self._structure

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_structure": self.structure}

    def __str__(self) -> str:
        error = f" ± {self.fun_error:.2g}" if self.fun_error else ""
        return (
            f"Best score {self.fun:.12g}{error} after {counted(self.nfev, 'evaluation')}. {self.message}\nx = {self.x}"
        )
