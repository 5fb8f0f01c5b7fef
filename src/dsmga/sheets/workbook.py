"""Excel workbooks, with the checks that must come before the reader allocates a sheet."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree import ElementTree

from dsmga.messages import require
from dsmga.sheets.cells import UNCALCULATED
from dsmga.sheets.formulas import asks_for_calculation, uncalculated
from dsmga.sheets.table import MOST_BYTES, MOST_CELLS, Area, Table, check_cells, column_number

_WORKBOOK = "xl/workbook.xml"
_MOST_EXPANSION = 100
_ALWAYS_UNPACKED = 10_000_000

_CELL_WITH_CONTENT = re.compile(rb"""[<:]c\s(?:[^<>]*\s)?r=["']([A-Za-z]+)(\d+)["'][^<>]*(?<!/)>""")
_ROW_OF_UNPLACED_CELLS = re.compile(rb"""[<:]row\s(?:[^<>]*\s)?r=["'](\d+)["'][^<>]*>\s*<(?:\w+:)?c\b(?![^<>]*\sr=)""")


class Workbook:
    """An .xlsx, .xlsm or .xls file."""

    def __init__(self, data: bytes) -> None:
        self._calamine = require("python_calamine", "sheets")
        with self._reading():
            self._archive = _checked_archive(data) if data.startswith(b"PK") else None
            self._longest_text = _longest_shared_text(self._archive) if self._archive else 0
            self._doubt_zeros = self._archive is not None and asks_for_calculation(self._archive.read(_WORKBOOK))
            self._book = self._calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
            # xlwt gives each formula an empty text as its result. Unlike a spreadsheet, it does not date its files.
            self._doubt_empty_texts = self._archive is None and self._book.workbook_properties.created is None
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == self._calamine.SheetTypeEnum.WorkSheet]
        self.names: list[str] = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == self._calamine.SheetVisibleEnum.Visible]

    def table(self, name: str) -> Table:
        with self._reading():
            xml = _sheet_xml(self._archive, name) if self._archive else b""
            _check_extent(xml, self._longest_text)
            sheet = self._book.get_sheet_by_name(name, load_merged_cells=True)
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            rows = [[self._text(cell) for cell in row] for row in cells]
            _mark_uncalculated(rows, uncalculated(xml, rows, self._doubt_zeros))
        table = Table.of(enumerate(rows, 1), ruled=False)
        return replace(table, merges=_merges(table, sheet.merged_cell_ranges))

    def _text(self, cell: object) -> str:
        if cell is None:
            return ""
        if cell == "" and self._doubt_empty_texts:
            return UNCALCULATED
        if isinstance(cell, float):
            return repr(cell).removesuffix(".0")
        return cell.value if isinstance(cell, self._calamine.CellError) else str(cell)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        damage = zipfile.BadZipFile, zlib.error, EOFError, LookupError, RuntimeError, OSError, ElementTree.ParseError
        try:
            yield
        except self._calamine.PasswordError:
            raise ValueError("The workbook has a password. Save a copy without one.") from None
        except (self._calamine.CalamineError, *damage) as error:
            raise ValueError(f"The workbook is damaged ({error}). Open it in Excel and save it again.") from error


def _mark_uncalculated(rows: list[list[str]], areas: list[Area]) -> None:
    """The reader would pass these cells off as empty, or as 0. They may lie past the last one that it returned."""
    check_cells(max((area.bottom for area in areas), default=0), max((area.right for area in areas), default=0))
    _check_overlap(areas)
    for top, left, bottom, right in areas:
        rows.extend([] for _ in range(bottom - len(rows)))
        for row in rows[top - 1 : bottom]:
            row.extend([""] * (right - len(row)))
            row[left - 1 : right] = [UNCALCULATED] * (right - left + 1)


def _merges(table: Table, ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> tuple[tuple[Area, int], ...]:
    """Return the merged areas that hold a value, with its code."""
    height, width = table.codes.shape
    merges = tuple(
        (Area(top + 1, left + 1, bottom + 1, right + 1), int(table.codes[top, left]))
        for (top, left), (bottom, right) in ranges
        if top < height and left < width and table.codes[top, left] and (top, left) != (bottom, right)
    )
    _check_overlap([area._replace(bottom=min(area.bottom, height), right=min(area.right, width)) for area, _ in merges])
    return merges


def _check_overlap(areas: list[Area]) -> None:
    """Only areas that overlap can hold more cells than a sheet may, and they would take long to fill."""
    if sum(abs((bottom - top + 1) * (right - left + 1)) for top, left, bottom, right in areas) > MOST_CELLS:
        raise ValueError("The workbook is damaged (its ranges overlap). Open it in Excel and save it again.")


def _checked_archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > (limit := min(MOST_BYTES, max(_ALWAYS_UNPACKED, _MOST_EXPANSION * len(data)))):
        raise ValueError(
            f"The workbook unpacks to {unpacked / 1e6:,.0f} MB, past the limit of {limit / 1e6:,.0f} MB for a file "
            "of its size. Save the table alone, as CSV."
        )
    if _WORKBOOK not in archive.namelist():
        raise ValueError("It is an archive, but not an .xlsx workbook. Save the table as .xlsx or CSV.")
    if damaged := archive.testzip():  # This also catches a part that is larger than it claims.
        raise zipfile.BadZipFile(f"{damaged} fails its checksum")
    return archive


def _longest_shared_text(archive: zipfile.ZipFile) -> int:
    parts = (archive.read(name) for name in archive.namelist() if name.lower() == "xl/sharedstrings.xml")
    return max((len(item) for part in parts for item in re.split(rb"</(?:\w+:)?si>", part)), default=0)


def _sheet_xml(archive: zipfile.ZipFile, name: str) -> bytes:
    sheets = ElementTree.fromstring(archive.read(_WORKBOOK)).iterfind(".//{*}sheet")
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    ids = {sheet.get("name"): value for sheet in sheets for key, value in sheet.items() if key.endswith("}id")}
    target = {relation.get("Id"): relation.get("Target", "") for relation in relations}[ids[name]]
    return archive.read(str(PurePosixPath("/xl", target)).lstrip("/"))


def _check_extent(xml: bytes, longest_text: int) -> None:
    """The reader fills the whole rectangle up to the farthest cell, and copies a shared text into each of its cells."""
    letters, rows = set(), {b"1", *_ROW_OF_UNPLACED_CELLS.findall(xml)}
    unplaced = max(row.count(b"c>") for row in xml.split(b"row>")) if len(rows) > 1 else 1
    for cell in _CELL_WITH_CONTENT.finditer(xml):
        letters.add(cell[1][:7])
        rows.add(cell[2][:10])
    width = max((column_number(column.decode().upper()) for column in letters), default=0)
    check_cells(max(map(int, rows)), max(width, unplaced))
    if longest_text * xml.count(b't="s"') > 5 * MOST_BYTES:
        raise ValueError("The workbook's repeated texts may unpack past the limit of 1 GB. Save the table as CSV.")
