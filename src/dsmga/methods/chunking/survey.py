"""A pilot around one variable, which says whether chunking or the sparse model should go first."""

import math
from collections.abc import Callable

import numpy as np

from dsmga.arrays import Genes, Ints
from dsmga.methods.base import Context
from dsmga.methods.chunking.blocks import LARGEST_BLOCK
from dsmga.methods.chunking.growing import Block, Grower
from dsmga.methods.climbing import Climb, opposite
from dsmga.methods.comparing import Comparer
from dsmga.methods.sampling import uniform_rows
from dsmga.methods.steps import Step

_CONTEXTS = 5
"""Random points in which a gain is measured again."""
_NOT_ADDITIVE = 2
"""Gains that must differ there to show that the score is no plain sum of blocks."""
_FEWEST_VARIABLES = 4
"""It takes this many with an effect to make two blocks."""
_TRIES = 2
"""The variable that stays behind may belong to the block, and so hide it."""
_MANY_WORKERS = 4
"""From this many on, additive blocks go to chunking too: its searches are independent of one another."""
_SMALL_BLOCK = 4
"""Unless it is thorough, a survey looks no further for a block with several settings."""


def favours_chunking(
    context: Context,
    comparer: Comparer,
    rng: np.random.Generator,
    top: Climb,
    if_the_model_is_likelier: Callable[[], Step[None]],
    *,
    thorough: bool = False,
) -> Step[bool]:
    """Chunking wins where variables form closed blocks by rank, and yet the blocks' values are not exactly additive."""
    tolerance, wide = context.rounding().tolerance(abs(top.score)), context.width >= _MANY_WORKERS
    active = [variable for variable in top.gains if top.spread(variable) > max(tolerance, comparer.margin)]
    if len(active) < _FEWEST_VARIABLES:
        return False
    others, noisy = uniform_rows(context.sizes, rng, _CONTEXTS), bool(context.noise)
    for _ in range(_TRIES):
        variable, held = rng.choice(active, 2, replace=False).tolist()
        # One variable stays behind, so that the far end is not the optimum by luck.
        end = opposite(top.genes, context.sizes, rng)
        end[held] = top.genes[held]
        ends, is_switch = Ends(top.genes, end, others, comparer, tolerance), context.sizes[variable] == 2
        sample = [[other] for other in active[:_CONTEXTS] if other != held]
        if wide and not noisy:  # Ask the next two questions at once.
            yield np.vstack([ends.pairs([variable], [top.genes, end]), ends.pairs_in_contexts(sample)])
        changed = len(sample) if noisy else (yield from ends.count_changed_gains(sample))
        additive = changed < _NOT_ADDITIVE
        if additive and not (wide and is_switch):
            return False
        if not is_switch:
            yield from if_the_model_is_likelier()
            break
        at_start, at_end = yield from ends.gains([variable], [top.genes, end])
        if 0 <= at_start < math.inf and not noisy:  # The climb's end is no strict local optimum.
            break
        if not -math.inf < at_start < 0 < at_end:
            continue
        if additive:
            return True
        if changed == len(sample):
            yield from if_the_model_is_likelier()
        suspects = rng.permutation(np.flatnonzero(end != top.genes))
        # A block with one setting better than the other may show all of its members from one end only.
        is_lopsided = abs(at_start + at_end) > tolerance
        for way in [ends, Ends(end, top.genes, others, comparer, tolerance)] if is_lopsided else [ends]:
            block = yield from way.block_around(variable, suspects[suspects != variable])
            if len(block) <= LARGEST_BLOCK and (yield from way.is_closed(block, context.width > 1)):
                return wide or noisy or (yield from ends.count_changed_gains([block] * _CONTEXTS)) >= _NOT_ADDITIVE
        break
    if is_switch and not thorough and not noisy:
        return False
    grower = Grower(context.sizes, lambda genes: genes, comparer, rng, set(top.gains))
    grown = yield from grower.grow(top.genes, variable, LARGEST_BLOCK if thorough else _SMALL_BLOCK)
    if not isinstance(grown, Block) or noisy:
        return isinstance(grown, Block)
    rows = np.tile(top.genes, (len(grown.settings), 1))
    rows[:, grown.genes] = grown.settings
    ranked = rows[np.argsort((yield rows), kind="stable")]
    ends = Ends(ranked[-1], ranked[0], others, comparer, tolerance)
    return (yield from ends.count_changed_gains([grown.genes] * _CONTEXTS)) >= _NOT_ADDITIVE


class Ends:
    """Two points between which variables move, and random contexts to compare them in."""

    def __init__(self, start: Genes, end: Genes, others: Genes, comparer: Comparer, tolerance: float) -> None:
        self._start, self._end, self._others, self._comparer, self._tolerance = start, end, others, comparer, tolerance

    def gains(self, group: list[int], contexts: list[Genes] | Genes) -> Step[list[float]]:
        """What moving a group from the start to the end gains in each context: NaN if both fail."""
        return self._comparer.gains(self.pairs(group, contexts))

    def count_changed_gains(self, groups: list[list[int]]) -> Step[int]:
        """Count the groups whose move gains something else in a random context than at the start."""
        gains = yield from self._comparer.gains(self.pairs_in_contexts(groups))
        changes = (abs(here - there) for here, there in zip(gains[0::2], gains[1::2], strict=True))
        return sum(self._tolerance < change < math.inf for change in changes)

    def block_around(self, variable: int, suspects: Ints) -> Step[list[int]]:
        """Return a variable with a minimal set of others whose move makes it want to move too."""
        block = [variable]
        while len(suspects) and len(block) <= LARGEST_BLOCK and not (yield from self._follows(block, suspects[:0])):
            low, high = 1, len(suspects)
            while low < high:
                middle = (low + high) // 2
                if (yield from self._follows(block, suspects[:middle])):
                    high = middle
                else:
                    low = middle + 1
            block.append(suspects.item(high - 1))
            suspects = suspects[: high - 1]
        return block

    def is_closed(self, block: list[int], at_once: bool) -> Step[bool]:
        """Whether every member keeps to the block at both of its ends, whatever the other variables do."""
        contexts = np.array([self._end, self._start, *self._others[:-1]])  # As many for one end as for the other.
        contexts[0::2, block], contexts[1::2, block] = self._start[block], self._end[block]
        for member in block:
            if at_once:
                yield self.pairs([member], contexts)
            for at, context in enumerate(contexts):
                [gain] = yield from self.gains([member], [context])
                if -math.inf < (gain if at % 2 else -gain) <= 0:
                    return False
        return True

    def pairs_in_contexts(self, groups: list[list[int]]) -> Genes:
        """Return the pair of each group at the start, and in a random context of its own."""
        contexts = zip(groups, self._others, strict=False)
        return np.vstack([self.pairs(group, [self._start, other]) for group, other in contexts])

    def pairs(self, group: list[int], contexts: list[Genes] | Genes) -> Genes:
        """Return each context twice: with the group at its start, and at its end."""
        rows = np.asarray(contexts).repeat(2, axis=0)
        for variable in group:
            rows[0::2, variable], rows[1::2, variable] = self._start[variable], self._end[variable]
        return rows

    def _follows(self, block: list[int], others: Ints) -> Step[bool]:
        """Whether the block's first variable gains by moving, once the rest of it and `others` have moved."""
        genes, moved = self._start.copy(), np.concatenate([block, others])
        genes[moved] = self._end[moved]
        return (yield from self.gains(block[:1], [genes]))[0] > 0
