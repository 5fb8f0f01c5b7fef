"""What a result holds beside its structure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from dsmga.arrays import Scores
from dsmga.messages import counted
from dsmga.records.digits import with_error
from dsmga.records.explanation import Gain

Direction = Literal["maximize", "minimize"]
Stop = Literal[
    "running",
    "target",
    "budget",
    "time",
    "exhausted",
    "converged",
    "stuck",
    "failures",
    "infeasible",
    "callback",
    "error",
]


@dataclass(eq=False)
class ResultRecord:
    """The data of `dsmga.Result`, which documents each field and adds the structure and the ways to show both."""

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
    gain: Gain | None = field(default=None, kw_only=True)

    @property
    def verdict(self) -> str:
        """The best score and what it cost, in words."""
        score = "No score" if self.x is None else f"Best score {with_error(self.fun, self.fun_error)}"
        return f"{score} after {counted(self.nfev, 'evaluation')}"
