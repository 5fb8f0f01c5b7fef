"""Tell the interactions that stand out from those that chance could have made."""

import math

import numpy as np
from scipy.special import chdtrc, fdtrc

from dsmga.model.estimate.shares import VARIANTS, Effects
from dsmga.model.estimate.testing import Trial
from dsmga.records.estimate import Pair

_FALSE_CLAIMS, _FALSE_ALARMS = 0.005, 0.001
"""The chances that noise alone makes some pair clear, and that it makes all together stand out."""
_LEAST_SHARE, _LEAST_EXACT_SHARE, _LEAST_UNCLEAR_SHARE = 1e-3, 1e-12, 0.008
"""Of the predictions' variance. Less than the first may only make up for a curve that is not quite right."""
_LIKELY = 1.5
"""Times what chance gives."""
_MOST_PAIRS = 5_000


def pairs_that_stand_out(
    effects: Effects, per_variance: float, rows: int, trial: Trial, is_bent: bool
) -> tuple[Pair, ...]:
    """Return the pairs that are clear and, once the score is shown to be no plain sum, those that are likely and large.

    `is_bent` says that a model did clearly better on a bent scale, where large effects interact by that alone.
    """
    is_exact = len(trial.errors) > 0 and not trial.errors.any()
    # A model that predicts nothing has chosen its weights by the noise, and then its errors do not hold.
    if not effects.pairs or not (is_exact or trial.r2 > 1 / max(1, len(trial.errors))):
        return ()
    variances, errors, by_chance, freedoms = np.array([effect[:4] for effect in effects.pairs.values()]).T
    if is_exact:
        kept = clear = variances > _LEAST_EXACT_SHARE * effects.variance
    else:
        ratios = variances / np.maximum(by_chance, 1e-200)
        chances = fdtrc(freedoms, np.minimum(rows / 2, VARIANTS * freedoms), ratios)
        is_rare = chances < _FALSE_CLAIMS / math.comb(len(effects.totals), 2)
        kept = clear = is_rare & (variances > _LEAST_SHARE * effects.variance)
        # Fisher's method. Pairs that the model left out have no test, and count as chance would have them.
        others = math.comb(len(effects.totals), 2)
        if (
            is_bent
            or clear.any()
            or chdtrc(2 * others, 2 * (others - np.sum(1 + np.log(chances + 1e-300)))) < _FALSE_ALARMS
        ):
            kept = clear | ((variances * per_variance > _LEAST_UNCLEAR_SHARE) & ((ratios > _LIKELY) | is_bent))
    order, pairs = np.argsort(-variances, kind="stable"), list(effects.pairs)
    shares, errors = np.minimum(1, variances * per_variance).tolist(), (errors * per_variance).tolist()
    return tuple(
        Pair(pairs[at][0], pairs[at][1], shares[at], errors[at], bool(clear[at]))
        for at in order[kept[order]][:_MOST_PAIRS].tolist()
    )
