"""The `Structure` class."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from dsmga.arrays import Floats, Group
from dsmga.messages import counted, unknown
from dsmga.structure.explanation import Explanation
from dsmga.structure.records import Compression, Evidence, Link, Schema, Term


@dataclass(frozen=True, repr=False)
class Structure:
    """Which variables interact, in which groups and at which levels, and the evidence for it.

    Attributes
    ----------
    names
        The variables. Every index below points into this.
    choices
        Each variable's choices as text, or None for bits and for the elements of a clustered matrix.
    groups
        Sets of interacting variables. They may overlap; single variables are left out.
    levels
        The groups of each level of a hierarchy, lowest first, in original variables.
    irrelevant
        Variables that showed no effect in the tests that `evidence` counts.
    bus
        Elements that tie all groups together.
    links, directed
        The non-zero cells of `matrix`, and whether they have a direction.
    schemata
        The leading settings of a group or of a level's block, best first.
    terms, base
        The non-zero coefficients of a model of the score, and the point around which they hold.
    compressions, lengths
        Each merging of genes into one, and the chromosome's length by generation.
    explanation
        What flips around the best solution measured, if any were made.
    description_length
        For a clustered matrix, Yu & Goldberg's Eq. 8 in bits.
    evidence
        Where all this comes from.
    """

    names: tuple[str, ...]
    choices: tuple[tuple[str, ...], ...] | None = None
    groups: tuple[Group, ...] = ()
    levels: tuple[tuple[Group, ...], ...] = ()
    irrelevant: tuple[int, ...] = ()
    bus: tuple[int, ...] = ()
    links: tuple[Link, ...] = ()
    directed: bool = False
    schemata: Mapping[Group, tuple[Schema, ...]] = field(default_factory=dict)
    terms: tuple[Term, ...] = ()
    base: Schema | None = None
    compressions: tuple[Compression, ...] = ()
    lengths: tuple[int, ...] = ()
    explanation: Explanation | None = None
    description_length: float | None = None
    evidence: tuple[Evidence, ...] = ()

    @cached_property
    def matrix(self) -> Floats:
        """The n x n dependency structure matrix, built on first use."""
        matrix = np.zeros((len(self.names), len(self.names)))
        for row, column, weight in self.links:
            matrix[row, column] = weight
            if not self.directed:
                matrix[column, row] = weight
        return matrix

    def relation(self, first: int | str, second: int | str) -> Literal["interacts", "independent", "untested"]:
        """Say what is known of two variables, given by name or index."""
        low, high = sorted((self._index(first), self._index(second)))
        if (low, high) in self._linked_pairs:
            return "interacts"
        complete = any(source.kind in ("exact model", "matrix") for source in self.evidence)
        tested = self.explanation is not None and (low, high) in self.explanation.independent
        return "independent" if complete or tested else "untested"

    def negated(self) -> "Structure":
        """Return the same findings for the score with its sign flipped."""
        return replace(
            self,
            terms=tuple(term._replace(size=-term.size) for term in self.terms),
            explanation=self.explanation and self.explanation.negated(),
        )

    def __repr__(self) -> str:
        counts = (len(self.names), "variable"), (len(self.groups), "group"), (len(self.levels), "level")
        return f"<Structure: {', '.join(counted(*pair) for pair in counts)}>"

    @cached_property
    def _linked_pairs(self) -> set[tuple[int, int]]:
        pairs = [link[:2] for link in self.links]
        pairs += [pair[:2] for pair in self.explanation.interactions] if self.explanation else []
        return {(min(pair), max(pair)) for pair in pairs}

    def _index(self, variable: int | str) -> int:
        if isinstance(variable, str) and variable not in self.names:
            raise ValueError(unknown("variable", variable, self.names))
        return self.names.index(variable) if isinstance(variable, str) else range(len(self.names))[variable]
