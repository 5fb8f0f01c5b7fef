"""The journal's tables: their versions, the JSON in them, and every change that a run makes to them."""

import json
import math
import sqlite3
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from dsmga.journal.file_errors import damaged, not_a_journal

VERSION = 2
APPLICATION_ID = int.from_bytes(b"dsmg")

Change = tuple[Any, ...]
"""A name from `_CHANGES`, and then the values for its statement."""

_CHANGES = {
    "evaluation": "INSERT OR IGNORE INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
    "ask": "INSERT OR REPLACE INTO asks VALUES (?, ?, ?, ?, ?, ?, ?)",
    "fact": "INSERT OR REPLACE INTO facts VALUES (?, ?, ?)",
    "leg": "INSERT OR REPLACE INTO legs VALUES (?, ?, ?)",
    "drop evaluation": "DELETE FROM evaluations WHERE leg = ? AND position = ?",
    "drop fact": "DELETE FROM facts WHERE name = ?",
    "drop evaluations": "DELETE FROM evaluations",
    "drop asks": "DELETE FROM asks",
    "drop facts": "DELETE FROM facts",
    "drop legs": "DELETE FROM legs",
}
_NOT_FINITE = [{"float": text} for text in ("nan", "inf", "-inf")]
_DECODE = json.JSONDecoder(
    object_hook=lambda fields: float(fields["float"]) if fields in _NOT_FINITE else fields
).decode


def apply(database: sqlite3.Connection, changes: Iterable[Change]) -> None:
    for change in changes:
        database.execute(_CHANGES[change[0]], change[1:])


def stored_version(database: sqlite3.Connection, path: Path) -> int:
    """Return 0 for an empty file, and refuse anything but a journal that this dsmga reads."""
    (application,), (version,), (tables,) = (
        database.execute(query).fetchone()
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if not application and not tables and path.stat().st_size != 1:  # SQLite takes any one byte for an empty file.
        return 0
    if application != APPLICATION_ID or version < 1:
        raise not_a_journal(path)
    if version > VERSION:
        raise ValueError(f"The journal {path} has version {version}, but this dsmga reads {VERSION}. Upgrade dsmga.")
    return version


def upgrade(database: sqlite3.Connection, version: int, path: Path) -> None:
    """Bring the tables from `version` to today's, inside the caller's transaction."""
    for reached, step in enumerate((_to_version_1, _to_version_2)[version:], version + 1):
        step(database, path)
        database.execute(f"PRAGMA user_version = {reached}")


def _to_version_1(database: sqlite3.Connection, path: Path) -> None:
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute("CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL)")
    database.execute("CREATE TABLE legs (leg INTEGER PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL)")
    database.execute(
        "CREATE TABLE evaluations (leg INTEGER NOT NULL, position INTEGER NOT NULL, genes BLOB NOT NULL, "
        "score REAL, cause TEXT, PRIMARY KEY (leg, position)) WITHOUT ROWID"
    )


def _to_version_2(database: sqlite3.Connection, path: Path) -> None:
    """Add the asks and the pending file's stamp, and rewrite the NaN and Infinity that version 1 left in its JSON."""
    for column in "metrics TEXT", "id", "off_grid TEXT":
        database.execute(f"ALTER TABLE evaluations ADD COLUMN {column}")
    database.execute(
        "CREATE TABLE asks (leg INTEGER NOT NULL, call INTEGER NOT NULL, position INTEGER NOT NULL, "
        "wanted INTEGER NOT NULL, checksum INTEGER NOT NULL, first_id INTEGER NOT NULL, genes BLOB NOT NULL, "
        "PRIMARY KEY (leg, call))"
    )
    database.execute("CREATE TABLE pending (stamp INTEGER NOT NULL)")
    database.execute("INSERT INTO pending VALUES (0)")
    for change, query in ("fact", "SELECT * FROM facts"), ("leg", "SELECT * FROM legs"):
        rows = database.execute(query).fetchall()
        apply(database, [(change, key, *to_columns(from_columns(text, check, path))) for key, text, check in rows])


def to_json(value: Any) -> str:
    """Return strict JSON.

    >>> to_json([1.5, "inf", math.inf])
    '[1.5, "inf", {"float": "inf"}]'
    """
    return json.dumps(_finite(value), allow_nan=False)


def from_json(text: str) -> Any:
    return _DECODE(text)


def to_columns(value: Any) -> tuple[str, int]:
    """Return JSON and its checksum."""
    return (text := to_json(value)), zlib.crc32(text.encode())


def from_columns(text: Any, checksum: Any, path: Path) -> Any:
    if not isinstance(text, str) or zlib.crc32(text.encode()) != checksum:
        raise damaged(path, "a checksum is wrong")
    return from_json(text)


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return {"float": str(float(value))} if isinstance(value, float) and not math.isfinite(value) else value
