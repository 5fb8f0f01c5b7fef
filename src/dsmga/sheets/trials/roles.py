"""Which columns of past results are no variables: they name rows, hold remarks, or were measured like the score."""

import datetime
import re
from collections.abc import Sequence

import numpy as np
from scipy.stats import rankdata

from dsmga.arrays import Flags, Floats, Ints
from dsmga.packing import MAX_CHOICES
from dsmga.sheets.cells import folded
from dsmga.sheets.trials.filled import NOTE_HEADING, UNNAMED
from dsmga.sheets.trials.inference import Observed
from dsmga.space import MOST_LISTED

COUNTING = "a count of the rows"
"""A column that a sweep would have too."""

_ID_HEADING = re.compile(
    r"(?:.*[ _.-])?id|index|idx|#|n[or]\.?|number|(?:run|trial|row|exp|experiment|sample).?(?:n\w*\.?)?"
)
_STATUS_HEADING = re.compile(r"status|state|outcome|result|success|ok|failed|error")
_DATE_HEADING = re.compile(r"date|datum|timestamp|datetime")
_DATE_OR_TIME = re.compile(
    r"(?:\d{4}[-/]\d\d[-/]\d\d|\d\d?[./]\d\d?[./]\d{4}|\d\d?[ -][A-Za-z]{3}[ -]\d{4}).*"
    r"|(?:\d+ days?,? )?\d\d?:\d\d:\d\d.*|\d\d?/\d\d?/\d\d"
)
_LEAST_ROWS = 8
_UNIX_TIME = 1e9, 2e12
_SAMPLE, _MOST_FEATURES = 2_000, 400
_FOLLOWS_AFTER, _FOLLOWS_BEFORE = 0.2, 0.5
"""The share of a column's variance that others must predict for it to be a measurement, by its side of the score."""
_SAME_ORDER = 0.999


def describes_rows(found: Observed, scored: Flags, *, is_first: bool) -> str | None:
    """Say what a column is instead of a variable, if its heading and its cells alone show that."""
    heading, values, count = folded(found.name), found.values, int(found.filled.sum())
    if not values:
        return "empty"
    if UNNAMED.fullmatch(found.name) and len(values) == count:
        return "row numbers"
    if NOTE_HEADING.fullmatch(heading) or (UNNAMED.fullmatch(found.name) and count < len(scored) / 2):
        return "remarks"
    if not found.filled[scored].any() or (
        _STATUS_HEADING.fullmatch(heading) and len(np.unique(found.codes[scored])) == 1 < len(values)
    ):
        return "about failures"
    if _DATE_HEADING.fullmatch(heading) or all(map(_is_time, values)):
        return "dates or times"
    if _ID_HEADING.fullmatch(heading) and (len(values) == count > 1 or (heading == "id" and len(values) > MOST_LISTED)):
        return "ids"
    if not found.is_numeric:
        words = len(values) - found.numbers
        is_free = words > max(MOST_LISTED, count / 2) or words == count >= _LEAST_ROWS
        return "text that seldom repeats" if is_free or words >= MAX_CHOICES else None
    if len(values) == count == len(scored) >= _LEAST_ROWS:
        steps = np.diff(found.codes)
        is_sorted, numbers = bool((steps > 0).all() or (steps < 0).all()), np.sort(found.floats())
        if (np.diff(numbers) == 1).all() and (is_sorted or (is_first and numbers[0] in (0, 1))):
            return COUNTING
        if is_sorted and _UNIX_TIME[0] < numbers[0] < numbers[-1] < _UNIX_TIME[1]:
            return "dates or times"
    return None


def measurements(before: Sequence[Observed], after: Sequence[Observed], scores: Floats) -> list[Observed]:
    """Return the columns, of those before and after the score, that follow from the others as a result does.

    Settings are chosen more or less freely, so they cannot be predicted from each other. But a column that merely
    mirrors another stays: the model then says that the two cannot be told apart.
    """
    scored = np.isfinite(scores)
    rows = np.flatnonzero(scored)[:: 1 + int(scored.sum()) // _SAMPLE]
    # Results stand next to each other. Those farthest from the score are judged first.
    leading = _leading_ranges(before[::-1])
    trailing = [one for one in after if one.is_numeric] if before else _leading_ranges(after)
    suspects = [(one, _FOLLOWS_BEFORE) for one in leading[::-1]]
    suspects += [(one, _FOLLOWS_AFTER if before and one.is_range else _FOLLOWS_BEFORE) for one in trailing[::-1]]
    kept = [one for one in (*before, *after) if not any(one is suspect for suspect, _ in suspects)]
    found = []
    for one, threshold in suspects:
        ranks, is_after = _ranks(one.codes[rows]), bool(before) and any(one is other for other in after)
        fails_too = not scored.all() and np.array_equal(one.filled, scored)
        if fails_too or (is_after and _mirror(ranks, _ranks(scores[rows]))):
            found.append(one)
        elif not one.filled[rows].all() or any(_mirror(ranks, _ranks(other.codes[rows])) for other in kept):
            kept.append(one)
        else:
            (found if _predicted(ranks, [_features(other, rows) for other in kept]) > threshold else kept).append(one)
    return found


def _leading_ranges(columns: Sequence[Observed]) -> list[Observed]:
    def varies_freely(one: Observed) -> bool:
        return one.is_numeric and (len(one.values) > MOST_LISTED or 2 * len(one.values) > len(one.codes))

    return list(columns[: next((at for at, one in enumerate(columns) if not varies_freely(one)), len(columns))])


def _is_time(value: object) -> bool:
    if isinstance(value, str):
        return bool(_DATE_OR_TIME.fullmatch(value))
    return isinstance(value, datetime.date | datetime.time | datetime.timedelta)


def _ranks(values: Floats | Ints) -> Floats:
    ranks = rankdata(values) - (len(values) + 1) / 2
    return ranks / (np.linalg.norm(ranks) or 1)


def _mirror(first: Floats, second: Floats) -> bool:
    return abs(float(first @ second)) > _SAME_ORDER


def _features(found: Observed, rows: Ints) -> Floats:
    codes = found.codes[rows]
    if not found.is_numeric or len(found.values) <= MOST_LISTED:
        return (codes[:, None] == np.unique(codes)[1:]).astype(float)
    ranks = _ranks(codes) * np.sqrt(len(rows))
    return np.column_stack([ranks, ranks**2])


def _predicted(target: Floats, features: list[Floats]) -> float:
    """Return the share of variance that a ridge regression predicts of each row when that row is left out."""
    if not features or len(target) < _LEAST_ROWS or not target.any():
        return 0.0
    design = np.hstack(features)[:, :_MOST_FEATURES]
    basis, strengths, _ = np.linalg.svd(design - design.mean(axis=0), full_matrices=False)
    shrinking = strengths**2 / (strengths**2 + 0.1)
    leverage = basis**2 @ shrinking + 1 / len(target)
    residuals = (target - basis @ (shrinking * (basis.T @ target))) / (1 - leverage)
    return 1 - float(residuals @ residuals)
