"""What a search method is, and what it may know."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, ClassVar

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Genes, Ints
from dsmga.methods.steps import Parallel, Step
from dsmga.rounding import Rounding
from dsmga.structure import Structure

BATCH_CELLS = 1 << 22
"""The most genes to put in one batch that is built only to be scored."""


@dataclass(slots=True)
class Workload:
    """How many evaluations run at once."""

    width: int = 1
    """The batch size, or the most that the caller has had in flight if that is more."""
    in_flight: int = 0


@dataclass(frozen=True)
class Context:
    """All that a search may know besides the scores that it receives."""

    sizes: Ints
    """Each variable's number of choices, from 1 to 256."""
    archive: Archive
    """Every evaluation so far, the user's own and those of earlier legs included."""
    blank: Structure
    """The variables' names and nothing else: findings are filled into a copy."""
    budget: int | None = None
    """The length of the archive at which the search is planned to be cut."""
    workload: Workload = field(default_factory=Workload)
    x0: Genes | None = None
    start: Genes | None = None
    """The run's first candidate. A method that `starts_unscored` may begin before that has a score."""
    structure: Structure | None = None
    """Groups and levels that the user believes in. They may be wrong."""
    feasible: Callable[[Genes], bool] | None = None
    until_converged: bool = False
    """No budget, time or target was given, so the search must end by its own rule."""
    noise: float = 0.0
    """The standard deviation of repeated scores."""
    ripple: float = 0.0
    """A difference up to this size follows no pattern, and counts as rounding."""

    @property
    def flips(self) -> int:
        """The number of single changes possible: n, for bits."""
        return int((self.sizes - 1).sum())

    @property
    def width(self) -> int:
        return self.workload.width

    @property
    def spent(self) -> int:
        """The evaluations so far, with those in flight."""
        return len(self.archive) + self.workload.in_flight

    def rounding(self) -> Rounding:
        """Return the rounding that the scores so far show."""
        return Rounding(self.archive.scores, max(self.archive.jitter, self.ripple))

    def in_parallel(self, steps: Iterator[Step[Any] | None]) -> Step[None]:
        """Run steps side by side. While there is one worker, taking them in turn is the same, and quicker."""
        for step in steps:
            if step is None or self.workload.width > 1:
                yield Parallel(chain([step], steps))
                return
            yield from step


class Search(ABC):
    """One run of a method: a deterministic function of its context, its seed and the scores it receives."""

    favourite: Genes | None = None
    """The best candidate by the search's own model of the score, if it has one. It need not have been scored.

    Under noise it enters every race, since a model knows more than single scores do.
    """

    def __init__(self, context: Context, rng: np.random.Generator) -> None:
        self.context = context
        self.rng = rng

    @abstractmethod
    def run(self) -> Step[str]:
        """Search; on converging, return a sentence that states the rule and how sure it is.

        Unless `context.until_converged`, a search that returns is started anew, so it may as well go on.
        """

    def spare(self) -> Step[None] | None:
        """Return a further step for a worker that `run` leaves idle. Without one, it tries a neighbour of the best."""
        return None

    @abstractmethod
    def structure(self) -> Structure:
        """Return what is known so far, at any yield, without changing the course of the search."""


class Method(ABC):
    """The settings of a method, as a frozen dataclass. One object can start any number of searches."""

    name: ClassVar[str]
    starts_unscored: ClassVar[bool] = False
    """Whether its search may begin before anything has a score, so that no worker waits for the first."""

    @abstractmethod
    def start(self, context: Context, rng: np.random.Generator) -> Search:
        """Return a search for the optimum."""

    def start_discovery(self, context: Context, rng: np.random.Generator) -> Search:
        """Return a search that ends once it knows the structure. By default that takes optimising."""
        return self.start(context, rng)
