"""Compare scores with the model."""

import math
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Genes, Ints
from dsmga.methods.base import Step
from dsmga.model.graph import Graph
from dsmga.model.polynomial import Key, Polynomial
from dsmga.model.precision import Precision


class Test(NamedTuple):
    """A scored point, and the variables in which it leaves the base."""

    variables: Ints
    genes: Genes
    score: float


class Probe:
    """The model being learned, with its graph, and the two kinds of evaluation that teach it."""

    def __init__(self, model: Polynomial, precision: Precision) -> None:
        self.model, self.precision = model, precision
        self.graph = Graph(len(model.base))
        self.tests = 0
        self.failures = 0

    def test(self, variables: Ints, source: Genes) -> Step[Test]:
        """Score the base point with `variables` taken from `source`."""
        genes = self.model.base.copy()
        genes[variables] = source[variables]
        return Test(variables, genes, self._count((yield genes[np.newaxis]).item()))

    def is_wrong(self, test: Test) -> bool:
        """Whether the model, as it is now, fails to predict a test."""
        return abs(test.score - self.model.predict(test.genes)) > self.precision.tolerance(len(test.variables))

    def measure(self, keys: list[Key]) -> Step[list[Key]]:
        """Score terms on their own, and return those that changed the model."""
        scores = yield np.array([self.model.point(key) for key in keys])
        return [key for key, score in zip(keys, scores.tolist(), strict=True) if self.learn(key, self._count(score))]

    def learn(self, key: Key, score: float) -> bool:
        changed = math.isfinite(score) and self.model.learn(key, score, self.precision.tolerance(len(key)))
        if changed and len(key) > 1:
            self.graph.link([one >> 8 for one in key])
        return changed

    def _count(self, score: float) -> float:
        self.tests += 1
        if math.isfinite(score):
            self.precision.observe(score)
        else:
            self.failures += 1
        return score
