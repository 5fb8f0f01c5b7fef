"""A pilot around one variable, which says whether chunking or the sparse model should go first."""

from collections.abc import Callable

import numpy as np

from dsmga.arrays import Genes, Ints, Scores
from dsmga.methods.auto.blocks import LARGEST_BLOCK
from dsmga.methods.auto.climbing import Climb, opposite
from dsmga.methods.base import Context, Step
from dsmga.methods.sampling import uniform_rows

_CONTEXTS = 5
_WIDE = 4
"""From this many workers on, flat blocks go to chunking too: its searches are independent of one another."""


def favours_chunking(context: Context, rng: np.random.Generator, top: Climb, tolerance: float) -> Step[bool]:
    """Chunking wins where variables form closed blocks by rank, and yet the blocks' values are not additive."""
    sizes, start = context.sizes, top.genes
    active = [variable for variable, effect in top.effects.items() if effect > tolerance]
    if len(active) < 4:
        return False
    end = opposite(start, sizes, rng)
    others = uniform_rows(sizes, rng, _CONTEXTS)

    def gains(group: list[int], contexts: Genes) -> Step[Scores]:
        """What moving a group from the start to the end gains, in each context."""
        rows = contexts.repeat(2, axis=0)
        rows[0::2, group], rows[1::2, group] = start[group], end[group]
        scores = yield rows
        with np.errstate(invalid="ignore"):
            return scores[1::2] - scores[0::2]

    for _ in range(2):
        variable, held = rng.choice(active, 2, replace=False).tolist()
        at_start, *elsewhere = yield from gains([variable], np.vstack([start, others]))
        if not np.isfinite([at_start, *elsewhere]).all() or at_start >= 0:
            return False
        steady = sum(abs(gain - at_start) <= tolerance for gain in elsewhere) >= _CONTEXTS - 1
        if steady and context.width < _WIDE:
            return False
        # One variable stays behind, so that the far end is not the optimum by luck.
        suspects = rng.permutation([other for other in range(len(sizes)) if other not in (variable, held)])
        block = yield from _block_around(variable, suspects, start, end, gains, steady)
        if block is not None:
            break
    if block is None or steady or len(block) > LARGEST_BLOCK:
        return block is not None and steady

    for member in block:
        contexts = others[:2].copy()
        contexts[0, block], contexts[1, block] = start[block], end[block]
        wish_to_leave, wish_to_join = yield from gains([member], contexts)
        if not wish_to_leave < 0 < wish_to_join:
            return False
    at_start, *elsewhere = yield from gains(block, np.vstack([start, others]))
    return sum(abs(gain - at_start) > tolerance for gain in elsewhere) >= 2


def _block_around(
    variable: int,
    suspects: Ints,
    start: Genes,
    end: Genes,
    gains: Callable[[list[int], Genes], Step[Scores]],
    quick: bool,
) -> Step[list[int] | None]:
    """Return a minimal set whose move makes `variable` want to move too, or None if no set does."""
    block = [variable]

    def follows(count: int) -> Step[bool]:
        genes, moved = start.copy(), [*block, *suspects[:count]]
        genes[moved] = end[moved]
        return bool((yield from gains([variable], genes[np.newaxis]))[0] > 0)

    if not (yield from follows(len(suspects))):
        return None
    while not quick and len(block) <= LARGEST_BLOCK and not (yield from follows(0)):
        low, high = 1, len(suspects)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if (yield from follows(middle)) else (middle + 1, high)
        block.append(suspects.item(high - 1))
        suspects = suspects[: high - 1]
    return block
