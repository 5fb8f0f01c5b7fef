"""What a told table adds to what is known. Each experiment counts once, however often its row is told."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import numpy as np

from dsmga.archive import Outcome
from dsmga.arrays import Genes
from dsmga.journal.contents import Entry, Id, next_id
from dsmga.packing import Packing
from dsmga.records.trials import SCORE
from dsmga.sheets.trials.filled import LEFT_BLANK, FilledSheet, Row
from dsmga.space import Space

_UNCHANGED = 0.9
"""The share of the asked values that people are taken to leave as they are."""
_NEAR = 0.05
"""Of a range. A value so near the asked one is a measurement of it."""
_ODDS_OF_ANOTHER_JOURNAL = 20
_LEAST_DIGITS = 6
"""A spreadsheet that saves numbers as it shows them keeps at least so many."""


@dataclass
class Receipt:
    """The entries in `new` have no leg and no position yet."""

    new: list[Entry] = field(default_factory=list)
    revised: list[tuple[Entry, Entry]] = field(default_factory=list)
    """Each stored entry that a row changes, and what takes its place."""
    known: int = 0
    """Rows that were told before."""
    edited: list[Id] = field(default_factory=list)
    unasked: list[Id] = field(default_factory=list)
    repeats: list[tuple[Id, Id | None]] = field(default_factory=list)
    """Each unasked row that has the settings of an earlier one, and the id of that."""
    is_untouched: bool = False
    """Nothing was entered in the asked rows, so nothing was told."""


class Ledger:
    """All that was asked for and told. Unless it `revises`, a score never replaces an entry."""

    def __init__(self, space: Space, asked: Mapping[Any, bytes], entries: Sequence[Entry], *, revises: bool) -> None:
        self._space, self._asked, self._entries, self._revises = space, asked, entries, revises
        self._packing = Packing(space.sizes)
        self._told = {entry.id: entry for entry in entries if entry.id is not None}

    def take(self, sheet: FilledSheet) -> Receipt:
        known: dict[Id, tuple[Genes, Mapping[str, float]]] = {
            number: (self._genes(packed), {}) for number, packed in self._asked.items()
        }
        known |= {number: (self._genes(one.packed), one.off_grid or {}) for number, one in self._told.items()}
        rows = self._once_each(sheet.rows(known), sheet)
        if len(rows) > 1 and all(self._is_as_asked(row) for row in rows):
            return Receipt(is_untouched=True)
        self._check_origin([(row, known[row.id][0]) for row in rows if row.id in known], sheet)
        receipt, matches = Receipt(), self._without_ids(rows)
        number = max([next_id([*self._asked], self._entries), *(1 + row.id for row in rows if type(row.id) is int)])
        earlier = {entry.packed: entry.id for entry in self._entries if not math.isnan(entry.outcome.score)}
        for row in rows:
            match = matches.get(row.number) if row.id is None else self._told.get(row.id, row.id)
            if isinstance(match, Entry):
                revised = self._revised(match, row, sheet)
                receipt.revised += [(match, revised)] if revised else []
                receipt.known += revised is None
                continue
            if match is None:
                match, number = number, number + 1
            receipt.new.append(entry := Entry(0, 0, self._packed(row), row.outcome, match, row.off_grid or None))
            if match not in self._asked:
                receipt.unasked.append(match)
                receipt.repeats += [(match, earlier[entry.packed])] if entry.packed in earlier else []
            elif self._asked[match] != entry.packed:
                receipt.edited.append(match)
        return receipt

    def _genes(self, packed: bytes) -> Genes:
        return self._packing.unpack(packed)[0]

    def _packed(self, row: Row) -> bytes:
        return self._packing.pack(row.genes)

    def _is_as_asked(self, row: Row) -> bool:
        is_open = row.id not in self._told and self._asked.get(row.id) == self._packed(row)
        return is_open and row.outcome.cause == LEFT_BLANK

    def _once_each(self, rows: list[Row], sheet: FilledSheet) -> list[Row]:
        """Sheets that were pasted together may hold a row twice, perhaps once before it was filled in."""
        kept: dict[Any, Row] = {}
        for row in rows:
            first = kept.setdefault(key := (row.number,) if row.id is None else row.id, row)
            if first.is_blank and not row.is_blank:
                kept[key] = row
            elif not row.is_blank and not (
                self._packed(first) == self._packed(row) and _same(first.outcome.score, row.outcome.score)
            ):
                raise ValueError(
                    f"The {sheet.place(row, of_id=True)} repeats the id {row.id} of "
                    f"{sheet.place(first, of_id=True)}, but the rows differ. "
                    "If it is a further experiment, clear its id."
                )
        return list(kept.values())

    def _check_origin(self, pairs: list[tuple[Row, Genes]], sheet: FilledSheet) -> None:
        """Refuse ids whose settings agree with ours only as often as chance has it."""
        if not pairs:
            return
        space = self._space
        told, ours = np.array([row.genes for row, _ in pairs]), np.array([genes for _, genes in pairs])
        agree, chance = told == ours, np.minimum(1 / space.sizes, _UNCHANGED)
        for variable, scale in space.scales.items():
            agree[:, variable] = (
                np.abs(scale.positions(told[:, variable]) - scale.positions(ours[:, variable])) <= _NEAR
            )
            chance[variable] = 2 * _NEAR
        evidence = np.log(np.where(agree, _UNCHANGED / chance, (1 - _UNCHANGED) / (1 - chance)))
        evidence *= space.active(told) & space.active(ours)
        by_variable = evidence.sum(axis=0)
        # One variable may have been changed throughout, as when a reagent ran out.
        if by_variable.sum() - min(0, by_variable.min()) < -math.log(_ODDS_OF_ANOTHER_JOURNAL):
            row = pairs[int(evidence.sum(axis=1).argmin())][0]
            raise ValueError(
                f"The {sheet.place(row, of_id=True)} holds the id {row.id}, but the journal has other settings under "
                "this sheet's ids. Is it a sheet of another journal, or was one column sorted alone? To add its rows "
                "as further experiments, clear their ids."
            )

    def _without_ids(self, rows: list[Row]) -> dict[int, Entry | Id]:
        """Find for rows without an id the entry that each is, or else the id of the open request that it answers."""
        ids, nameless = {row.id for row in rows}, [row for row in rows if row.id is None]
        stored, waiting = defaultdict[bytes, list[Entry]](list), defaultdict[bytes, list[Id]](list)
        for entry in self._entries if nameless else ():
            stored[entry.packed] += [entry] * (entry.id is None or entry.id not in ids)
        for number, packed in self._asked.items():
            waiting[packed] += [number] * (number not in self._told and number not in ids)
        matches: dict[int, Entry | Id] = {}

        def claim(row: Row, fits: Callable[[Row, Outcome], bool]) -> None:
            entries = stored[self._packed(row)]
            if row.number not in matches and (found := next((e for e in entries if fits(row, e.outcome)), None)):
                matches[row.number] = entries.pop(entries.index(found))

        for row in nameless:
            claim(row, lambda row, outcome: _same(outcome.score, row.outcome.score))
        # In a table of nothing but answers, a score that is known already is that of a repeat which was asked for.
        wanted = Counter(map(self._packed, rows))
        if len(nameless) == len(rows) and all(len(waiting[packed]) >= count for packed, count in wanted.items()):
            matches = {}
        for row in nameless:
            if self._revises:
                claim(row, lambda row, outcome: row.is_blank or outcome.cause == LEFT_BLANK)
            if row.number not in matches and (numbers := waiting[self._packed(row)]):
                matches[row.number] = numbers.pop(0)
        return matches

    def _revised(self, entry: Entry, row: Row, sheet: FilledSheet) -> Entry | None:
        """A blank score changes nothing that was told, so an older copy of a sheet does no harm."""
        old, new, has_score = entry.outcome, row.outcome, not math.isnan(entry.outcome.score)
        if not self._revises or new.cause == LEFT_BLANK or (row.is_blank and has_score):
            return None
        if row.id is None and old.cause != LEFT_BLANK:  # It was matched by its settings and its score.
            return None
        same_genes, same_score = entry.packed == self._packed(row), _same(old.score, new.score)
        if has_score and not same_score and not same_genes:
            raise ValueError(
                f"The {sheet.place(row, of_id=True)} holds the id {row.id}, which was told with other settings and "
                "another score. If it is a further experiment, clear its id. To correct both, tell one at a time."
            )
        kept = old.metrics or {}
        told = new.metrics or ({SCORE: None if math.isnan(new.score) else new.score} if kept else {})
        changed = {name: value for name, value in told.items() if name not in kept or not _same(kept[name], value)}
        same_setting = same_genes and _same(entry.off_grid or {}, row.off_grid)
        if same_setting and same_score and not changed and (has_score or _same(old.cause, new.cause)):
            return None
        outcome = Outcome(old.score if same_score else new.score, new.cause, kept | changed or None)
        return entry._replace(packed=self._packed(row), outcome=outcome, off_grid=row.off_grid or None)


def _same(stored: Any, told: Any) -> bool:
    """Whether a told value is the stored one, but for what a spreadsheet does to it.

    >>> _same(1 / 3, 0.333333333), _same(1 / 3, 0.33), _same(math.nan, math.nan), _same({"a": [1]}, {"a": "[1]"})
    (True, False, True, True)
    """
    if isinstance(stored, dict):
        return stored.keys() == told.keys() and all(_same(stored[name], told[name]) for name in stored)
    if not isinstance(stored, int | float) or not isinstance(told, int | float) or not math.isfinite(told):
        return str(stored).strip().casefold() == str(told).strip().casefold()
    digits = max(_LEAST_DIGITS, len(Decimal(repr(float(told))).normalize().as_tuple().digits))
    return stored == told or (stored % 1 != 0 and float(f"{stored:.{digits}g}") == told)
