"""A pilot around one variable, which says whether chunking or the sparse model should go first."""

import numpy as np

from dsmga.arrays import Genes, Ints, Scores
from dsmga.methods.auto.blocks import LARGEST_BLOCK
from dsmga.methods.auto.climbing import Climb, opposite
from dsmga.methods.base import Context, Step
from dsmga.methods.sampling import uniform_rows

_CONTEXTS = 5
_WIDE = 4
"""From this many workers on, additive blocks go to chunking too: its searches are independent of one another."""


def favours_chunking(context: Context, rng: np.random.Generator, top: Climb, tolerance: float) -> Step[bool]:
    """Chunking wins where variables form closed blocks by rank, and yet the blocks' values are not additive."""
    active = [variable for variable in top.gains if top.spread(variable) > tolerance]
    if len(active) < 4:
        return False
    others = uniform_rows(context.sizes, rng, _CONTEXTS)
    for _ in range(2):
        variable, held = rng.choice(active, 2, replace=False).tolist()
        # One variable stays behind, so that the far end is not the optimum by luck.
        end = opposite(top.genes, context.sizes, rng)
        end[held] = top.genes[held]
        path = Path(top.genes, end, others, tolerance)
        if context.width >= _WIDE:  # Ask for the next three questions at once.
            yield from path.gains([variable], np.vstack([path.start, end, others]))
        (at_start,) = yield from path.gains([variable], path.start[np.newaxis])
        if not -np.inf < at_start < 0:
            return False
        additive = (yield from path.count_other_gains([variable])) < 2
        if additive and context.width < _WIDE:
            return False
        (at_end,) = yield from path.gains([variable], end[np.newaxis])
        if not at_end > 0:
            continue
        if additive:
            return True
        suspects = rng.permutation(np.flatnonzero(end != top.genes))
        # A lopsided block comes apart at one of its ends without all of its members.
        for way in [path, Path(end, top.genes, others, tolerance)][: 1 + (abs(at_start + at_end) > tolerance)]:
            block = yield from way.block_around(variable, suspects[suspects != variable])
            if len(block) <= LARGEST_BLOCK and (yield from way.is_closed(block)):
                return (yield from path.count_other_gains(block)) >= 2
        return False
    return False


class Path:
    """Two points between which variables move, and random contexts to compare them in."""

    def __init__(self, start: Genes, end: Genes, others: Genes, tolerance: float) -> None:
        self.start, self._end, self._others, self._tolerance = start, end, others, tolerance

    def gains(self, group: list[int], contexts: Genes) -> Step[Scores]:
        """What moving a group from the start to the end gains in each context: NaN if both fail."""
        rows = contexts.repeat(2, axis=0)
        rows[0::2, group], rows[1::2, group] = self.start[group], self._end[group]
        scores = yield rows
        with np.errstate(invalid="ignore"):
            return scores[1::2] - scores[0::2]

    def count_other_gains(self, group: list[int]) -> Step[int]:
        """Count the random contexts in which a group's move gains something else than at the start."""
        at_start, *elsewhere = (yield from self.gains(group, np.vstack([self.start, self._others]))).tolist()
        return sum(abs(gain - at_start) > self._tolerance for gain in elsewhere)

    def block_around(self, variable: int, suspects: Ints) -> Step[list[int]]:
        """Return a variable with a minimal set of others whose move makes it want to move too."""
        block = [variable]
        while len(suspects) and len(block) <= LARGEST_BLOCK and not (yield from self._follows(block, suspects[:0])):
            low, high = 1, len(suspects)
            while low < high:
                middle = (low + high) // 2
                low, high = (
                    (low, middle) if (yield from self._follows(block, suspects[:middle])) else (middle + 1, high)
                )
            block.append(suspects.item(high - 1))
            suspects = suspects[: high - 1]
        return block

    def is_closed(self, block: list[int]) -> Step[bool]:
        """Whether every member keeps to the block at both of its ends, whatever the other variables do."""
        contexts = np.array([self._end, self.start, *self._others[:2]])
        contexts[0::2, block], contexts[1::2, block] = self.start[block], self._end[block]
        for member in block:
            gains = yield from self.gains([member], contexts)
            if not ((gains[0::2] < 0).all() and (gains[1::2] > 0).all()):
                return False
        return True

    def _follows(self, block: list[int], others: Ints) -> Step[bool]:
        genes, moved = self.start.copy(), [*block, *others]
        genes[moved] = self._end[moved]
        return bool((yield from self.gains(block[:1], genes[np.newaxis]))[0] > 0)
