"""Objectives that are a linear gain up to a limit, and fall short of it beyond: a budget with any penalty."""

from collections.abc import Callable, Iterator

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Flags, Genes, Scores
from dsmga.methods.ascent import Solution
from dsmga.methods.base import BATCH_CELLS, Context
from dsmga.methods.climbing import neighbour_scores
from dsmga.methods.knapsack.boundary import Boundary
from dsmga.methods.knapsack.planes import Plane, highest_under
from dsmga.methods.steps import Step

_LEARNED_UP_TO = 400
"""Single changes. A boundary's belief holds the square of that."""
_RETRY_GROWTH = 4
"""Where no gain was found, the test is repeated once the run is this many times as long."""
_QUIET_PER_CHANGE, _MOST_QUIET = 5, 1_000
"""Trials without a gain that end a turn: so many for each single change, up to a limit."""
_RETREATS = (1 / 3, 1 / 6, 1 / 12)
"""Shares of the variables. The tighter the limit, the fewer changes lead away from it."""
_SAMPLE = 2_000
"""The most earlier evaluations that a plane or a boundary is held against."""
_EXACT_STATES, _DRAWN_STATES = 20_000, 200
"""The partial solutions that the solver keeps: for two measured planes, and for a limit that was only drawn."""
_STEEPNESS = 30
"""How much more a unit of slack counts than a typical gain, so that a drawn limit is kept."""


class KnapsackSearch:
    """Finds the gain's plane, and then the best point within the limit. It reads scores, not only ranks."""

    def __init__(self, context: Context, rng: np.random.Generator) -> None:
        self._context, self._rng = context, rng
        self._changes = context.flips
        self._gain: Plane | None = None
        self._tolerance = 0.0
        self.found = False
        """Whether the scores have shown a linear gain."""
        self._due_at = self._wait = 0

    @property
    def _has_unknown_limit(self) -> bool:
        return self._gain is not None and self._changes <= _LEARNED_UP_TO

    def take_turn(self, climb: Callable[[Genes], Step[Solution]]) -> Step[None]:
        """Look for a gain behind the best point, or explore its limit. Fruitless turns come ever more seldom."""
        archive = self._context.archive
        if archive.best is None or len(archive) < self._due_at:
            return
        if not self.found:
            yield from self.discover((yield from climb(archive.best_row())))
            self._due_at = _RETRY_GROWTH * len(archive)
        if self._has_unknown_limit:
            record = archive.best_score
            trials = yield from self.explore()
            self._wait = trials if archive.best_score > record else max(trials, 2 * self._wait)
            self._due_at = len(archive) + self._wait

    def discover(self, top: Solution) -> Step[None]:
        """Look for the gain behind a local optimum. If the penalty is linear too, score the best point under both."""
        context = self._context
        if (inner := (yield from self._retreat(top))) is None or (gain := (yield from self._plane(inner))) is None:
            return
        self.found, peak = True, gain.peak(context.sizes)
        outer = Solution(peak, (yield peak[None]).item())
        if self._on(gain, peak, outer.score):
            return
        if outer.score > FAILED and (penalised := (yield from self._plane(outer))) is not None:
            best = highest_under(gain, penalised, context.sizes, _EXACT_STATES)
            score = (yield best[None]).item()
            if score >= min(gain.at(best), penalised.at(best)) - self._tolerance:
                return
        self._gain = gain

    def explore(self) -> Step[int]:
        """Score the best points under plausible limits until that has long brought nothing; return the trials."""
        context, archive, gain = self._context, self._context.archive, self._gain
        assert gain is not None
        rows, scores = self._sample()
        boundary = Boundary(gain, archive.best_row(), context.sizes)
        for row, inside in zip(rows, self._on(gain, rows, scores), strict=True):
            boundary.observe(row, inside)
        unit, trials, gained_at = np.ptp(gain.table, axis=1).mean() * _STEEPNESS, 0, 0

        def trial() -> Step[None]:
            nonlocal trials, gained_at
            record = archive.best_score
            lead = Plane((gain.constant - record) / unit, gain.table / unit)
            genes = highest_under(lead, boundary.draw(self._rng), context.sizes, _DRAWN_STATES)
            score = yield genes
            boundary.observe(genes, bool(self._on(gain, genes, score)))
            if score == FAILED and not context.allows(genes):
                self._bisect(boundary, archive.best_row(), genes)
            trials += 1
            gained_at = trials if score > record else gained_at

        def steps() -> Iterator[Step[None]]:
            while trials - gained_at < min(_QUIET_PER_CHANGE * self._changes, _MOST_QUIET):
                yield trial()

        yield from context.in_parallel(steps())
        return trials

    def _bisect(self, boundary: Boundary, inside: Genes, outside: Genes) -> None:
        """Tests of feasibility are free, so find where the way between two candidates crosses the boundary."""
        while len(differing := np.flatnonzero(inside != outside)) > 1:
            middle, half = inside.copy(), self._rng.permutation(differing)[: len(differing) // 2]
            middle[half] = outside[half]
            boundary.observe(middle, is_inside := self._context.allows(middle))
            inside, outside = (middle, outside) if is_inside else (inside, middle)

    def _retreat(self, top: Solution) -> Step[Solution | None]:
        """Make the mildest losses together, which leads away from a limit. Stay there if their effects add up."""
        table = yield from neighbour_scores(top.genes, self._context.sizes)
        self._tolerance = self._context.rounding().tolerance(abs(top.score), len(top.genes))
        losses, choices = top.score - table.max(axis=1), table.argmax(axis=1)
        order = np.argsort(losses, kind="stable")
        order = order[(losses[order] > self._tolerance) & np.isfinite(losses[order])]
        for share in _RETREATS:
            mildest = order[: max(3, int(share * len(losses)))]
            if len(mildest) < 3:  # One lot to leave the limit, and two for the sides of a square.
                break
            square = np.tile(top.genes, (4, 1))
            always, across, down = np.array_split(mildest, 3)
            square[:, always], square[1::2, across], square[2:, down] = choices[always], choices[across], choices[down]
            scores = yield square
            if scores.min() > FAILED and scores[3] < scores[0] and abs(scores @ (1, -1, -1, 1)) <= self._tolerance:
                return Solution(square[3], scores.item(3))
        return None

    def _plane(self, point: Solution) -> Step[Plane | None]:
        """Return the plane through a point's neighbours, if no score lies above it."""
        sizes, every = self._context.sizes, np.arange(len(point.genes))
        table = (yield from neighbour_scores(point.genes, sizes)) - point.score
        table[every, point.genes] = 0
        table[np.arange(table.shape[1]) >= sizes[:, None]] = 0
        if not np.isfinite(table).all():
            return None
        plane, (rows, scores) = Plane(point.score, table), self._sample()
        self._tolerance = self._context.rounding().tolerance(abs(point.score), len(sizes))
        return plane if (scores <= plane.at(rows) + self._tolerance).all() else None

    def _on(self, plane: Plane, rows: Genes, scores: Scores | float) -> Flags:
        return np.abs(plane.at(rows) - scores) <= self._tolerance

    def _sample(self) -> tuple[Genes, Scores]:
        """Return evaluations so far, in random order."""
        archive = self._context.archive
        indices = self._rng.permutation(len(archive))[: min(_SAMPLE, 4 * BATCH_CELLS // len(self._context.sizes))]
        return archive.rows(indices.tolist()), archive.scores[indices]
