"""Spend evaluations where the fit is in doubt: on the moves from its optimum that may or may not gain."""

import math

import numpy as np

from dsmga.arrays import Floats, Genes
from dsmga.methods.base import Context
from dsmga.methods.climbing import all_moves
from dsmga.methods.fitted.sample import even_frequencies, refit
from dsmga.methods.sampling import flipped
from dsmga.methods.steps import Repeat, Step
from dsmga.model.annealing import Annealer
from dsmga.model.fit.regression import SparseFit
from dsmga.model.fit.terms import NONE, Contrasts
from dsmga.model.flat import FlatTerms
from dsmga.model.merging import components
from dsmga.model.solver import Solver

_DRAWS = 32
"""From the posterior of the coefficients."""
_RUNS, _SWEEPS = 12, 40
"""Short annealing runs end near the optimum, and differ from it by the larger moves that lose least."""
_WORTH_KNOWING = 0.005
"""A move is contested if knowing its gain is worth this share of the noise."""
_SCORES_PER_MOVE = 25
_LIKELY = 0.3
"""The chance from which a term is passed to the solver."""
_NOTHING = 1e-3
"""Standard errors. What is left where terms cancel would only mislead the annealer."""
_SHARPER = 0.7
"""An experiment is made only if its errors would be at most this share of the fit's."""


class Contest:
    """The contested moves from the optimum of a fit. `terms` are the fit as the solver had it."""

    def __init__(
        self, context: Context, rng: np.random.Generator, fit: SparseFit, terms: FlatTerms, best: Genes
    ) -> None:
        self._context, self._rng, self._fit, self._terms, self._best = context, rng, fit, terms, best
        self._moved = np.zeros((0, len(best)), np.uint8)
        """The optimum after each move, the most contested first."""
        self._gains = np.zeros((_DRAWS, 0))

    def find(self) -> Step[None]:
        """This costs no evaluations."""
        fit, best, sizes = self._fit, self._best, self._context.sizes
        moved = [flipped(best, [move]) for move in all_moves(best, sizes, range(len(best)))]
        if len(self._terms.coefficients):
            annealer, (first, second) = Annealer(self._terms, sizes, best, self._rng), self._terms.pairs()
            one, other = self._terms.variables[first], self._terms.variables[second]
            for _ in range(_RUNS):
                rival = yield from annealer.run(_SWEEPS)
                differs = rival != best
                both = differs[one] & differs[other]
                labels = components(len(best), one[both], other[both])
                moved += [np.where(labels == label, rival, best) for label in np.flatnonzero(np.bincount(labels) > 1)]
        rows = np.array([best, *{row.tobytes(): row for row in moved}.values()])
        draws = fit.means + np.sqrt(fit.variances) * self._rng.normal(size=(_DRAWS, len(fit.terms)))
        values = fit.predict(rows, draws)
        gains = values[:, 1:] - values[:, :1]
        worth = np.maximum(gains, 0).mean(axis=0)
        order = np.argsort(-worth, kind="stable")[: np.count_nonzero(worth > _WORTH_KNOWING * fit.unexplained)]
        self._moved, self._gains = rows[1:][order], gains[:, order]

    def contenders(self) -> Genes:
        """Return for each draw the optimum with the moves that gain in that draw (Thompson sampling)."""
        ranked = np.argsort(-self._gains, axis=1, kind="stable")
        gaining = (
            self._apart(order[gains[order] > 0].tolist()) for order, gains in zip(ranked, self._gains, strict=True)
        )
        return np.array([self._best, *(self._with(moves) for moves in gaining)])

    def decide(self, count: int) -> Step[Genes]:
        """Score random sets of the moves, so that each score informs on all, and return the best of a fit to those."""
        context, moves = (
            self._context,
            np.array(self._apart(list(range(len(self._moved))))[: count // _SCORES_PER_MOVE], np.int64),
        )
        if (
            not len(moves)
            or 2 * self._fit.unexplained > _SHARPER * math.sqrt(count) * self._gains[:, moves].std(axis=0).max()
        ):
            return self._best
        sizes = np.full(len(moves), 2)
        made = self._rng.integers(2, size=(count, len(moves)), dtype=np.uint8)
        rows = np.array([self._with(moves[some > 0].tolist()) for some in made])
        fit = SparseFit(Contrasts(even_frequencies(sizes)))
        yield from refit(fit, made, (yield Repeat(rows) if context.noise else rows))
        # A move too small to stand out is still more likely to have the sign that it showed.
        coefficients = np.where(fit.terms[:, 1] == NONE, fit.estimates, fit.means)
        solver = yield from solved(fit, coefficients, np.zeros(len(moves), np.uint8), self._rng, math.inf)
        return self._with(moves[solver.best > 0].tolist())

    def _apart(self, moves: list[int]) -> list[int]:
        """Keep the moves that share no variable with an earlier one."""
        kept, taken = [], np.zeros(len(self._best), np.bool_)
        for move in moves:
            if not (taken & (changed := self._moved[move] != self._best)).any():
                kept.append(move)
                taken |= changed
        return kept

    def _with(self, moves: list[int]) -> Genes:
        return self._best ^ np.bitwise_xor.reduce(self._moved[moves] ^ self._best, axis=0)


def solved(fit: SparseFit, coefficients: Floats, start: Genes, rng: np.random.Generator, work: float) -> Step[Solver]:
    """Maximise a fit's main effects and likely terms, with about so many inner steps, and no worse than `start`."""
    likely = (coefficients != 0) & ((fit.chances > _LIKELY) | (fit.terms[:, 1] == NONE))
    likely[likely] = fit.contrasts.affordable(fit.terms[likely], coefficients[likely])
    terms = fit.contrasts.around(start, fit.terms[likely], coefficients[likely])
    nothing = (np.abs(terms.coefficients) < _NOTHING * fit.error)[terms.owners]
    terms = terms.given(np.zeros_like(nothing), false=nothing)
    solver = Solver(terms, start, fit.contrasts.sizes, rng, 1e-9)
    while not solver.settled and solver.work <= work:
        yield from solver.improve()
    return solver
