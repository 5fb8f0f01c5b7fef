"""What a step of a search may yield. The optimizer's scheduler answers each of these."""

import sys
from collections.abc import Callable, Generator, Iterable
from typing import Any, NamedTuple, TypeVar

from dsmga.arrays import Genes

T = TypeVar("T")

Step = Generator[Any, Any, T]
"""A piece of a search, suspended while it waits. Steps compose with `yield from`.

| It yields | It receives |
|---|---|
| One candidate | Its score, as a float. Higher is better, and `FAILED` marks a failed or infeasible candidate. |
| Candidates as rows | An array of their scores. A candidate that was scored before costs nothing. |
| `Repeat(rows)` | An array of fresh scores. |
| `Parallel(steps)` | None, once all those steps have ended. |
| A `Job`, through its `run` | None, once the job has ended or paused. |
| None | None. Long work yields this every second or so, so that limits and Ctrl-C can act. |
"""

UNLIMITED = sys.maxsize


class Repeat(NamedTuple):
    """Candidates to score afresh, whatever the cache holds."""

    rows: Genes


class Parallel(NamedTuple):
    """Steps that may run side by side. The next is drawn only when a worker is free, so it can use the latest scores.

    None among the steps means that there is nothing to start until more scores are in.
    """

    steps: Iterable[Step[Any] | None]
    most: int = UNLIMITED
    """How many of them may run at once."""


class Job:
    """A step, with all the steps that it starts, that can be paused and continued.

    `via`, if given, is a step that scores the job's candidates in its own way: decoded, say, or averaged.
    `recode`, if given, then turns all candidates into the run's own genes, repeats and those of inner jobs too.
    `view`, if given, gives the job and its inner jobs other scores for those, once the run has its own.
    A job that `may_stall` is paused as `stuck` once it only offers candidates that are known or infeasible.
    """

    def __init__(
        self,
        step: Step[Any],
        via: Callable[[Genes], Step[Any]] | None = None,
        may_stall: bool = False,
        recode: Callable[[Genes], Genes] | None = None,
        view: Callable[[Genes | Repeat], Any] | None = None,
    ):
        self.step, self.via, self.may_stall, self.recode, self.view = step, via, may_stall, recode, view
        self.finished = self.stuck = False
        self.result: Any = None
        self.is_paused = True
        self.allowance = 0
        """How many more evaluations the run may start before the job pauses."""
        self.until_score: float | None = None
        self.background = False
        # The scheduler keeps the rest.
        self.lineage: tuple[Job, ...] = ()
        """This job and those that it runs within."""
        self.owner: Any = None
        """The step that waits for it."""
        self.parked: list[Any] = []

    def run(self, evaluations: int = UNLIMITED, until_score: float | None = None) -> Step[Any]:
        """Wait until the run has started so many evaluations, or any score is that high. Return the result, if any."""
        if not self.finished and evaluations > 0:
            self.allowance, self.until_score, self.background, self.stuck = evaluations, until_score, False, False
            yield self
        return self.result

    def run_in_background(self, evaluations: int = UNLIMITED) -> Step[None]:
        """Go on at once, and leave to the job only those workers that no other step can use."""
        if not self.finished and evaluations > 0:
            self.allowance, self.until_score, self.background = evaluations, None, True
            yield self

    def pause(self) -> None:
        self.is_paused = True


def scored(batch: Genes | Repeat) -> Step[Any]:
    """Return the step that only asks for these scores."""
    return (yield batch)
