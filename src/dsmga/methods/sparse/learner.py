"""Learn the exact sparse model of a score, by sweeping from the base point to other points."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, product
from operator import sub

import numpy as np

from dsmga.arrays import Genes, Group
from dsmga.methods.base import Context
from dsmga.methods.climbing import Climb, opposite
from dsmga.methods.sparse.guessing import Guesser
from dsmga.methods.sparse.isolation import Isolator
from dsmga.methods.sparse.probe import Probe, Test
from dsmga.methods.sparse.singles import Singles
from dsmga.methods.sparse.sweep import Sweep
from dsmga.methods.steps import Step
from dsmga.model.forecast import forecast_terms
from dsmga.model.polynomial import MAX_ORDER, Polynomial, mixed

_DENSITIES = (0.5, 0.75, 0.35, 0.9, 0.5, 0.2)
"""The shares of variables that a sweep changes. High orders show in dense points, terms that cancel in sparse ones."""
_STRIDE = 0.7
"""A stride's share of the expected way to the next failed prediction: about ln 2, so that half of them fail."""
_GAP_MEMORY = 0.8
"""The weight that the expected way keeps at each failed prediction."""
_LARGEST_TABLE = 256
"""The most settings of a given group that are all measured."""
_MOST_EMPTY_GROUPS = 3
"""After so many given groups in a row without a term, the rest are not believed."""
_SWEEPS_REVISITED = 16
"""How many recent sweeps, besides the first, are checked again after new terms."""
_DEEPEST = 20
"""How many searches for cancelling terms may be nested."""
_MOST_OVERFLOWS = 3
"""So many terms above `MAX_ORDER` show that the score is not sparse."""
_BAD_LUCK, _MOST_FAILED, _MOST_UNEXPLAINED = 20, 0.25, 0.2
"""The learner gives up once, beyond a few, these shares of tests fail, or of misses per term stay unexplained."""
_FIRST_TESTS, _FIRST_TERMS = 10, 2
"""Added to the counts, so that a term is priced at 5 evaluations before any is found."""
_EARLY = 3
"""Until so many tests per single change, a forecast rests on few terms, and is cut down since waiting costs little."""


class Learner:
    """A sweep changes variables one after another until a prediction fails, mends the model, and goes on."""

    def __init__(self, context: Context, top: Climb, rng: np.random.Generator) -> None:
        self.sizes = sizes = context.sizes
        self.model = Polynomial(top.genes, top.score)
        self.probe = Probe(self.model, sizes, context.rounding())
        self.streak = 0
        """How many random points the model has predicted since it was last wrong."""
        self.fresh = 0
        """How many of those had not been scored before. Only they are evidence."""
        self.refuted = False
        """A score is known that no term explains."""
        self._drawn: set[bytes] = set()
        self.finished_sweeps = 0
        self._top, self._rng, self._context = top, rng, context
        self._movable = np.flatnonzero(sizes > 1)
        self._singles = Singles(self.probe, top)
        self._isolator = Isolator(self.probe, Guesser(self.probe, context.workload), context.workload)
        self._densities = cycle(_DENSITIES)
        self._sweeps: list[Sweep] = []
        self._resting: list[Sweep] = []
        """Finished sweeps whose scores may yet show terms that cancelled."""
        self._clues: dict[int, int] = {}
        """For a variable, the prefix of the first sweep after which the climb has already tried it."""
        self._reached = np.zeros(len(sizes), np.bool_)
        self._given = self.model.orders.copy()
        """The terms by order that were found in given groups, and so say nothing of how many others there are."""
        self._gap = 1.0
        """The expected number of variables from one failed prediction to the next."""
        self._unexplained = 0

    @property
    def hopeless(self) -> bool:
        """The score has terms too large to learn, or fails or strays too often."""
        return (
            self.refuted
            or self._isolator.overflows >= _MOST_OVERFLOWS
            or self.probe.failures > _BAD_LUCK + _MOST_FAILED * self.probe.tests
            or self._unexplained > _BAD_LUCK + self.probe.failures + _MOST_UNEXPLAINED * len(self.model.terms)
        )

    def forecast(self) -> float:
        """Estimate the evaluations still needed, from the terms among the variables passed so far."""
        if not self._sweeps:
            return self._singles.missing
        price = (self.probe.tests - self._singles.measured + _FIRST_TESTS) / (sum(self.model.orders[2:]) + _FIRST_TERMS)
        earliness = _EARLY * self._singles.total / max(self.probe.tests, 1)
        return self._singles.missing + self.missing_terms() * price / (1 + earliness**2)

    def missing_terms(self) -> float:
        """Estimate how many terms are still unknown."""
        found = list(map(sub, self.model.orders, self._given))
        return forecast_terms(found, int(np.count_nonzero(self._reached)), len(self._movable))

    def measure_groups(self, groups: Sequence[Group]) -> Step[None]:
        """Measure every term within groups that are believed in, and drop the belief once it does not pay."""
        misses = 0
        for group in groups:
            if misses < _MOST_EMPTY_GROUPS and math.prod(self.sizes[list(group)].tolist()) <= _LARGEST_TABLE:
                yield from self._singles.measure(list(group))
                scopes = (scope for order in range(2, MAX_ORDER + 1) for scope in combinations(group, order))
                keys = (
                    key for scope in scopes for key in product(*(self.probe.literals[variable] for variable in scope))
                )
                if fresh := [key for key in keys if key not in self.model.measured]:
                    misses = 0 if (yield from self.probe.measure(fresh)) else misses + 1
                self._given = self.model.orders.copy()

    def learn(self, streak: int) -> Step[None]:
        """Sweep until `streak` random points in a row are predicted."""
        if not self._sweeps:
            yield from self._singles.sample()
        yield from self._context.in_parallel(self._tasks(streak))

    def check(self, genes: Genes) -> Step[None]:
        """Score a point, and learn from it if it is not predicted."""
        sweep = Sweep(self.probe, self._rng.permutation(np.flatnonzero(genes != self.model.base)), genes)
        test = yield from sweep.test(len(sweep.order))
        if math.isfinite(test.score) and self.probe.is_wrong(test):
            yield from self._mend(sweep, test)
            yield from self._complete(sweep, drawn=False)

    def _tasks(self, streak: int) -> Iterator[Step[None]]:
        while self.streak < streak:
            if self._sweeps:
                order = self._rng.permutation(self._movable)
                order = order[: max(1, self._rng.binomial(len(order), next(self._densities)))]
                self._sweeps.append(Sweep(self.probe, order, opposite(self.model.base, self.sizes, self._rng)))
            else:
                self._sweeps.append(self._first_sweep())
            yield self._complete(self._sweeps[-1], drawn=True)

    def _first_sweep(self) -> Sweep:
        """Undo the climb's moves, last first, and then change the rest. Each trial of the climb is then a free test."""
        top = self._top
        tried = np.array(list(top.gains)[::-1], np.int64)
        moved = top.start[tried] != top.genes[tried]
        if self._context.width == 1:
            self._clues = dict(zip(tried[~moved].tolist(), np.cumsum(moved)[~moved].tolist(), strict=True))
        source = np.where(top.start != top.genes, top.start, opposite(top.genes, self.sizes, self._rng))
        return Sweep(self.probe, np.concatenate([tried[moved], self._rng.permutation(tried[~moved])]), source)

    def _complete(self, sweep: Sweep, drawn: bool) -> Step[None]:
        """Take a sweep to its end, then go back to what its terms have shown up in earlier ones."""
        version, unexplained, run = self.model.version, self._unexplained, 0
        first = drawn and sweep is self._sweeps[0]
        unseen = drawn and not first and self._is_unseen(sweep)
        # On traps the first sweep would end at the optimum, and a run with a target would stop there with its last
        # group unlearned. So that sweep slows down near its end, and leaves out one variable that has just gained.
        holds_back = first
        while sweep.passed < len(sweep.order):
            start = sweep.passed
            room = (len(sweep.order) - start) // (3 if holds_back else 1)
            end = start + max(1, min(room, int(_STRIDE * max(self._gap, run))))
            if self._singles.missing:
                yield from self._singles.add(sweep.order[start:end].tolist(), sweep.order[end:])
            self._reached[sweep.order[start:end]] = True
            test = yield from sweep.test(end)
            if first and end == start + 1 and (clue := (yield from self._wrong_clue(sweep))):
                yield from self._mend(sweep, test, clue)
            elif self.probe.is_wrong(test):
                yield from self._mend(sweep, test)
            else:
                sweep.passed, run = end, run + end - start
                continue
            self._gap += (1 - _GAP_MEMORY) * (max(1, run + sweep.passed - start) - self._gap)
            run = 0
            past_the_climb = sweep.passed > max(start, len(self._movable) - len(self._clues))
            if holds_back and past_the_climb and sweep.last_step_gained():
                sweep.passed, holds_back = sweep.passed - 1, False
                sweep.leave_out_next()
        self.finished_sweeps += 1
        if self.model.version != version:
            yield from self._revisit()
            self._resting = [*self._resting[:1], *self._resting[1:][-_SWEEPS_REVISITED:], sweep]
        elif drawn and self._unexplained == unexplained:
            self.streak, self.fresh = self.streak + 1, self.fresh + unseen
            self._gap = max(self._gap, 2.0 * len(self._movable))  # So long that the next sweep takes one stride.

    def _wrong_clue(self, sweep: Sweep) -> Step[Test | None]:
        """Return the climb's own trial of the next variable, which costs nothing, if the model gets that wrong."""
        variable = sweep.order.item(sweep.passed)
        if self._clues.get(variable, math.inf) > sweep.passed:
            return None
        variables = sweep.order[: self._clues[variable] + 1].copy()
        variables[-1] = variable
        test = yield from self.probe.test(variables, sweep.source)
        return test if self.probe.is_wrong(test) else None

    def _mend(self, sweep: Sweep, test: Test, *clues: Test) -> Step[None]:
        """Find the variable at which a sweep goes wrong, and pass it once it is explained, or else leave it out."""
        test = yield from sweep.first_wrong(test)
        tests = [test, *clues]
        scored = all(math.isfinite(one.score) for one in tests)
        self._end_streak(scored)
        if scored and (yield from self._isolator.explain(tests, test.variables.item(-1), lambda: self._restore(sweep))):
            sweep.passed += 1
        else:
            self._unexplained += 1
            sweep.leave_out_next()
        self._end_streak(scored)

    def _end_streak(self, missed: bool) -> None:
        if missed:
            self.streak = self.fresh = 0

    def _is_unseen(self, sweep: Sweep) -> bool:
        """Whether a sweep's end is a candidate that was neither scored nor drawn before."""
        archive = self._context.archive
        key = archive.key(mixed(self.model.base, sweep.source, sweep.order))
        unseen = key not in self._drawn and archive.lookup(key) is None
        self._drawn.add(key)
        return unseen

    def _restore(self, sweep: Sweep) -> Step[None]:
        """A new term among passed variables had cancelled with another. Find that before searching on."""
        if sweep.depth < _DEEPEST and not sweep.holds():
            yield from self._reopen(sweep.head())

    def _reopen(self, sweep: Sweep) -> Step[None]:
        while (test := sweep.reopened()) is not None:
            self._isolator.note_cancelling()
            yield from self._mend(sweep, test)

    def _revisit(self) -> Step[None]:
        """Mend the earlier sweeps that new terms have made wrong."""
        resting, self._resting = self._resting, []  # Searches beside this one must not take them up too.
        for sweep in resting:
            yield from self._reopen(sweep)
        self._resting = resting + self._resting
