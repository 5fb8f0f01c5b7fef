"""The small records that a structure is made of."""

from typing import Literal, NamedTuple

from dsmga.arrays import Group

Schema = tuple[int, ...]
"""One choice index for each variable of a group."""


class Link(NamedTuple):
    """One non-zero cell of the DSM. Unless the structure is directed, it stands for its mirror image too."""

    row: int
    column: int
    weight: float


class Term(NamedTuple):
    """What the score gains, beyond all smaller terms, when `variables` leave the base point for `values`."""

    variables: Group
    values: Schema
    size: float


class Compression(NamedTuple):
    """Several genes became one. Each child is given as its original variables, and so are the schemata."""

    generation: int
    variables: Group
    children: tuple[Group, ...]
    schemata: tuple[Schema, ...]


class Evidence(NamedTuple):
    """One source of a structure's claims: its kind, a sentence for people, and the number of tests behind it.

    Only the kinds "exact model" and "enumeration" vouch for the independence of every pair that they leave unlinked.
    """

    kind: Literal[
        "exact model",
        "enumeration",
        "partial model",
        "fitted model",
        "local optima",
        "flips",
        "population",
        "matrix",
        "given",
    ]
    text: str
    tests: int = 0
