"""What a clustered matrix holds beyond its groups: their names, the user's wishes, and today's modules."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsmga.arrays import Group


class Wishes(NamedTuple):
    """What must hold in the groups, at every level, and in the bus."""

    together: tuple[Group, ...] = ()
    apart: tuple[Group, ...] = ()
    """No two elements of one of these share a group."""
    max_size: int | None = None


class Move(NamedTuple):
    """One element taken to another module, with all others left in place."""

    element: int
    module: int
    gain: float
    """By how much the weight of the cut links falls. Cutting a negative link is a gain."""
    links: int
    """How many fewer positive links are cut."""


@dataclass(frozen=True)
class CurrentModules:
    """Today's modules. They are disjoint, may hold a single element, and need not hold every element."""

    names: tuple[str, ...]
    groups: tuple[Group, ...]
    agreement: float | None
    """The adjusted Rand index with the proposal, over the elements that have a module today. None if groups overlap."""
    moves: tuple[Move, ...]
    """The single moves between today's modules that gain most and break no wish, best first."""


@dataclass(frozen=True)
class Clustering:
    method: Literal["modules", "mdl", "density"]
    module_names: tuple[str, ...]
    """One for each of the structure's groups."""
    wishes: Wishes
    weighted: bool = True
    current: CurrentModules | None = None
