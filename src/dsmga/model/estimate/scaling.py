"""Bring scores of any size and shape into a form that a model can follow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Floats
from dsmga.records.estimate import Penalty, Predictor

_FAR = 100.0
"""A penalty lies so many times further from the other scores than those lie from each other."""
_FEWEST_OTHERS = 4
_SKEWED = 0.25
_FLOOR = 0.05
"""The share of the range within which low values count as one floor."""
_KNOTS = 129
_OVERSHOOT = 3.0
"""A logarithm is undone up to so many times the range, since a doubtful level would otherwise swamp the mean."""


class Link(NamedTuple):
    """A rising line from a model's levels to values. Of a value up to `floor`, it is only known that it is as low."""

    levels: Floats
    values: Floats
    floor: float = -np.inf

    def levels_of(self, values: Floats) -> Floats:
        return np.interp(np.maximum(values, self.floor), self.values, self.levels) if len(self.levels) else values


STRAIGHT = Link(np.zeros(0), np.zeros(0))


def linked(predictor: Predictor, levels: Floats) -> Floats:
    return np.interp(levels, predictor.levels, predictor.values) if predictor.levels else levels


def standardised(scores: Floats, sign: float) -> tuple[Floats, Predictor]:
    """Return values of mean 0 and variance 1, with any long tail at the top, and how to get scores back."""
    scores, penalty = _without_gap(scores, sign)
    if scores.min() == scores.max():
        return np.zeros(len(scores)), Predictor(centre=scores.item(0))
    size = float(np.abs(scores).max())  # Squares of the scores themselves could overflow.
    centre, unit = float(np.mean(scores / size)), float(np.std(scores / size))
    values = (scores / size - centre) / unit
    turn = -1 if np.mean(values**3) < 0 else 1
    return turn * values, Predictor(centre * size, turn * unit * size, penalty=penalty)


def as_scores(predictor: Predictor, values: Floats) -> Floats:
    scores = predictor.centre + predictor.unit * values
    if (penalty := predictor.penalty) is None:
        return scores
    return np.where(np.sign(penalty.shift) * (penalty.edge - scores) > 0, scores - penalty.shift, scores)


def bent_links(values: Floats, zero: float) -> Iterator[Link]:
    """Yield links for skewed values: effects that multiply, and a floor. `zero` is the value of a score of 0."""
    if np.mean(values**3) < _SKEWED:
        return
    low, high = values.min(), values.max()
    gap = float(np.median(values[values > low] - low))
    for origin in [low - gap] + [zero] * bool(low - gap / 2 < zero < low):
        logs = np.log(values - origin)
        levels = np.linspace(logs.min() - 3 * logs.std(), np.log(_OVERSHOOT * (high - origin)), _KNOTS)
        knots = origin + np.exp(levels)
        kept = knots > min(zero, low) if zero <= low else np.ones(_KNOTS, np.bool_)  # No time is predicted below 0.
        kept[:-1] |= kept[1:]
        yield Link((levels[kept] - logs.mean()) / logs.std(), knots[kept].clip(min=zero if zero <= low else None))
    floor = low + _FLOOR * (np.quantile(values, 0.99) - low)
    ends = np.array([values[values <= floor].mean(), high + _OVERSHOOT * (high - low)])
    yield Link(ends, ends, float(floor))


def _without_gap(scores: Floats, sign: float) -> tuple[Floats, Penalty | None]:
    """Move penalties next to the other scores, which they would drown.

    Those are a minority of the distinct scores, far out on the worse side; or a single one on either side.
    """
    for side in -sign, sign:
        distinct = np.unique(side * scores) / 4  # Quarters cannot overflow.
        ranges = distinct[:-1] - distinct[0]
        first = max(_FEWEST_OTHERS - 1, len(distinct) // 2 if side == -sign else len(distinct) - 2)
        if len(gaps := np.flatnonzero(np.diff(distinct)[first:] / _FAR > ranges[first:])):
            last, nearest, width = distinct[first + gaps[0]], distinct[first + gaps[0] + 1], ranges[first + gaps[0]]
            far = side * scores / 4 > last
            moved = last + width / 2 + np.minimum(side * scores / 4 - nearest, width)
            penalty = Penalty(4 * side * (last + width / 4), 4 * side * (last + width / 2 - nearest), int(far.sum()))
            return np.where(far, 4 * side * moved, scores), penalty
    return scores, None
