"""A model's terms as flat arrays, for work on all of them at once."""

from collections.abc import Mapping
from itertools import chain
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Flags, Floats, Genes, Ints
from dsmga.model.polynomial import Key
from dsmga.records.parts import Term


class FlatTerms(NamedTuple):
    """Every literal of every term, term after term.

    >>> terms = flatten({(1,): 2.0, (1, 258): 5.0})
    >>> terms.variables.tolist(), terms.choices.tolist(), terms.owners.tolist()
    ([0, 0, 1], [1, 1, 2], [0, 1, 1])
    """

    variables: Ints
    choices: Ints
    owners: Ints
    """The term that each literal is part of, ascending."""
    coefficients: Floats

    def starts(self) -> Ints:
        """Return where each term's literals begin, and where the last one's end."""
        return self.owners.searchsorted(np.arange(len(self.coefficients) + 1))

    def pairs(self) -> tuple[Ints, Ints]:
        """Return the places of every two literals that share a term: the earlier ones, and the later ones."""
        places = np.arange(len(self.owners))
        later = self.starts()[1:][self.owners] - places - 1
        first = places.repeat(later)
        return first, np.arange(1, len(first) + 1) + (places + later - later.cumsum()).repeat(later)

    def value(self, genes: Genes) -> float:
        """Add up the terms whose literals all hold."""
        holds = np.ones(len(self.coefficients), np.bool_)
        holds[self.owners[genes[self.variables] != self.choices]] = False
        return float(self.coefficients[holds].sum())

    def given(self, true: Flags, false: Flags) -> "FlatTerms":
        """Drop the literals that are known to be true, and the terms that have a false one or no other."""
        possible = np.ones(len(self.coefficients), np.bool_)
        possible[self.owners[false]] = False
        kept = possible[self.owners] & ~true
        terms, owners = np.unique(self.owners[kept], return_inverse=True)
        return FlatTerms(self.variables[kept], self.choices[kept], owners, self.coefficients[terms])


def flatten(terms: Mapping[Key, float]) -> FlatTerms:
    literals = np.fromiter(chain.from_iterable(terms), np.int64)
    owners = np.arange(len(terms)).repeat(np.fromiter(map(len, terms), np.int64))
    return FlatTerms(literals >> 8, literals & 255, owners, np.fromiter(terms.values(), np.float64))


def listed_terms(flat: FlatTerms) -> tuple[Term, ...]:
    variables, choices, starts = tuple(flat.variables.tolist()), tuple(flat.choices.tolist()), flat.starts().tolist()
    parts = list(map(slice, starts, starts[1:]))
    scopes, values = map(variables.__getitem__, parts), map(choices.__getitem__, parts)
    return tuple(map(Term._make, zip(scopes, values, flat.coefficients.tolist(), strict=True)))
