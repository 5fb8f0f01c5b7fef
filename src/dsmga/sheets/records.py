"""What goes into reading a file, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from scipy.sparse import csr_array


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


class Dsm(NamedTuple):
    """A DSM as read, with its layout and with notes on whatever was assumed or left out."""

    labels: list[str]
    matrix: csr_array
    layout: str
    notes: list[str]
    sheet: str | None = None
