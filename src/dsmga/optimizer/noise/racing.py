"""Under noise, decide which candidate is the best, and whether one meets the target."""

import math
from collections.abc import Sequence
from itertools import repeat

import numpy as np

from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.steps import UNLIMITED, Step
from dsmga.optimizer.noise.blocks import Blocks

_MOST_RIVALS = 32
_EVALUATIONS_PER_RIVAL = 4
_UPSET_RISK = 0.02
_CONFIRMATIONS = (1, 3, 8, 16)
"""The counts of fresh evaluations after which a claim to have met the target is judged."""
_EARLY_RISK = 0.002


def field_size(evaluations: int, width: int) -> int:
    return min(_MOST_RIVALS, max(2, evaluations // _EVALUATIONS_PER_RIVAL, min(width, evaluations) // 2))


def race(context: Context, blocks: Blocks, field: Sequence[Genes], end: int, *, seeded: bool) -> Step[Genes | None]:
    """Return the best of `field` by successive halving, or None if none scored.

    If `seeded`, the first is a model's favourite. That rests on the whole run, so a rival must be shown to be better.
    """
    favourite, field = field[0], list(field)
    while len(field) > 1 and (evaluations := end - context.spent) >= len(field):
        # A stage takes a round of workers however small it is, so few rounds mean few and steep stages.
        stages = max(1, min(math.ceil(math.log2(len(field))), evaluations // max(len(field), 2 * context.width)))
        yield from blocks.measure(repeat(field, evaluations // (stages * len(field))), end)
        ranked = [field[at] for at in np.argsort(-blocks.standings(field), kind="stable")]
        if stages == 1:
            field = ranked
            break
        kept = ranked[: max(2, (len(field) + 1) // 2)]
        field = kept if not seeded or any(genes is favourite for genes in kept) else [*kept[:-1], favourite]
    if seeded and blocks.count(favourite):
        return field[0] if blocks.lead(field[0], favourite).exceeds(0.0, _UPSET_RISK) else favourite
    return next((genes for genes in field if blocks.count(genes)), None)


def meets(blocks: Blocks, genes: Genes, target: float) -> Step[bool]:
    """Score a candidate afresh until it is plain whether it meets the target, or else go by the mean of 16 scores."""
    for before, count in zip((0, *_CONFIRMATIONS), _CONFIRMATIONS, strict=False):
        yield from blocks.measure(repeat([genes], count - before), UNLIMITED)
        level = blocks.level(genes)
        if not level.mean + level.error >= target:
            return False
        if level.exceeds(target, _EARLY_RISK):
            return True
    return level.mean >= target
