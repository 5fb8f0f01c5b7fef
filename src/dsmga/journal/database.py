"""The journal as a file that survives kills, power cuts, readers and network file systems.

SQLite's write-ahead log needs memory that all users of the file share, which two machines cannot have
(sqlite.org/wal.html). Its rollback journal works anywhere, but a commit waits for the disk, and fails while anyone
reads. So each change is first appended to a pending file, and the tables take it in as soon as they can afford to.
"""

import os
import re
import secrets
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from io import FileIO
from itertools import count
from pathlib import Path

from dsmga.journal.file_errors import damaged, explained, explanation, in_use, not_a_journal, primary_code
from dsmga.journal.locks import can_replace_sqlite_locks, check_locks, open_lockable, sole_use, try_lock, unlock
from dsmga.journal.pending import line_of, read_changes
from dsmga.journal.tables import VERSION, Change, apply, stored_version, upgrade

_COMMITS_IN_A_BURST = 300
_COMMITS_PER_SECOND = 5
_READER_WAITS_SECONDS = 30.0
_WRITER_WAITS_SECONDS = 1.0
"""How long a run waits for readers as it ends. While it goes, it never waits."""
_SQLITE_ENDINGS = "-journal", "-wal"


class Writer:
    """Makes a run's changes. The journal is not touched before the first.

    `file` is the journal, open for the whole run: closing it would drop the locks of readers in this process.
    """

    def __init__(self, path: Path, file: FileIO, burst: int) -> None:
        self._path, self._real, self._file = path, path.resolve(), file
        self._pending_path = Path(f"{self._real}-pending")
        self._allowance, self._allowed_at = float(burst), time.monotonic()
        with explained(path), closing(_connect(self._real, "rw", _READER_WAITS_SECONDS)) as database:
            self._own_locks = can_replace_sqlite_locks(file)
            if not (version := stored_version(database, path)):
                # Whatever lies beside a new journal was left by one that is gone.
                self._pending_path.unlink(missing_ok=True)
                with database:
                    database.execute("BEGIN")
                    upgrade(database, version, path)
            self._stamp = _stamp(database, path) if version > 1 else 0
            self._outdated = 0 < version < VERSION or database.execute("PRAGMA journal_mode").fetchone() == ("wal",)
            self._changes = read_changes(self._pending_path, self._stamp)
            self._pending = self._pending_path.open("ab")
        self._changed = False

    @property
    def revision(self) -> tuple[int, int]:
        """Differs after any change, by whichever run."""
        return self._stamp, len(self._changes)

    def write(self, *changes: Change) -> None:
        """Keep changes. From here on no kill loses them, and until then it loses all."""
        try:
            self._changed = True
            self._changes += changes
            self._pending.write(line_of(changes, self._stamp))
            self._pending.flush()
            now = time.monotonic()
            earned, self._allowed_at = (now - self._allowed_at) * _COMMITS_PER_SECOND, now
            self._allowance = min(self._allowance + earned, _COMMITS_IN_A_BURST)
            if self._allowance >= 1:
                self._allowance -= 1
                if not self._commit():
                    os.fsync(self._pending.fileno())
                self._allowed_at = time.monotonic()  # A slow disk must not earn its next commit by this one.
        except (sqlite3.Error, OSError) as error:
            raise explanation(error, self._path) from error

    def close(self) -> None:
        """Leave one file. If a reader or a full disk prevents that, the pending file stays, and nothing is lost."""
        with suppress(sqlite3.Error, OSError):
            with self._pending:
                deadline = time.monotonic() + _WRITER_WAITS_SECONDS
                while self._changed and not self._commit(last=True) and time.monotonic() < deadline:
                    time.sleep(0.01)
                if self._changes:
                    os.fsync(self._pending.fileno())
            if not self._changes:
                self._pending_path.unlink()

    def _commit(self, *, last: bool = False) -> bool:
        """Move the pending changes into the tables, unless a reader is in the way."""
        stamp = secrets.randbits(32)
        try:
            if self._outdated:
                self._modernise()
            with ExitStack() as stack:
                if self._own_locks:
                    stack.callback(unlock, self._file)
                    if not try_lock(self._file):
                        return False
                database = stack.enter_context(closing(_connect(self._real, f"rw&nolock={self._own_locks:d}")))
                # A rollback journal that came and went would trip up whoever copies the folder.
                database.execute(f"PRAGMA journal_mode = {'DELETE' if last else 'TRUNCATE'}")
                database.execute("PRAGMA synchronous = FULL")
                with database:
                    database.execute("BEGIN EXCLUSIVE")
                    apply(database, self._changes)
                    database.execute("UPDATE pending SET stamp = ?", (stamp,))
        except sqlite3.Error as error:
            if primary_code(error) != sqlite3.SQLITE_BUSY:
                raise
            return False
        self._stamp, self._changes = stamp, []
        self._pending.truncate(0)
        return True

    def _modernise(self) -> None:
        with closing(_connect(self._real, "rw")) as database, database:
            database.execute("PRAGMA journal_mode = DELETE")
            database.execute("BEGIN EXCLUSIVE")
            upgrade(database, stored_version(database, self._path), self._path)
        self._outdated = False


@contextmanager
def open_to_write(path: Path, *, briefly: bool = False) -> Iterator[Writer]:
    """Open a journal, or create it, for this run alone. If `briefly`, the commit at closing is enough."""
    with _locked(path):
        with explained(path):
            file = open_lockable(path.resolve())
        with file, closing(Writer(path, file, 0 if briefly else _COMMITS_IN_A_BURST)) as writer:
            yield writer


@contextmanager
def open_to_read(path: Path) -> Iterator[sqlite3.Connection]:
    """Copy all of a journal into memory, in today's version. A run may be writing to it; it is not changed."""
    path.stat()
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
        with explained(path):
            try:
                _load(path.resolve(), "ro", copy, path)
            except sqlite3.Error as error:
                if primary_code(error) not in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
                    raise
                # After a kill, SQLite may have to write before it can read. It can do that elsewhere.
                with tempfile.TemporaryDirectory() as folder:
                    _load(_copied(path.resolve(), Path(folder, "journal")), "rw", copy, path)
        yield copy


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


def set_aside(path: Path) -> Path:
    """Rename a journal to the first free NAME.1.SUFFIX, NAME.2.SUFFIX and so on."""
    with _locked(path):
        # A damaged or newer journal may go too, but a mistyped path must not move some other file.
        with path.open("rb") as file:
            if not b"SQLite format 3".startswith(file.read(15)):
                raise not_a_journal(path)
        real = path.resolve()
        names = (real.with_name(f"{real.stem}.{number}{real.suffix}") for number in count(1))
        kept = next(name for name in names if not name.exists())
        real.rename(kept)
        for ending in *_SQLITE_ENDINGS, "-shm", "-pending":
            with suppress(FileNotFoundError):
                Path(f"{real}{ending}").replace(f"{kept}{ending}")
    return kept


def _connect(file: Path, mode: str, timeout: float = 0.0) -> sqlite3.Connection:
    # SQLite refuses a host in a URI, so that of a Windows share must become part of the path.
    uri = re.sub("^file://(?!/)", "file:////", file.as_uri())
    return sqlite3.connect(f"{uri}?mode={mode}", uri=True, timeout=timeout, isolation_level=None)


def _load(file: Path, mode: str, copy: sqlite3.Connection, path: Path) -> None:
    with closing(_connect(file, mode, timeout=1.0)) as database:
        database.execute("BEGIN")  # Keeps the run from moving changes between the two files meanwhile.
        try:
            database.execute("PRAGMA user_version")
        except sqlite3.Error as error:
            if primary_code(error) != sqlite3.SQLITE_BUSY:
                raise
            check_locks(file)  # A missing lock looks like a busy one, but is not worth the wait.
            database.execute(f"PRAGMA busy_timeout = {1000 * _READER_WAITS_SECONDS:.0f}")
        if not (version := stored_version(database, path)):
            raise ValueError(f"{path} holds no run yet.")
        database.backup(copy)
        changes = read_changes(Path(f"{file}-pending"), _stamp(database, path) if version > 1 else 0)
    with copy:
        copy.execute("BEGIN")
        upgrade(copy, version, path)
        apply(copy, changes)


def _stamp(database: sqlite3.Connection, path: Path) -> int:
    match database.execute("SELECT stamp FROM pending").fetchall():
        case [(int(stamp),)]:
            return stamp
    raise damaged(path, "its stamp is missing")


def _copied(file: Path, twin: Path) -> Path:
    for ending in *_SQLITE_ENDINGS, "-pending", "":
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{file}{ending}", f"{twin}{ending}")
    return twin


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with ExitStack() as stack:
        with explained(path):
            held = stack.enter_context(sole_use(Path(f"{path.resolve()}-lock")))
        if not held:
            raise in_use(path)
        yield
