"""Climb by changing single variables, or groups of them where most changes have no effect."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import starmap

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Floats, Genes, Ints
from dsmga.methods.ascent import Ascent, Judge, Solution
from dsmga.methods.base import BATCH_CELLS, Context
from dsmga.methods.comparing import Risk, comparer_for
from dsmga.methods.sampling import random_rows
from dsmga.methods.steps import Step

_PLATEAU = 0.6
"""The share of variables without an effect from which the first climb goes on in groups."""
_PATIENCE = 16
"""The fewest trials without a gain that end the crossing of a wide plateau."""
_MEMORY = 0.9
"""The weight that past trials keep each time that one has an effect."""
_PRIOR_EFFECTS = 2.0
"""Effects that are taken as seen at the start, so that the first few ties do not make the groups large."""
_EVEN_ODDS = 0.8
"""A group of this share of the ties per effect has an effect about half of the time."""

Move = tuple[int, int]
"""A variable and the choice that it is moved to."""


@dataclass
class Climb:
    """Where a pass began and ended, and what it saw on the way."""

    start: Genes
    genes: Genes
    score: float
    gains: dict[int, dict[int, float]] = field(default_factory=dict)
    """For each variable in the order tried, what each choice gained over the one it started with."""
    tied: list[int] = field(default_factory=list)
    """The variables whose next move may yet gain."""

    @property
    def without_effect(self) -> list[int]:
        """The variables whose choices all scored the same."""
        return self.within(0.0)

    def within(self, margin: float) -> list[int]:
        """The variables of which no choice gained or lost more than this."""
        return [one for one, gains in self.gains.items() if all(abs(gain) <= margin for gain in gains.values())]

    @property
    def trials(self) -> list[float]:
        """What each other choice gained, variable by variable."""
        return [gain for gains in self.gains.values() for gain in list(gains.values())[1:]]

    def spread(self, variable: int) -> float:
        """The difference between a variable's best and worst choice."""
        gains = self.gains[variable].values()
        return max(gains) - min(gains)


class Climber:
    """If `in_groups`, it remembers how rare an effect is, and changes that many variables at once.

    It then also repairs a move that is not feasible. Otherwise each move is made alone, so that its gain is its own.
    """

    def __init__(
        self, context: Context, rng: np.random.Generator, *, in_groups: bool = False, judge: Judge | None = None
    ) -> None:
        self._context, self._rng, self._in_groups, self._judge = context, rng, in_groups, judge
        self._ties, self._effects, self._trials = 0.0, _PRIOR_EFFECTS, 0

    @property
    def group_size(self) -> int:
        """How many variables to change at once, so that about half of the trials have an effect."""
        return max(1, int(_EVEN_ODDS * self._ties / self._effects)) if self._in_groups else 1

    def climb(self, genes: Genes, moves: list[Move], *, ties: bool = True) -> Step[Climb]:
        """Make each move unless it is worse. A group that is worse is halved, until the harmful move is found."""
        solution, start = Solution(genes), genes.tolist()
        adds_up = not self._in_groups
        repairs = self._rng if self._in_groups else None
        ascent = Ascent(
            self._context, solution, is_scored=False, ties=ties, adds_up=adds_up, judge=self._judge, repairs=repairs
        )
        found = Climb(genes, genes, FAILED)
        halves: list[list[Move]] = []
        done = 0

        def next_group() -> Step[None] | None:
            nonlocal done
            if halves:
                return trial_of_group(halves.pop())
            group = moves[done : (done := done + self.group_size)]
            return trial_of_group(group) if group else None

        def trial_of_group(group: list[Move]) -> Step[None]:
            changed = ascent.base.copy()
            for variable, choice in group:
                changed[variable] = choice
            gain = yield from ascent.attempt(changed)
            self._trials += 1
            if gain < 0 and len(group) > 1:
                halves.extend((group[len(group) // 2 :], group[: len(group) // 2]))
                return
            if gain == 0 or len(group) > 1:  # Of a group that gains, it is not known which member did.
                found.tied += [variable for variable, _ in group]
            self._note(len(group) if gain == 0 else 0)

        def trial_of_move(variable: int, choice: int) -> Step[None]:
            changed = ascent.base.copy()
            previous, changed[variable] = changed.item(variable), choice
            gain = yield from ascent.attempt(changed)
            gains = found.gains.setdefault(variable, {start[variable]: 0.0})
            gains[choice] = gains.get(previous, 0.0) + gain

        yield from ascent.run(next_group if self._in_groups else partial(next, starmap(trial_of_move, moves), None))
        found.genes, found.score = solution.genes, solution.score
        return found

    def cross(self, solution: Solution, tied: list[int]) -> Step[None]:
        """Change tied variables again and again, and drop those that prove harmful, for as long as that pays."""
        gained_at = self._trials
        while tied:
            before, target = solution.score, opposite(solution.genes, self._context.sizes, self._rng).tolist()
            top = yield from self.climb(
                solution.genes, [(one, target[one]) for one in self._rng.permutation(tied).tolist()]
            )
            solution.offer(top.genes, top.score)
            tied = top.tied
            if solution.score > before:
                gained_at = self._trials
            elif self._trials - gained_at >= max(len(tied) / 2, _PATIENCE * (self.group_size > 1)):
                return

    def _note(self, ties: int) -> None:
        """Count a trial in which so many variables tied, or with 0 one that had an effect."""
        if ties:
            self._ties += ties
        else:
            self._ties, self._effects = _MEMORY * self._ties, _MEMORY * self._effects + 1


def all_moves(genes: Genes, sizes: Ints, variables: Iterable[int]) -> list[Move]:
    """Return every variable's first other choice, then every variable's second, and so on."""
    order, start, counts = list(variables), genes.tolist(), sizes.tolist()
    shifts = range(1, max(counts))
    return [(one, (start[one] + shift) % counts[one]) for shift in shifts for one in order if counts[one] > shift]


def greedy_pass(genes: Genes, context: Context, rng: np.random.Generator) -> Step[Climb]:
    """Try every single move in random order. Ties help across plateaus, but would leave a baseline for nothing."""
    moves = all_moves(genes, context.sizes, rng.permutation(len(genes)).tolist())
    if not context.noise:
        return (yield from Climber(context, rng).climb(genes, moves, ties=context.x0 is None))
    comparer = comparer_for(context)
    climber = Climber(context, rng, judge=partial(comparer.judge, risk=Risk.HIGH))
    top = yield from climber.climb(genes, moves, ties=context.x0 is None)
    top.score = comparer.level(top.genes, top.score)
    return top


def first_climb(context: Context, rng: np.random.Generator) -> Step[Climb]:
    """Make one greedy pass from the best so far. If it ends on a wide plateau, cross that and make another.

    Under noise a tie only means that no effect stood out, so no plateau is crossed.
    """
    archive = context.archive
    start = context.start if archive.best is None and context.start is not None else archive.best_row()
    top = yield from greedy_pass(start, context, rng)
    while top.score == FAILED:  # With several workers, the search may begin before anything has scored.
        start = random_rows(context, rng, 1)[0] if archive.best is None else archive.best_row()
        top = yield from greedy_pass(start, context, rng)
    if not context.noise and len(tied := top.without_effect) > _PLATEAU * len(top.gains):
        solution = Solution(top.genes.copy(), top.score)
        yield from Climber(context, rng, in_groups=True).cross(solution, tied)
        if solution.score > top.score:
            top = yield from greedy_pass(solution.genes, context, rng)
    return top


def opposite(genes: Genes, sizes: Ints, rng: np.random.Generator) -> Genes:
    """Return a point with another choice for every variable that has one."""
    return ((genes + 1 + (rng.random(len(genes)) * (sizes - 1)).astype(np.int64)) % sizes).astype(np.uint8)


def neighbour_scores(genes: Genes, sizes: Ints) -> Step[Floats]:
    """Score every single change. Cell [variable, choice] is `FAILED` for the current choice and for absent ones."""
    table, choices = np.full((len(genes), sizes.max()), FAILED), np.arange(sizes.max())
    variables, values = np.nonzero((choices < sizes[:, None]) & (choices != genes[:, None]))
    step = max(1, BATCH_CELLS // len(genes))
    for start in range(0, len(variables), step):
        chunk = slice(start, start + step)
        rows = np.tile(genes, (len(variables[chunk]), 1))
        rows[np.arange(len(rows)), variables[chunk]] = values[chunk]
        table[variables[chunk], values[chunk]] = yield rows
    return table
