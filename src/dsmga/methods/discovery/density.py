"""Test in a few evaluations whether a score is far from sparse, as nearly all measured ones are."""

import numpy as np

from dsmga.archive import FAILED
from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.methods.climbing import opposite
from dsmga.methods.steps import Step

_MOST_SKIPPED = 3


def is_dense(context: Context, rng: np.random.Generator, base: Genes, order: int) -> Step[bool | None]:
    """Whether `order` random variables, or all there are, share a term at `base`. In a sparse score they seldom do.

    The cube of their changes doubles with each, so the first two that add up end the test after three evaluations.
    None says that too few changes had an effect to tell.
    """
    other, movable = opposite(base, context.sizes, rng), context.sizes > 1
    variables = rng.permutation(np.flatnonzero(movable if context.active is None else movable & context.active(base)))
    cube, signs, skipped = base[None], np.ones(1), 0
    scores = yield cube
    for variable in variables.tolist() if scores[0] > FAILED else ():
        moved = cube.copy()
        moved[:, variable] = other[variable]
        # A change that does nothing alone, fails or is not allowed says nothing either way.
        new = (yield moved[: context.width]) if all(map(context.allows, moved)) else np.full(1, FAILED)
        if new[0] in (scores[0], FAILED) or FAILED in (new := (yield moved)):
            if (skipped := skipped + 1) == _MOST_SKIPPED:
                return None
            continue
        cube, signs, scores = np.vstack([cube, moved]), np.append(signs, -signs), np.append(scores, new)
        tolerance = context.rounding().tolerance(float(np.abs(scores).max()), len(scores))
        if not abs(signs @ (scores / len(scores))) > tolerance / len(scores):  # A power of 2 divides without rounding.
            return False
        if len(cube) == 2**order:
            return True
    return True if len(cube) >= 8 and not skipped else None
