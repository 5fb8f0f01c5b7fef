"""Under noise, decide which candidate is the best, and whether one meets the target."""

import math
from collections.abc import Sequence
from itertools import pairwise, repeat

import numpy as np

from dsmga.archive import Archive
from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.steps import UNLIMITED, Step
from dsmga.optimizer.noise.blocks import Blocks

_MOST_RIVALS = 32
_EVALUATIONS_PER_RIVAL = 4
_UPSET_RISK = 0.02
_CONFIRMATIONS = (1, 3, 8, 16, 32, 64)
"""The counts of fresh evaluations after which a claim to have met the target is judged."""
_NEAR_ENOUGH_FROM = 16
_FALSE_SUCCESS = 0.001
_FIRST_SCORES = 16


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


def near_miss(archive: Archive, target: float) -> float:
    """Return a score a quarter of the way from the target back to the run's first scores.

    The best candidate may only just meet the target, and could never be shown to exceed it. It must exceed this.
    """
    first = archive.scores[np.isfinite(archive.scores)][:_FIRST_SCORES]
    return min(target, 0.75 * target + 0.25 * float(np.median(first))) if len(first) else target


def meets(archive: Archive, blocks: Blocks, genes: Genes, target: float) -> Step[bool]:
    """Score a candidate afresh until it is plain whether it meets the target."""
    for before, count in pairwise((0, *_CONFIRMATIONS)):
        yield from blocks.measure(repeat([genes], count - before), UNLIMITED)
        level, is_early = blocks.level(genes), count < _NEAR_ENOUGH_FROM
        if not level.mean + level.error * is_early >= target:
            return False
        if level.exceeds(target if is_early else near_miss(archive, target), _FALSE_SUCCESS):
            return True
        if not is_early and not level.error:  # Every score is exactly the target.
            return True
    return False
