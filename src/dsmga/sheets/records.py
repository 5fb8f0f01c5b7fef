"""What goes into reading a file, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scipy.sparse import csr_array

OWN_SHEETS = ("DSM", "Modules", "Interfaces")
"""Those of every workbook that we write."""


@dataclass(frozen=True)
class Choices:
    """The user's answers to what a file may leave open. See `read_dsm`."""

    sheet: str | None = None
    cell_range: str | None = None
    labels: bool | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    marks: Mapping[str, float] = field(default_factory=dict)
    encoding: str | None = None
    weighted: bool = True
    current: str | None = None
    """The heading of a column of today's modules."""


class Dsm(NamedTuple):
    """A DSM as read, with its layout and with notes on whatever was assumed or left out."""

    labels: list[str]
    matrix: csr_array
    layout: str
    notes: list[str]
    own_marks: dict[tuple[int, int], str]
    """What the user wrote for a cell, where that is not just its weight: words, signs, and the diagonal."""
    owners: list[dict[int, int]]
    """The element that each row of the sheet describes. A row of a list may describe either end of its link."""
    current: dict[str, str] | None = None
    """Today's module of each element that has one."""
    sheet: str | None = None
