"""Compare scores with the model."""

import math
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from dsmga.arrays import Genes, Ints
from dsmga.methods.steps import Step
from dsmga.model.polynomial import Key, Polynomial, literal, mixed
from dsmga.rounding import Rounding

_COMPANIONS = 8
"""The most unrelated variables to try beside a term whose own point failed."""


@dataclass(slots=True)
class Test:
    """A scored point, and the variables in which it leaves the base."""

    variables: Ints
    genes: Genes
    score: float
    error: float = 0.0
    """The score less the prediction, or 0 if that is only rounding, for this `version` of the model."""
    version: int = -1


class Probe:
    """The model being learned, and the two kinds of evaluation that teach it."""

    def __init__(self, model: Polynomial, sizes: Ints, rounding: Rounding) -> None:
        self.model, self.sizes, self.rounding = model, sizes, rounding
        self.literals = [
            [literal(variable, choice) for choice in range(size) if choice != base]
            for variable, (size, base) in enumerate(zip(sizes.tolist(), model.base.tolist(), strict=True))
        ]
        self.tests = 0
        self.failures = 0
        self.has_predicted = False
        """Whether the model was ever exactly right about a score that it had not seen before."""
        self._seen = {model.base_score}

    def test(self, variables: Ints, source: Genes) -> Step[Test]:
        """Score the base point with `variables` taken from `source`."""
        model = self.model
        genes = mixed(model.base, source, variables)
        score = self._count((yield genes))
        error = model.error(genes, score, len(variables), self.rounding)
        self._note_prediction(error, score, len(variables))
        return Test(variables, genes, score, error, model.version)

    def is_wrong(self, test: Test) -> bool:
        """Whether the model, as it is now, fails to predict a test."""
        model = self.model
        if test.version != model.version:
            test.version = model.version
            test.error = model.error(test.genes, test.score, len(test.variables), self.rounding)
        return test.error != 0

    def tolerance(self, changes: int) -> float:
        """Bound the rounding in a prediction near the base point."""
        return self.rounding.tolerance(abs(self.model.base_score) or self.rounding.largest, changes)

    def measure(self, keys: list[Key]) -> Step[list[Key]]:
        """Score terms on their own, and return those that changed the model."""
        scores = (yield np.array([self.model.point(key) for key in keys])).tolist()
        for at, key in enumerate(keys):
            if not math.isfinite(self._count(scores[at])):
                scores[at] = yield from self._score_in_company(key)
        return [key for key, score in zip(keys, scores, strict=True) if self.learn(key, score)]

    def measure_core(self, key: Key, unproven: int | None = None, known: Test | None = None) -> Step[Key | None]:
        """Measure a term, unless its test is `known`. If it is new, add and return its smallest wrong part.

        A term that took the credit for one of its parts would make all around it look like terms as well.
        If all its variables but one, `unproven`, have been shown to be needed, only that one is left out.
        """
        model = self.model
        genes = model.point(key) if known is None else known.genes
        score = self._count((yield genes)) if known is None else known.score
        if not math.isfinite(score) and not math.isfinite(score := (yield from self._score_in_company(key))):
            return None
        version, error = model.version, model.error(genes, score, len(key), self.rounding, alone=True)
        self._note_prediction(error, score, len(key))
        for part in combinations(key, len(key) - 1) if error and len(key) > 1 else ():
            if part in model.measured:
                continue
            doubted = unproven is None or len(part) == 1 or unproven not in [one >> 8 for one in part]
            if doubted and (smaller := (yield from self.measure_core(part, unproven))):
                return smaller
        return key if model.learn(key, score, self.rounding, error if model.version == version else None) else None

    def learn(self, key: Key, score: float) -> bool:
        return math.isfinite(score) and self.model.learn(key, score, self.rounding)

    def _score_in_company(self, key: Key) -> Step[float]:
        """Stand in for a term's own point, which failed, by one with an unrelated variable changed as well."""
        model = self.model
        near = set.union(*(model.graph.around[one >> 8] for one in key))
        unrelated = (other for other in model.measured if len(other) == 1 and other[0] >> 8 not in near)
        estimates: list[float] = []
        for other in list(islice(unrelated, _COMPANIONS)):
            genes = model.point(key + other)
            score = self._count((yield genes))
            estimate = score - model.predict(genes) + model.predict(model.point(key))
            # A companion may share an unknown term with this one, so two must agree.
            if any(abs(estimate - earlier) <= self.tolerance(len(key)) for earlier in estimates):
                return estimate
            estimates.append(estimate)
            if estimates == [-math.inf] * 2:
                break
        return -math.inf

    def _note_prediction(self, error: float, score: float, changes: int) -> None:
        if not self.has_predicted:
            self.has_predicted = (
                not error and changes > 1 and score not in self._seen.union(self.model.measured.values())
            )
            self._seen.add(score)

    def _count(self, score: float) -> float:
        self.tests += 1
        if math.isfinite(score):
            self.rounding.observe(score)
        else:
            self.failures += 1
        return score
