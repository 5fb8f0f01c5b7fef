"""The file beside a journal that holds the changes which its tables do not have yet.

Changes that belong together are one line of JSON after its checksum. The checksum starts from a stamp that the tables
renew whenever they take the changes in. So a line counts only for the very state that it continues, and one that was
cut short never counts.
"""

import json
import zlib
from collections.abc import Sequence
from pathlib import Path

from dsmga.journal.tables import Change

_ENCODE = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=lambda blob: [blob.hex()]).encode


def line_of(changes: Sequence[Change], stamp: int) -> bytes:
    """The line break comes first, to part it from whatever a kill left unfinished."""
    text = _ENCODE(changes).encode()
    return b"\n%08x %b" % (zlib.crc32(text, stamp), text)


def read_changes(file: Path, stamp: int) -> list[Change]:
    try:
        lines = file.read_bytes().split(b"\n")
    except FileNotFoundError:
        return []
    whole = (line[9:] for line in lines if line[:9] == b"%08x " % zlib.crc32(line[9:], stamp))
    changes = (change for line in whole for change in json.loads(line))
    return [tuple(bytes.fromhex(*value) if type(value) is list else value for value in change) for change in changes]
