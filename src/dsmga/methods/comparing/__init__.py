"""Compare two candidates, with whatever margin the scores call for."""

from collections.abc import Sequence

from dsmga.methods.base import Context
from dsmga.methods.comparing.comparer import Comparer, Risk, judge_of_decoded
from dsmga.methods.comparing.noisy import NoisyComparer
from dsmga.methods.comparing.ripple import RippleComparer

__all__ = ["Comparer", "Risk", "comparer_for", "judge_of_decoded"]


def comparer_for(context: Context, gains: Sequence[float] = ()) -> Comparer:
    """Return the comparer for these scores. `gains` are those of earlier trials, in the order made."""
    return NoisyComparer(context, gains) if context.noise else RippleComparer(context, gains)
