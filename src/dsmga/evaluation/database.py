"""The journal as a file: its tables, its lock, and what its errors mean."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

VERSION = 1
APPLICATION_ID = int.from_bytes(b"dsmg")

_TABLES = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE facts (name TEXT PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE legs (leg INTEGER PRIMARY KEY, json TEXT NOT NULL, checksum INTEGER NOT NULL);
CREATE TABLE evaluations (
    leg INTEGER NOT NULL, position INTEGER NOT NULL, genes BLOB NOT NULL, score REAL, cause TEXT,
    PRIMARY KEY (leg, position)
) WITHOUT ROWID;
COMMIT;
"""


@contextmanager
def open_to_write(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a journal, or create it, for this run alone. Each statement commits by itself."""
    with _locked(path):
        with explained(path):
            database = sqlite3.connect(path.resolve(), isolation_level=None)
        with closing(database):
            with explained(path):
                empty = _is_empty(database, path)
                # A commit to the log survives `kill -9` without waiting for the disk, and lets others read.
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("PRAGMA synchronous = NORMAL")
                if empty:
                    database.executescript(_TABLES)
            try:
                yield database
            finally:
                # At rest it is one file. If a reader or a full disk prevents that, the log still holds everything.
                with suppress(sqlite3.Error):
                    database.execute("PRAGMA busy_timeout = 0")
                    database.execute("PRAGMA journal_mode = DELETE")


@contextmanager
def open_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """Open one consistent view of a journal, which a run may be writing to."""
    path.stat()
    with explained(path), closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        database.execute("BEGIN")
        if _is_empty(database, path):
            raise ValueError(f"{path} holds no run yet.")
        yield database


def set_aside(path: Path) -> Path:
    """Rename a journal to the first free NAME.1.SUFFIX, NAME.2.SUFFIX and so on."""
    with _locked(path):
        # A damaged or newer journal may go too, but a mistyped path must not move some other file.
        with path.open("rb") as file:
            if not b"SQLite format 3".startswith(file.read(15)):
                raise _not_a_journal(path)
        real = path.resolve()
        names = (real.with_name(f"{real.stem}.{number}{real.suffix}") for number in count(1))
        kept = next(name for name in names if not name.exists())
        real.rename(kept)
        for ending in "-wal", "-shm":
            with suppress(FileNotFoundError):
                Path(f"{real}{ending}").rename(f"{kept}{ending}")
    return kept


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise explanation(error, path) from error
    except UnicodeDecodeError:  # SQLite's own message quotes the damaged bytes.
        raise damaged(path, "its tables are unreadable") from None


def explanation(error: sqlite3.Error, path: Path) -> Exception:
    """Return the error to raise instead of SQLite's."""
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
            return OSError(
                f"The journal {path} cannot be written: {error}. The disk or your quota may be full. "
                "Free some space and run again; the run resumes from what is stored."
            )
        case sqlite3.SQLITE_BUSY:
            return OSError(f"The journal {path} is in use by another run. Wait for it to end, or use another journal.")
        case sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_PERM:
            return OSError(f"The journal {path} cannot be opened: {error}. Name a file in a folder you may write to.")
        case sqlite3.SQLITE_NOTADB:
            return _not_a_journal(path)
    return damaged(path, error)


def damaged(path: Path, cause: object) -> ValueError:
    return ValueError(f"The journal {path} is damaged ({cause}). Restore it from a copy, or use another journal.")


def _not_a_journal(path: Path) -> ValueError:
    return ValueError(f"{path} is not a dsmga journal, and was left as it is. Name another file.")


def _is_empty(database: sqlite3.Connection, path: Path) -> bool:
    """Refuse anything but a journal of this version or an empty file."""
    (application,), (version,), (tables,) = (
        database.execute(query).fetchone()
        for query in ("PRAGMA application_id", "PRAGMA user_version", "SELECT count(*) FROM sqlite_master")
    )
    if not application and not tables and path.stat().st_size != 1:  # SQLite takes any one byte for an empty file.
        return True
    if application != APPLICATION_ID:
        raise _not_a_journal(path)
    if version != VERSION:
        raise ValueError(f"The journal {path} has version {version}, but this dsmga reads {VERSION}. Upgrade dsmga.")
    return False


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold a lock on a file beside the journal. SQLite's locks end with their process, and forks don't keep them."""
    lock = Path(f"{path.resolve()}-lock")
    with explained(path):
        holder = sqlite3.connect(lock, timeout=0, isolation_level=None)
    with closing(holder):
        with explained(path):
            holder.execute("PRAGMA journal_mode = OFF")
            holder.execute("BEGIN EXCLUSIVE")
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
