"""Maximise a sparse model: exactly where its width allows, otherwise by annealing and exact merging."""

from collections.abc import Generator

import numpy as np

from dsmga.arrays import Genes, Ints
from dsmga.model.annealing import Annealer
from dsmga.model.elimination import eliminate, elimination_order
from dsmga.model.flat import FlatTerms
from dsmga.model.merging import merge

_EXACT_CELLS = 1 << 28
"""The most table cells that an exact solution may take, over all variables."""
_WIDEST_TABLE = 1 << 20
"""The most cells for one variable."""
_FIRST_SWEEPS, _GROWTH, _MOST_SWEEPS = 200, 1.3, 4_000
"""Each annealing run is longer than the last, since an easy model is solved by a short one."""
_LONGEST_RUN, _FEWEST_SWEEPS = 1_500_000_000, 10
"""A run on a large model is cut to so many inner steps, a few seconds, plus a few sweeps."""
_MOST_WORK = 20_000_000_000
"""Inner steps after which the solver settles for what it has."""
_AGREEING_RUNS, _QUIET_ROUNDS, _QUIET_ROUNDS_IF_ALONE = 6, 16, 96
"""It settles after so many rounds without a gain: the fewer if enough runs came to the best value."""
_RUNS_MERGED = 8
"""The most points in one merge. With more, too few variables vary in step."""
_QUICK_ROUNDS = 6
"""Rounds without a tabu walk. They solve most models."""
_TABU_UP_TO = 300
"""Variables. A tabu step looks at all of them."""


class Solver:
    """Improves `best` one round at a time, with ever longer rounds."""

    def __init__(self, terms: FlatTerms, start: Genes, sizes: Ints, rng: np.random.Generator, tolerance: float) -> None:
        self.terms, self.best = terms, start
        self.proven = False
        self.rounds = 0
        self.agreeing = 0
        """How many independent runs came to the best value."""
        self._sizes, self._rng, self._tolerance = sizes, rng, tolerance
        self._annealer: Annealer | None = None
        self.work = 0
        """Inner steps so far."""
        self._improved_at = 0
        self._sweeps = float(_FIRST_SWEEPS)
        self._runs: list[Genes] = []
        self._champions: list[Genes] = []
        """What the latest full sets of runs were merged into."""

    @property
    def settled(self) -> bool:
        quiet = self.rounds - self._improved_at
        patience = _QUIET_ROUNDS if self.agreeing >= _AGREEING_RUNS else _QUIET_ROUNDS_IF_ALONE
        return self.proven or quiet >= patience or self.work > _MOST_WORK

    def improve(self) -> Generator[None, None, Genes]:
        """Run one round and return `best`. Yields about once a second at the least."""
        terms = self.terms
        if self._annealer is None:
            cells = min(_WIDEST_TABLE, _EXACT_CELLS // len(self._sizes))
            if (order := elimination_order(terms, self._sizes, cells, self._rng, complete=True)) is not None:
                self.best = yield from eliminate(terms, self._sizes, self.best, order)
                self.proven = True
                return self.best
            self._annealer = Annealer(terms, self._sizes, self.best, self._rng)

        sweeps = min(int(self._sweeps), _LONGEST_RUN // self._annealer.sweep_work + _FEWEST_SWEEPS)
        self._sweeps = min(_GROWTH * self._sweeps, _MOST_SWEEPS)
        self.rounds += 1
        self.work += sweeps * self._annealer.sweep_work
        rival = yield from self._annealer.run(sweeps)
        if self.rounds > _QUICK_ROUNDS and len(self._sizes) <= _TABU_UP_TO:
            rival = yield from self._annealer.walk(rival, sweeps)
        self._runs.append(rival)
        merged = yield from self._merge(self._runs)
        # Fresh sets of runs escape what one set has in common. Their results are merged in turn.
        if len(self._runs) == _RUNS_MERGED:
            self._runs, self._champions = [], [merged, *self._champions[: _RUNS_MERGED - 2]]
            merged = yield from self._merge([self.best, *self._champions])
        if self.terms.value(merged) > self.terms.value(self.best) + self._tolerance:
            self.best, self.agreeing, self._improved_at = merged, 0, self.rounds
        self.agreeing += self.terms.value(rival) >= self.terms.value(self.best) - self._tolerance
        return self.best

    def _merge(self, points: list[Genes]) -> Generator[None, None, Genes]:
        ranked = np.array(sorted(points, key=self.terms.value, reverse=True))
        return (yield from merge(self.terms, ranked, self._rng)) if len(points) > 1 else points[0]
