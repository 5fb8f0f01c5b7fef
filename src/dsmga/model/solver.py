"""Maximise a sparse model: exactly where its width allows, otherwise by annealing and exact merging."""

from collections.abc import Generator, Mapping

import numpy as np

from dsmga.arrays import Genes, Ints
from dsmga.model.annealing import Annealer
from dsmga.model.elimination import eliminate, elimination_order, restrict
from dsmga.model.polynomial import Key, Polynomial

_EXACT_CELLS = 1 << 28
"""The most table cells that an exact solution may take, over all variables."""
_WIDEST_TABLE = 1 << 20
_MERGING_TABLE = 1 << 11
_LONGEST_RUN = 1_500_000_000
_MOST_WORK = 20_000_000_000
_AGREEING_RUNS = 6


class Solver:
    """Improves `best` one round at a time, with ever longer rounds, for one version of a model."""

    def __init__(self, model: Polynomial, sizes: Ints, rng: np.random.Generator, tolerance: float) -> None:
        self.version = model.version
        self.best = model.base
        self.proven = False
        self.rounds = 0
        self.agreeing = 0
        """How many independent runs came to the best value, or could add nothing to it."""
        self._model, self._sizes, self._rng, self._tolerance = model, sizes, rng, tolerance
        self._annealer: Annealer | None = None
        self._work = 0

    @property
    def settled(self) -> bool:
        return self.proven or self.agreeing >= _AGREEING_RUNS or self._work > _MOST_WORK

    def improve(self) -> Generator[None, None, Genes]:
        """Run one round and return `best`. Yields about once a second at the least."""
        terms = self._model.terms
        if self._annealer is None:
            cells = min(_WIDEST_TABLE, _EXACT_CELLS // len(self._sizes))
            if (order := elimination_order(terms, self._sizes, cells, self._rng, complete=True)) is not None:
                self.best = yield from eliminate(terms, self._sizes, self.best, order)
                self.proven = True
                return self.best
            self._annealer = Annealer(terms, self._sizes, self._model.base, self._rng)

        sweeps = int(min(200 * 1.3 ** min(self.rounds, 60), _LONGEST_RUN // self._annealer.sweep_work + 10))
        self.rounds += 1
        self._work += sweeps * self._annealer.sweep_work
        rival = yield from self._annealer.run(sweeps, heat=(1.0, 1.0, 3.0)[self.rounds % 3])
        record = self._model.predict(self.best)
        worse, better = sorted((self.best, rival), key=self._model.predict)
        # Where two good runs agree they are likely right, and the rest is narrow enough to solve.
        merged = yield from self._solve_part(restrict(terms, better, worse != better), better)
        if self._model.predict(merged) > record + self._tolerance:
            self.best, self.agreeing = merged, 0
        self.agreeing += self._model.predict(rival) >= self._model.predict(self.best) - self._tolerance
        return self.best

    def _solve_part(self, terms: Mapping[Key, float], genes: Genes) -> Generator[None, None, Genes]:
        order = elimination_order(terms, self._sizes, _MERGING_TABLE, self._rng, complete=False)
        return (yield from eliminate(terms, self._sizes, genes, order or []))
