"""Notice, from what the exact learner has seen, that a score is only nearly sparse."""

import numpy as np

from dsmga.methods.base import Context
from dsmga.methods.sampling import random_rows
from dsmga.methods.sparse.learner import Learner
from dsmga.methods.steps import Step

_TELLING, _NEVER_RIGHT = 14, 20
"""Interactions that must have been found before anything is concluded, and before never being right counts."""
_MANY_PER_VARIABLE = 20
"""Up to so many further terms, the exact model costs no more than a fit would."""
_FAR_TOO_MANY_PER_VARIABLE = 200
_SLIGHT_IF_OUT_OF_REACH, _SLIGHT, _SLIGHT_PAIRS = 0.55, 0.3, 0.03
"""Most interactions of a ripple are below this share of a single change. Pairs alone are often weak and yet exact."""
_CORRECTIONS = 0.5
"""For each interaction. Only wild scores call for more."""
_PILOT, _FEWEST_VALUES, _SAME_VALUE = 32, 10, 0.01
"""So many random candidates must show so many scores that lie apart by this share of their range."""


def seems_inexact(learner: Learner) -> bool:
    """A ripple, rounding or a warp makes most sets of variables terms, and mostly slight ones."""
    model = learner.model
    found = len(model.terms) - model.orders[1]
    if found < _TELLING or learner.streak or learner.missing_terms() < _MANY_PER_VARIABLE * len(learner.sizes):
        return False
    if (found >= _NEVER_RIGHT and not learner.probe.has_predicted) or model.retractions > _CORRECTIONS * found:
        return True
    singles, joint = ([abs(size) for key, size in model.terms.items() if (len(key) > 1) == kind] for kind in (0, 1))
    slight = _SLIGHT_IF_OUT_OF_REACH if is_out_of_reach(learner) else _SLIGHT if model.orders[3] else _SLIGHT_PAIRS
    return bool(singles) and bool(np.median(joint) < slight * np.quantile(singles, 0.6))


def is_out_of_reach(learner: Learner) -> bool:
    return learner.hopeless or learner.missing_terms() > _FAR_TOO_MANY_PER_VARIABLE * len(learner.sizes)


def varies_at_random(context: Context, rng: np.random.Generator) -> Step[bool]:
    """Whether random candidates score differently enough to be fitted. If so, the fit takes these over."""
    scores = yield random_rows(context, rng, _PILOT)
    if len(scores := np.sort(scores[np.isfinite(scores)])) < _FEWEST_VALUES:
        return False
    low, high = np.quantile(scores, [0.1, 0.9], method="lower") / 2
    return 1 + int(np.count_nonzero(np.diff(scores / 2) > _SAME_VALUE * (high - low))) >= _FEWEST_VALUES
