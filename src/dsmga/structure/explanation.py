"""What flips around one solution measured."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from dsmga.structure.records import Schema


class Effect(NamedTuple):
    """The solution's score minus its score with `variable` set to the choice `other`."""

    variable: int
    other: int
    size: float
    error: float = 0.0


class Interaction(NamedTuple):
    """How much more two variables do together than the sum of their parts.

    `gate`, if set, is the one of the two without which the other has no effect.
    """

    first: int
    second: int
    size: float
    error: float = 0.0
    gate: int | None = None


@dataclass(frozen=True)
class Explanation:
    """Effects and interactions around `solution`, in the units of the score."""

    solution: Schema
    score: float
    maximized: bool = True
    baseline: Schema | None = None
    baseline_score: float | None = None
    effects: tuple[Effect, ...] = ()
    interactions: tuple[Interaction, ...] = ()
    independent: tuple[tuple[int, int], ...] = ()
    untested: tuple[int, ...] = ()
    noise: float = 0.0

    def negated(self) -> "Explanation":
        """Return the same findings for the score with its sign flipped."""
        return replace(
            self,
            score=-self.score,
            maximized=not self.maximized,
            baseline_score=None if self.baseline_score is None else -self.baseline_score,
            effects=tuple(effect._replace(size=-effect.size) for effect in self.effects),
            interactions=tuple(pair._replace(size=-pair.size) for pair in self.interactions),
        )
