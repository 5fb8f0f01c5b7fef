"""What a journal holds: the run's identity, its legs, every evaluation, and the latest result."""

import json
import math
import sqlite3
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dsmga.arrays import Genes
from dsmga.evaluation.batch import Outcome
from dsmga.evaluation.database import damaged, explained, explanation
from dsmga.optimizer import Optimizer, Request
from dsmga.result import Result
from dsmga.space import Space
from dsmga.structure.storage import to_document

_FLUSH_SECONDS = 1.0
_WORK_PER_SNAPSHOT = 100
"""Snapshots of the result take at most one part in this many of a run's time."""


class Entry(NamedTuple):
    """One stored evaluation. `position` is its index in the history of its leg, had nothing been lost."""

    leg: int
    position: int
    packed: bytes
    outcome: Outcome


class Leg(NamedTuple):
    """A stretch of a run under one set of settings."""

    number: int
    settings: dict[str, Any]
    planned_evaluations: int | None


class Journal:
    """Reads and writes the tables of an open journal."""

    def __init__(self, path: Path, database: sqlite3.Connection) -> None:
        self.path, self._database = path, database

    def fact(self, name: str) -> Any:
        rows = self.execute("SELECT json, checksum FROM facts WHERE name = ?", name)
        return self._parsed(*rows[0]) if rows else None

    def set_fact(self, name: str, value: Any) -> None:
        text = json.dumps(value)
        self.execute("INSERT OR REPLACE INTO facts VALUES (?, ?, ?)", name, text, _checksum(text))

    def last_leg(self) -> Leg | None:
        rows = self.execute("SELECT json, checksum FROM legs ORDER BY leg DESC LIMIT 1")
        return Leg(**self._parsed(*rows[0])) if rows else None

    def set_leg(self, leg: Leg) -> None:
        text = json.dumps(leg._asdict())
        self.execute("INSERT OR REPLACE INTO legs VALUES (?, ?, ?)", leg.number, text, _checksum(text))

    def entries(self) -> Iterator[Entry]:
        query = "SELECT leg, position, genes, score, cause FROM evaluations ORDER BY leg, position"
        with explained(self.path):
            for leg, position, packed, score, cause in self._database.execute(query):
                if not (type(leg) is type(position) is int and isinstance(score, float | None)):
                    raise damaged(self.path, "an evaluation is not made of numbers")
                yield Entry(leg, position, packed, Outcome(math.nan if score is None else score, cause))

    def clear(self) -> None:
        with explained(self.path):
            self._database.executescript("BEGIN; DELETE FROM evaluations; DELETE FROM legs; DELETE FROM facts; COMMIT;")

    def execute(self, statement: str, *values: Any) -> list[Any]:
        try:
            return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise explanation(error, self.path) from error

    def _parsed(self, text: Any, checksum: Any) -> dict[str, Any]:
        if not isinstance(text, str) or _checksum(text) != checksum:
            raise damaged(self.path, "a checksum is wrong")
        return json.loads(text)


def _checksum(text: str) -> int:
    return zlib.crc32(text.encode())


class Packing:
    """Genes as stored: a bit each if no variable has over two choices, else a byte each."""

    def __init__(self, space: Space, path: Path) -> None:
        self._sizes, self._path = space.sizes, path
        self._binary = bool(space.sizes.max() <= 2)
        self._width = -(-len(space) // 8) if self._binary else len(space)

    def pack(self, genes: Genes) -> bytes:
        return (np.packbits(genes) if self._binary else genes).tobytes()

    def unpack(self, packed: bytes) -> Genes:
        if isinstance(packed, bytes) and len(packed) == self._width:
            stored = np.frombuffer(packed, np.uint8)
            genes = np.unpackbits(stored, count=len(self._sizes)) if self._binary else stored
            if (genes < self._sizes).all():
                return genes
        raise damaged(self._path, "a candidate does not fit the space")


class Recorder:
    """Writes a leg as it runs."""

    def __init__(self, journal: Journal, leg: Leg, optimizer: Optimizer) -> None:
        self._journal, self._leg, self._optimizer = journal, leg, optimizer
        self._packing = Packing(optimizer.space, journal.path)
        self._flush_at = self._snapshot_at = time.monotonic() + _FLUSH_SECONDS
        journal.set_leg(leg)

    def before_batch(self) -> None:
        """Keep the plan before any score depends on it, and now and then a result for readers."""
        if self._optimizer.planned_evaluations != self._leg.planned_evaluations:
            self._leg = self._leg._replace(planned_evaluations=self._optimizer.planned_evaluations)
            self._journal.set_leg(self._leg)
        if (started := time.monotonic()) >= self._snapshot_at:
            self.snapshot(self._optimizer.result)
            now = time.monotonic()
            self._snapshot_at = now + max(_FLUSH_SECONDS, _WORK_PER_SNAPSHOT * (now - started))

    def hear(self, position: int, request: Request, outcome: Outcome) -> None:
        cause = outcome.cause and outcome.cause.encode(errors="backslashreplace").decode()
        values = self._leg.number, position, self._packing.pack(request.genes), outcome.score, cause
        self._journal.execute("INSERT OR IGNORE INTO evaluations VALUES (?, ?, ?, ?, ?)", *values)
        if time.monotonic() >= self._flush_at:  # Against a power cut; a kill loses nothing either way.
            self._journal.execute("PRAGMA wal_checkpoint(PASSIVE)")
            self._flush_at = time.monotonic() + _FLUSH_SECONDS

    def snapshot(self, result: Result) -> None:
        """Store what the evaluations alone don't tell. Rebuilding it would take `feasible` and this very version."""
        fields = {name: getattr(result, name) for name in ("fun", "fun_error", "nfev", "success", "stop", "message")}
        genes = None if result.x is None else self._optimizer.space.encode(result.x).tolist()
        self._journal.set_fact("result", {**fields, "genes": genes, "structure": to_document(result.structure)})
