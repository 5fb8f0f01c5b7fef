"""How each candidate stands by its metrics: their medians over its repeats, the limits, and the Pareto front."""

import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dsmga.archive import Metrics
from dsmga.arrays import Floats, Genes, Ints
from dsmga.records.scoring import Scoring


@dataclass(slots=True, eq=False)
class Standing:
    """One candidate: the evaluations of it that scored, and what they say together."""

    indices: list[int]
    answers: list[Metrics]
    metrics: Metrics
    abides: bool = True
    """Whether `metrics` keep every limit."""


class Standings:
    """Takes the answers that scored, in order."""

    def __init__(self, scoring: Scoring) -> None:
        self.scoring = scoring
        self.by_key: dict[bytes, Standing] = {}

    def add(self, index: int, key: bytes, genes: Genes, metrics: Metrics) -> Standing:
        if (standing := self.by_key.get(key)) is None:
            standing = self.by_key[key] = Standing([index], [metrics], metrics)
        else:
            standing.indices.append(index)
            standing.answers.append(metrics)
            standing.metrics = _medians(standing.answers)
        standing.abides = not self.scoring.limits or not self.scoring.broken(genes, standing.metrics)
        return standing

    def gains(self, standings: Iterable[Standing]) -> Floats:
        """Return a row of scores for each candidate, with higher better."""
        names = self.scoring.names
        rows = [[standing.metrics[name] for name in names] for standing in standings]
        return np.array(rows, float).reshape(-1, len(names)) * self.scoring.signs

    def front(self) -> list[Standing]:
        """Return the candidates within the limits that no other beats, the best in the first score first."""
        abiding = [standing for standing in self.by_key.values() if standing.abides]
        return [abiding[at] for at in unbeaten(self.gains(abiding)).tolist()]


def unbeaten(gains: Floats) -> Ints:
    """Return the rows that no other matches in every column and beats in one, in falling order of the columns.

    >>> unbeaten(np.array([[1, 3], [2, 2], [1, 2], [2, 2], [3, 0]])).tolist()
    [4, 1, 3, 0]
    """
    left, kept = np.lexsort(-gains.T[::-1]), [np.empty(0, np.int64)]
    while len(left):  # In this order, no later row beats the first.
        rows = gains[left]
        kept.append(left[(rows == rows[0]).all(axis=1)])
        left = left[(rows > rows[0]).any(axis=1)]
    return np.concatenate(kept)


def _medians(answers: list[Metrics]) -> Metrics:
    """A median is not moved by a cold start or a rare slow run."""

    def middle(values: list[Any]) -> Any:
        if all(value == values[0] for value in values):
            return values[0]
        if all(type(value) in (int, float) for value in values):
            return statistics.median(values)
        return statistics.mode(values) if all(isinstance(value, bool | str) for value in values) else values[0]

    return {name: middle([answer[name] for answer in answers if name in answer]) for name in answers[0]}
