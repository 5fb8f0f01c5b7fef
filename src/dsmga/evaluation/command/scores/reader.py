"""Pick the score out of an output, and give all scores of a run one unit."""

import math
import re
import threading
from collections import deque
from decimal import localcontext
from itertools import islice
from typing import NamedTuple

from dsmga.evaluation.command.scores.doubts import REACH, check_whole, is_set_apart
from dsmga.evaluation.command.scores.numerals import EXACT, Numeral, numerals, plain, read
from dsmga.evaluation.command.scores.units import unit_of
from dsmga.evaluation.workers.task import EvaluationFailed


class Printed(NamedTuple):
    """The end of an output. `cut` says that more came before it."""

    text: str
    cut: bool = False


class ScoreReader:
    """Reads the scores of one run: the last number printed, or the one that `pattern` or its `group` last matches.

    All are given in `unit`, which is that of the first. Threads may use it at once.

    >>> reader = ScoreReader()
    >>> reader.score(Printed("took 950ms")), reader.score(Printed("took 1.2 s")), reader.unit
    (950.0, 1200.0, 'ms')
    """

    def __init__(self, pattern: re.Pattern[str] | None = None, group: str | None = None) -> None:
        self.pattern, self._group = pattern, group
        self.unit: str | None = None
        self._lock = threading.Lock()

    def score(self, output: Printed, errors: Printed | None = None) -> float:
        if self.pattern is None:
            number = _last(output)
        elif (found := self._last_match(output, errors or Printed(""))) is not None:
            number = _matched(*found, self._group or min(1, self.pattern.groups))
        else:
            raise EvaluationFailed("Nothing that it printed matches the pattern.")
        if number.value.is_nan():
            raise EvaluationFailed(f"It printed {number}.")
        if number.value.is_infinite() or not number.value:  # These are the same in any unit.
            return float(number.value)
        nearest = float(number.value)
        if math.isinf(nearest) or (number.is_written_as_integer and nearest != number.value):
            raise EvaluationFailed(
                f"It printed {number}, which a 64-bit float cannot hold. Subtract a constant, or print fewer digits."
            )
        with self._lock:
            self.unit = number.unit if self.unit is None else self.unit
        given, wanted = unit_of(number.unit), unit_of(self.unit)
        if given.kind != wanted.kind:
            earlier = f"are in {self.unit}" if self.unit else "have no unit"
            raise EvaluationFailed(f"It printed {number}, but earlier scores {earlier}. Print all in one unit.")
        with localcontext(EXACT):
            return float(number.value * given.size / wanted.size)

    def matched_text(self, output: Printed, errors: Printed) -> str | None:
        """Return what the named group last matched, number or not."""
        found = self._last_match(output, errors) if self._group else None
        return found and found[1][self._group or 0]

    def _last_match(self, output: Printed, errors: Printed) -> tuple[Printed, re.Match[str]] | None:
        """Named groups may be alternatives, so a match counts for a group only if that took part."""
        for printed in output, errors:
            matches = self.pattern.finditer(printed.text) if self.pattern else ()
            if last := deque((one for one in matches if one[self._group or 0] is not None), maxlen=1):
                return printed, last[0]
        return None


def _last(output: Printed) -> Numeral:
    offset = len(output.text)
    for line in reversed(plain(output.text).splitlines(keepends=True)):
        offset -= len(line)
        if last_two := deque(numerals(line), maxlen=2):
            *before, number = map(read, last_two)
            _check_start(output, offset + number.start)
            check_whole(number, before)
            return number
    raise EvaluationFailed("There is no number in its standard output.")


def _matched(printed: Printed, match: re.Match[str], group: str | int) -> Numeral:
    """Read the number that a pattern picks, and look around it for any part that the pattern left out."""
    start, end = match.span(group)
    origin = max(0, start - REACH)
    text = plain(printed.text[origin : end + REACH])
    start, end, matched = start - origin, end - origin, range(match.start() - origin, match.end() - origin)
    if not (pieces := [*map(read, deque(numerals(text[: max(0, end)], start), maxlen=1))]):
        raise EvaluationFailed(f"There is no number in the pattern's match, {match[0]!r:.60}.")
    piece = pieces[0]
    _check_start(printed, origin + piece.start)
    # A pattern that spells out another field of 1,250,300 says that its commas divide a list.
    if re.search(r"\d,$", text[max(0, matched.start) : start]) or re.match(r",\d", text[end : matched.stop]):
        text = f"{text[:start].replace(',', ';')}{text[start:end]}{text[end:].replace(',', ';')}"
    number, neighbours = _around(text, piece)
    if number.start < start and re.fullmatch(r"\w-", text[max(0, number.start - 1) : number.first]):
        number = number._replace(value=number.value.copy_abs(), start=number.first)  # A hyphen, as in run-5.
    same_digits = (number.first, number.last) == (piece.first, piece.last)
    if number.value != piece.value and not (same_digits and number.value.is_signed() == piece.value.is_signed()):
        raise EvaluationFailed(f"The pattern takes {piece} out of {number}. Let it take the whole number.")
    taken = range(start, end)
    check_whole(number, [one for one in neighbours if not is_set_apart(number, one, taken, matched)], start)
    return number


def _around(text: str, piece: Numeral) -> tuple[Numeral, list[Numeral]]:
    """Return the whole number that holds a piece, and its neighbours."""
    for within_names in False, True:  # A pattern may also pick the 0.5 of loss0.5.
        before: list[re.Match[str]] = []
        for match in (rest := numerals(text, within_names=within_names)):
            if match.end() > piece.first and match.start() < piece.last:
                if within_names:  # The digits before it may be the name's own.
                    before = [one for one in before if not text[: one.start()][-1:].isalpha()]
                return read(match), [*map(read, [*before, *islice(rest, 1)])]
            before = [match]
    return piece, []


def _check_start(printed: Printed, position: int) -> None:
    if printed.cut and position < REACH:
        raise EvaluationFailed(
            f"The part of its output that is searched starts with {printed.text[:20]!r}, so the score may be cut off. "
            "Print less after the score."
        )
