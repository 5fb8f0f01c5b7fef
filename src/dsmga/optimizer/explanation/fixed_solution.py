"""Explain a solution that the user brings."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import ClassVar

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.methods.base import Context, Method, Search
from dsmga.methods.repeats import finite_samples
from dsmga.methods.steps import UNLIMITED, Step
from dsmga.optimizer.explanation.flipping import Flipper
from dsmga.optimizer.explanation.measuring import Measurer, measuring_cost
from dsmga.optimizer.noise.blocks import MOST_TURNS, Blocks
from dsmga.optimizer.noise.verdict import LEAST_TURNS, error_of, gain_of
from dsmga.optimizer.results import Answer
from dsmga.structure import Gain, Structure

BREADTH = 100
"""Pairs are tested among this many variables: those with the largest effects."""


@dataclass(frozen=True)
class Explain(Method):
    """Measures around `x0` and searches for nothing. With a `baseline`, only the changes from it are flipped."""

    name: ClassVar[str] = "explain"
    starts_unscored: ClassVar[bool] = True
    takes_scales: ClassVar[bool] = True
    baseline: tuple[int, ...] | None = None

    def start(self, context: Context, rng: np.random.Generator) -> Search:
        if (solution := context.x0) is None:
            raise ValueError("There is no solution to explain. Pass it as x0.")
        baseline = None if self.baseline is None else np.array(self.baseline, solution.dtype)
        return (_Measuring if context.noise else _Flipping)(context, rng, solution, baseline)


class _Explaining(Search):
    def __init__(self, context: Context, rng: np.random.Generator, solution: Genes, baseline: Genes | None) -> None:
        super().__init__(context, rng)
        self._solution, self._baseline = solution, baseline
        self._both = [solution] if baseline is None else [solution, baseline]

    def run(self) -> Step[str]:
        scores = yield np.array(self._both)
        if scores[0] == FAILED:
            raise ValueError("The solution to explain failed to score. Pass one that the objective accepts.")
        yield from self._explain()
        return "Made the flips that the explanation needs."

    @abstractmethod
    def _explain(self) -> Step[None]: ...


class _Flipping(_Explaining):
    @cached_property
    def _flipper(self) -> Flipper:
        return Flipper(self.context, lambda: self._solution, self._baseline, BREADTH)

    def structure(self) -> Structure:
        archive, blank = self.context.archive, self.context.blank
        scores = [finite_samples(archive, genes)[:1].tolist() for genes in self._both]
        if not scores[0]:
            return blank
        gain = Gain(*[scores[0][0] - scores[1][0]] * 3) if len(scores) > 1 and scores[1] else None
        return self._flipper.explained(blank, Answer(self._solution, scores[0][0], gain=gain))

    def _explain(self) -> Step[None]:
        end = self.context.budget or UNLIMITED
        yield from self._flipper.effects(end)
        yield from self._flipper.pairs(end)


class _Measuring(_Explaining):
    @cached_property
    def _blocks(self) -> Blocks:
        return Blocks(self.context, self.rng)

    @cached_property
    def _measurer(self) -> Measurer:
        return Measurer(self.context, self._blocks, self._solution, self._baseline)

    def structure(self) -> Structure:
        context, solution, baseline = self.context, self._solution, self._baseline
        if not (level := self._blocks.level(solution)).samples:
            return context.blank
        gain = None if baseline is None else gain_of(self._blocks.lead(solution, baseline))
        return self._measurer.explained(context.blank, Answer(solution, level.mean, error_of(level, context), gain))

    def _explain(self) -> Step[None]:
        context = self.context
        end = context.budget or context.spent + measuring_cost(context, self._baseline, self._solution) + 2 * MOST_TURNS
        if self._baseline is not None:
            turns = max(LEAST_TURNS, min(MOST_TURNS, (end - context.spent) // 8))
            yield from self._blocks.measure(repeat(self._both, turns), end)
        yield from self._measurer.run(end)
        yield from self._blocks.measure(repeat(self._both, LEAST_TURNS - self._blocks.count(self._solution)), end)
