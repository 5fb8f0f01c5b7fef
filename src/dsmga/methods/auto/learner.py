"""Learn the exact sparse model of a score, by sweeping from the base point to other points."""

import math
from collections.abc import Iterator
from itertools import combinations, cycle, product

import numpy as np

from dsmga.arrays import Genes, Group, Ints
from dsmga.methods.auto.climbing import opposite
from dsmga.methods.auto.guessing import Guesser
from dsmga.methods.auto.isolation import Isolator
from dsmga.methods.auto.probe import Probe, Test
from dsmga.methods.base import BATCH_CELLS, Step
from dsmga.methods.lockstep import lockstep
from dsmga.model.polynomial import MAX_ORDER, Key, Polynomial, literal
from dsmga.model.precision import Precision
from dsmga.model.forecast import forecast_terms

_DENSITIES = (0.5, 0.75, 0.5, 0.9, 0.5, 0.25)
"""The shares of variables that a sweep changes. High orders show in dense points, terms that cancel in sparse ones."""
_LARGEST_TABLE = 256


class Learner:
    """A sweep changes variables one after another until a prediction fails, mends the model, and goes on."""

    def __init__(
        self, sizes: Ints, base: Genes, base_score: float, precision: Precision, rng: np.random.Generator, width: int
    ) -> None:
        self.model = Polynomial(base, base_score)
        self.probe = Probe(self.model, precision)
        self.streak = 0
        """How many fresh points the model has predicted since it was last wrong."""
        self.sweeps = 0
        self.sizes, self._rng, self._width = sizes, rng, width
        self._movable = np.flatnonzero(sizes > 1)
        self._guesser = Guesser(self.probe, sizes)
        self._isolator = Isolator(self.probe, self._guesser)
        self._densities = cycle(_DENSITIES)
        self._flipped = np.zeros(len(sizes), np.bool_)
        self._progress: list[int] = []
        """For each sweep, how many variables it has passed."""
        self._gap = 1.0
        """The expected number of variables from one failed prediction to the next."""
        self._unexplained = 0

    @property
    def hopeless(self) -> bool:
        """The score has terms too large to learn, or fails or strays too often."""
        return (
            self._isolator.overflows >= 3
            or self.probe.failures > 20 + 0.25 * self.probe.tests
            or self._unexplained > 20 + self.probe.failures + 0.2 * len(self.model.terms)
        )

    def forecast(self) -> float:
        """Estimate the evaluations still needed, from the terms among the variables passed so far."""
        found = sum(self.model.orders[2:])
        singles = int((self.sizes - 1)[~self._flipped].sum())
        missing = forecast_terms(self.model.orders, self._progress, len(self._movable))
        return singles + missing * (self.probe.tests - self.model.orders[1] + 10) / (found + 2)

    def measure_groups(self, groups: list[Group]) -> Step[None]:
        """Measure every term within groups that are believed in, and drop the belief once it does not pay."""
        small = [group for group in groups if math.prod(self.sizes[list(group)].tolist()) <= _LARGEST_TABLE]
        misses = 0
        for group in small:
            yield from self._measure_singles(np.array(group))
            keys = [key for key in self._keys_within(group) if key not in self.model.measured]
            if keys:
                misses = 0 if (yield from self.probe.measure(keys)) else misses + 1
            if misses == 3:
                return

    def learn(self, streak: int) -> Step[None]:
        """Sweep until `streak` fresh points in a row are predicted."""
        yield from lockstep(self._sweeps(streak), self._width)

    def check(self, genes: Genes) -> Step[bool]:
        """Say whether a point is predicted; if not, learn from it."""
        changed = self._rng.permutation(np.flatnonzero(genes != self.model.base))
        test = yield from self.probe.test(changed, genes)
        if not math.isfinite(test.score) or not self.probe.is_wrong(test):
            return True
        yield from self._sweep(changed, genes)
        return False

    def _sweeps(self, streak: int) -> Iterator[Step[None]]:
        while self.streak < streak:
            density = next(self._densities) if self._progress else 1.0
            source = opposite(self.model.base, self.sizes, self._rng)
            order = self._rng.permutation(self._movable)
            yield self._sweep(order[: max(1, self._rng.binomial(len(order), density))], source)

    def _sweep(self, order: Ints, source: Genes) -> Step[None]:
        probe, number, clean = self.probe, len(self._progress), True
        self._progress.append(0)
        passed, run = 0, 0
        while passed < len(order):
            end = min(len(order), passed + max(1, int(0.7 * max(self._gap, run))))
            yield from self._measure_singles(order[passed:end])
            test = yield from probe.test(order[:end], source)
            if probe.is_wrong(test):
                test = yield from self._first_wrong(test, passed, source)
                end, self.streak = len(test.variables), 0
                self._gap += 0.2 * (run + end - passed - self._gap)
                explained = math.isfinite(test.score) and (yield from self._isolator.explain(test, order.item(end - 1)))
                self._unexplained += not explained
                # Leaving one out of the first sweep also keeps it from meeting a target before the model is checked.
                if not explained or (clean and number == 0):
                    order, end = np.delete(order, end - 1), end - 1
                clean, run = False, 0
            else:
                run += end - passed
            passed = self._progress[number] = end
        self.sweeps += 1
        if clean:
            self.streak += 1
            self._gap = max(self._gap, 2.0 * len(self._movable))

    def _first_wrong(self, wrong: Test, passed: int, source: Genes) -> Step[Test]:
        """Return the shortest wrong prefix, given that the first `passed` variables are right."""
        while passed + 1 < len(wrong.variables):
            middle = (passed + len(wrong.variables) + 1) // 2
            test = yield from self.probe.test(wrong.variables[:middle], source)
            if self.probe.is_wrong(test):
                wrong = test
            else:
                passed = middle
        return wrong

    def _measure_singles(self, variables: Ints) -> Step[None]:
        fresh = variables[~self._flipped[variables]].tolist()
        keys = [(one,) for variable in fresh for one in self._literals(variable)]
        step = max(1, BATCH_CELLS // len(self.sizes))
        for start in range(0, len(keys), step):
            yield from self.probe.measure(keys[start : start + step])
        self._flipped[fresh] = True

    def _literals(self, variable: int) -> list[int]:
        base = self.model.base.item(variable)
        return [literal(variable, choice) for choice in range(self.sizes.item(variable)) if choice != base]

    def _keys_within(self, group: Group) -> Iterator[Key]:
        for order in range(2, min(len(group), MAX_ORDER) + 1):
            for variables in combinations(sorted(group), order):
                yield from product(*map(self._literals, variables))
