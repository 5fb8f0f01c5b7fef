"""Find the blocks of variables that move together between two local optima, from comparisons alone."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes, Ints
from dsmga.methods.auto.climbing import climb, opposite
from dsmga.methods.auto.level import Chunk
from dsmga.methods.base import Step
from dsmga.methods.lockstep import lockstep
from dsmga.model.odds import Odds, even_split

LARGEST_BLOCK = 12

_ROUNDS = 4
_TRUSTED_AFTER = 2
"""Once this many blocks of one size held in every member, later ones are checked in one member."""
_PLACES = 8
# What a step of the path is, as features for the odds. The first and the last stand for "no step".
_FRESH, _SOUGHT, _SEARCHED, _CLOSED, _ALREADY, _NEVER, _PLACE = range(7)


def step_odds() -> Odds:
    odds = Odds(_PLACE + _PLACES + 1)
    odds.log_weights[_CLOSED] = -8.0
    return odds


class BlockFinder:
    """Walks from a local optimum to its opposite. A variable changes its preference at one step of that path,
    and so is tied to the variable of that step. The path is shared, so a step of bisection costs one evaluation.
    """

    def __init__(self, genes: Genes, sizes: Ints, rng: np.random.Generator, width: int, odds: Odds) -> None:
        self.genes = genes.copy()
        """The local optimum, with every block found so far in the better of its two settings."""
        self.blocks: list[Chunk] = []
        self.checking: list[Chunk] = []
        """Blocks whose last check is under way. The run may end there, since that check can meet the target."""
        self.held: int | None = None
        """A variable that stays out of this round, so that the path's end is not the optimum by luck."""
        self.idle: set[int] = set()
        self._sizes, self._rng, self._width, self._odds = sizes, rng, width, odds
        self._ties = {variable: {variable} for variable in range(len(sizes))}
        self._states = np.full(len(sizes), _FRESH)
        self._closed_sizes: Counter[int] = Counter()
        self._start = self._end = self.genes

    def find(self, hints: list[list[int]], held: int | None) -> Step[None]:
        """Check the hinted blocks, then search the other variables, for as many rounds as find anything."""
        self.held, self._end = held, opposite(self.genes, self._sizes, self._rng)
        for number in range(_ROUNDS):
            before = len(self.blocks)
            hints = [hint for hint in hints if 1 < len(hint) <= LARGEST_BLOCK and self._all_open(hint)]
            yield from lockstep((self._close(hint) for hint in hints if self.held not in hint), self._width)
            waiting = [variable for hint in hints if self.held in hint for variable in hint]
            variables = [v for v in self._open_variables() if v != self.held and v not in waiting]
            yield from self._round(np.array(variables, np.int64), climb_first=number > 0)
            if not self._open_variables() or (len(self.blocks) == before and (number or len(self._sizes) > 30)):
                break
            if self.held is not None:
                self.held = self.blocks[0].variables[0] if self.blocks else None
            self._end = opposite(self.genes, self._sizes, self._rng)

    def _open_variables(self) -> list[int]:
        return np.flatnonzero((self._states != _CLOSED) & (self._sizes > 1)).tolist()

    def _all_open(self, variables: list[int]) -> bool:
        return bool((self._states[variables] != _CLOSED).all())

    def _round(self, variables: Ints, climb_first: bool) -> Step[None]:
        if climb_first and len(variables):
            self.genes = (yield from climb(self.genes, variables.tolist(), self._sizes, self._width)).genes
            self._end = opposite(self.genes, self._sizes, self._rng)
        self._start, self._path = self.genes.copy(), self._rng.permutation(variables)
        self._states[variables] = _FRESH
        self._scored = np.zeros(len(variables) + 2, np.bool_)
        yield from lockstep(self._searches(self._rng.permutation(variables).tolist()), self._width)
        groups = {min(self._ties[variable]): sorted(self._ties[variable]) for variable in variables.tolist()}
        unchecked = (group for group in groups.values() if 1 < len(group) <= LARGEST_BLOCK and self._all_open(group))
        yield from lockstep(map(self._close, unchecked), self._width)

    def _searches(self, variables: list[int]) -> Iterator[Step[None]]:
        return (self._attach(variable) for variable in variables if self._states[variable] == _FRESH)

    def _attach(self, variable: int) -> Step[None]:
        """Tie a variable to the one that changes its preference, and check whether that completes a block."""
        steps = len(self._path)
        features = np.full((steps + 2, 2), _PLACE + _PLACES)
        features[[0, -1], 0] = _ALREADY, _NEVER
        features[1:-1, 0] = np.where(self._path == variable, _CLOSED, self._states[self._path])
        features[1:-1, 1] = np.arange(steps) * _PLACES // steps + _PLACE
        chances = self._odds.chances(features)
        low, high = 0, steps + 1
        while low < high:
            cut = even_split(chances, low, high, self._scored)
            rows = self._start[np.newaxis].repeat(2, axis=0)
            rows[:, self._path[:cut]] = self._end[self._path[:cut]]
            rows[:, variable] = self._start[variable], self._end[variable]
            self._scored[cut] = True
            stay, move = (yield rows).tolist()
            if self._states[variable] == _CLOSED:
                return
            if stay == move:
                self.idle.add(variable)
                return
            low, high = (low, cut) if move > stay else (cut + 1, high)
        self.idle.discard(variable)
        self._odds.learn(features, chances, high)
        if not 0 < high <= steps or self._states[other := self._path.item(high - 1)] == _CLOSED:
            return
        self._states[variable] = _SEARCHED if self._states[variable] == _FRESH else _SOUGHT
        self._states[other] = _SOUGHT
        group = self._ties[variable] | self._ties[other]
        self._ties.update(dict.fromkeys(group, group))
        if min(self._closed_sizes, default=0) <= len(group) <= LARGEST_BLOCK:
            yield from self._close(sorted(group))

    def _close(self, group: list[int]) -> Step[None]:
        """Record a block if it holds together at its end while the rest stays, and at its start while the rest moves."""
        block = Chunk(tuple(group), np.array([self.genes[group], self._end[group]]))
        trusted = self._closed_sizes[len(group)] >= _TRUSTED_AFTER
        members = self._rng.permutation(group)[: 1 if trusted else None]
        moved, rest_moved = self.genes.copy(), self._end.copy()
        moved[group], rest_moved[group] = block.schemata[::-1]
        behind = self._rng.integers(len(self.genes), size=2 * (len(self.genes) > 12))
        rest_moved[behind] = self.genes[behind]
        self.checking.append(block)
        stay, move = (yield np.array([self.genes, moved])).tolist()
        holds = yield from self._holds(moved, members, self.genes.copy())
        holds = holds and (trusted or (yield from self._holds(rest_moved, members, self._end)))
        self.checking = [other for other in self.checking if other is not block]
        if holds and stay > FAILED and self._all_open(group):
            self.blocks.append(block)
            self._states[group] = _CLOSED
            self._closed_sizes[len(group)] += 1
            self.genes[group] = block.schemata[int(move > stay)]

    def _holds(self, genes: Genes, members: Ints, alternatives: Genes) -> Step[bool]:
        """Whether each member loses by taking its alternative."""
        for part in np.split(members, range(self._width, len(members), self._width)):
            rows = genes[np.newaxis].repeat(1 + len(part), axis=0)
            rows[np.arange(1, len(rows)), part] = alternatives[part]
            centre, *changed = (yield rows).tolist()
            if centre <= max(changed):
                return False
        return True
