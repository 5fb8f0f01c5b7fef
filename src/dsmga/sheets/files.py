"""Open a CSV file or a workbook as tables."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from dsmga.messages import require, unknown
from dsmga.sheets.table import MOST_BYTES, SMALLER, Table
from dsmga.sheets.workbook import Workbook

_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DELIMITERS = [",", ";", "\t", "|"]
_SAMPLE_CHARACTERS = 50_000
_END = "\0end"


def open_tables(
    path: Path, sheet: str | None, encoding: str | None, most_lines: int | None = None
) -> dict[str | None, Callable[[], Table]]:
    """Return a loader for each sheet that may hold the data. A text file has one, without a name."""
    with path.open("rb") as file:
        data = b"" if path.stat().st_size > MOST_BYTES else file.read(MOST_BYTES + 1)
    if max(len(data), path.stat().st_size) > MOST_BYTES:
        raise ValueError(f"It is larger than the limit of {MOST_BYTES // 10**6} MB. {SMALLER}")
    if data.startswith(b"SQLite format 3\0"):
        raise ValueError("It is a database. If that is a journal, `dsmga export` writes its trials as a table.")
    if not data.startswith(_WORKBOOK_SIGNATURES):
        if sheet is not None:
            raise ValueError("It is a text file, which has no sheets. Leave out --sheet (in Python, sheet=).")
        if most_lines is not None and (lines := data.count(b"\n")) > most_lines + data.count(b'"') // 2:
            raise ValueError(f"It has {lines:,} lines, past the limit of {most_lines:,}. Take a sample of its rows.")
        return {None: partial(_text_table, _decoded(data, encoding))}
    workbook = Workbook(data)
    if sheet is not None and sheet not in workbook.names:
        raise ValueError(unknown("sheet", sheet, workbook.names))
    return {name: partial(workbook.table, name) for name in (workbook.visible if sheet is None else [sheet])}


def _decoded(data: bytes, encoding: str | None) -> str:
    remedy = "Name its encoding with --encoding (in Python, encoding=), such as cp1252 or utf-16, or save it as UTF-8."
    try:
        text = data.decode(encoding or "utf-8").removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"Unknown encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise ValueError(f"Line {line} is not {encoding or 'UTF-8'} text. {remedy}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(f"Line {line} holds a NUL character, so it is not {encoding or 'UTF-8'} text. {remedy}")
    return text


def _text_table(text: str) -> Table:
    dialect = require("clevercsv", "sheets").Detector().detect(text[:_SAMPLE_CHARACTERS], delimiters=_DELIMITERS)
    delimiter = (dialect and dialect.delimiter) or ","
    return replace(Table.of(_records(text, delimiter), ruled=True), delimiter=delimiter)


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the rows with their numbers, except for lines with nothing on them."""
    # The reader closes an open quote at the end of the file without a word. A last line of our own shows that.
    reader = csv.reader(chain(io.StringIO(text, newline=""), [_END]), delimiter=delimiter, skipinitialspace=True)
    number = 0
    try:
        for number, row in enumerate(reader, 1):
            if row == [_END]:
                return
            if row and row[-1].endswith(_END):
                raise ValueError(f"A quotation mark opens in row {number} and never closes.")
            if len(row) > 1 or "".join(row).strip():
                yield number, row
    except csv.Error as error:
        raise ValueError(f"Row {number + 1} cannot be read ({error}). Look for an unclosed quotation mark.") from None
