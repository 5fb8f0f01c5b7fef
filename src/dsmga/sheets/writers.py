"""Write a clustered DSM with its modules along the diagonal."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from dsmga.messages import require
from dsmga.sheets.cells import guarded
from dsmga.structure import Structure

SUFFIXES = (".csv", ".tsv", ".xlsx")

_CORNER = "Element"  # Text here tells a reader that numbers beside it are labels.
_TINTS = ("#DCEBF7", "#FBE9CF", "#D9F0E6", "#F5E1EE", "#FBF7CC")
_BUS_TINT, _DIAGONAL_TINT = "#EEEEEE", "#BFBFBF"
_MEDIUM_LINE = 2

Cell = tuple[int, int]


def write_dsm(structure: Structure, order: Sequence[int], path: Path) -> None:
    """Write the matrix in the given order, and in the format that the path's suffix names. `read_dsm` reads it back."""
    check_suffix(path)
    place = {element: index for index, element in enumerate(order)}
    cells = {(place[row], place[column]): weight for row, column, weight in structure.links}
    if not structure.directed:
        cells |= {(column, row): weight for (row, column), weight in cells.items()}
    labels = [structure.names[element] for element in order]
    if path.suffix.lower() == ".xlsx":
        path.write_bytes(_workbook(structure, labels, cells, place))
    else:
        _write_text(path, labels, cells)


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"Cannot tell the format of {path}. End its name with {' or '.join(SUFFIXES)}.")


def _write_text(path: Path, labels: list[str], cells: dict[Cell, float]) -> None:
    by_row: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), weight in cells.items():
        by_row[row][column] = repr(float(weight)).removesuffix(".0")
    labels = [guarded(label) for label in labels]
    # Without the byte-order mark, Excel garbles every label that is not ASCII.
    encoding = "utf-8" if all(label.isascii() for label in labels) else "utf-8-sig"
    with path.open("w", encoding=encoding, newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
        writer.writerow([_CORNER, *labels])
        for row, label in enumerate(labels):
            line = [""] * len(labels)
            for column, text in by_row[row].items():
                line[column] = text
            writer.writerow([label, *line])


def _workbook(structure: Structure, labels: list[str], cells: dict[Cell, float], place: dict[int, int]) -> bytes:
    output = io.BytesIO()
    with require("xlsxwriter", "sheets").Workbook(output, {"in_memory": True}) as book:
        style = cache(lambda **properties: book.add_format(properties))
        sheet = book.add_worksheet("DSM")
        looks = _looks(structure, place)
        for row, column in looks.keys() | cells.keys():
            look = style(align="center", **looks.get((row, column), {}))
            if (row, column) in cells:
                sheet.write_number(row + 1, column + 1, cells[row, column], look)
            else:
                sheet.write_blank(row + 1, column + 1, None, look)
        sheet.write_string(0, 0, _CORNER, style(bold=True))
        for index, label in enumerate(labels, 1):
            sheet.write_string(index, 0, label, style(num_format="@"))
            sheet.write_string(0, index, label, style(num_format="@", rotation=90, align="center"))
        longest = min(max(map(len, [_CORNER, *labels])), 40)
        sheet.set_column(0, 0, longest + 2)
        sheet.set_column(1, len(labels), 2.7 if all(weight in range(100) for weight in cells.values()) else 5)
        sheet.set_row(0, 6 * longest + 10)
        sheet.freeze_panes(1, 1)
        _list_modules(book.add_worksheet("Modules"), structure, style)
    return output.getvalue()


def _looks(structure: Structure, place: dict[int, int]) -> dict[Cell, dict[str, Any]]:
    """Tint each group's cells and outline them. An overlapping group may lie in several pieces."""
    looks: defaultdict[Cell, dict[str, Any]] = defaultdict(dict)
    blocks = sorted(sorted(place[element] for element in group) for group in structure.groups)
    tinted = [(block, _TINTS[index % len(_TINTS)]) for index, block in enumerate(blocks)]
    bus = [place[element] for element in structure.bus]
    for row in bus:
        for other in range(len(place)):
            looks[row, other]["bg_color"] = looks[other, row]["bg_color"] = _BUS_TINT
    for block, tint in [*tinted, (bus, _BUS_TINT)]:
        members = set(block)
        for row in block:
            for column in block:
                neighbours = {"top": row - 1, "bottom": row + 1, "left": column - 1, "right": column + 1}
                edges = {side: _MEDIUM_LINE for side, index in neighbours.items() if index not in members}
                looks[row, column] |= {"bg_color": tint, **edges}
    for index in range(len(place)):
        looks[index, index]["bg_color"] = _DIAGONAL_TINT
    return looks


def _list_modules(sheet: Any, structure: Structure, style: Callable[..., Any]) -> None:
    named = [(f"Module {number}", group) for number, group in enumerate(structure.groups, 1)]
    lines = [
        (title, structure.names[element]) for title, group in [*named, ("Bus", structure.bus)] for element in group
    ]
    for row, line in enumerate([("Module", _CORNER), *lines]):
        for column, text in enumerate(line):
            sheet.write_string(row, column, text, style(num_format="@", bold=row == 0))
    sheet.autofit()
