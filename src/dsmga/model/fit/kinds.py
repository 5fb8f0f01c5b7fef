"""Sort terms into kinds by how well the other terms support their links. Each kind has a prior of its own.

A pair's kind counts the larger terms that hold it, and the paths of two and three links that it would close.
A larger term's kind is its order, and how weak its links are in all.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Floats, Group, Ints
from dsmga.kernels import kernel
from dsmga.model.fit.terms import MOST_FACTORS, NONE, Singles, Terms, order_of

PER_ORDER = 48
KINDS = MOST_FACTORS * PER_ORDER
ORDER = np.arange(KINDS) // PER_ORDER + 1
WEAKNESS = np.arange(KINDS) % PER_ORDER
"""From 0, for the best support, upward."""
UNLINKED = 4
"""The weakness of a link that no term holds."""


class Links(NamedTuple):
    """By pair of variables."""

    terms: Singles
    """The expected number of terms that hold both."""
    triangles: Singles
    squares: Singles


def links_of(terms: Terms, chances: Floats, variables: Ints, groups: Sequence[Group]) -> Links:
    """Each term counts by its chance. The pairs within `groups` count as held by one more."""
    held = _terms_by_pair(terms, chances, variables)
    for group in groups:
        held[np.ix_(*[[variable for variable in group if variable < len(held)]] * 2)] += 1
    np.fill_diagonal(held, 0)
    linked = np.minimum(held, 1)
    triangles = linked @ linked
    degrees = np.diagonal(triangles)
    # A path of three that uses the pair's own link only goes back and forth.
    return Links(held, triangles, triangles @ linked - linked * (degrees[:, None] + degrees - linked**2))


@kernel
def _terms_by_pair(terms: Terms, chances: Floats, variables: Ints) -> Singles:
    held = np.zeros((variables[-1] + 1, variables[-1] + 1), np.float32)
    for index in range(len(terms)):
        for one in terms[index]:
            for other in terms[index]:
                if one != NONE and other != NONE and one != other:
                    held[variables[one], variables[other]] += chances[index]
    return held


@kernel
def weakness_of(terms: float) -> int:
    """Grade a link that so many terms are expected to hold."""
    return (terms < 2) + (terms < 0.6) + (terms < 0.2) + (terms < 0.05)


@kernel
def pair_kind(one: int, other: int, own: float, links: Links) -> int:
    held, triangles, squares = links.terms[one, other] - own, links.triangles[one, other], links.squares[one, other]
    paths = (triangles < 1.5) + (triangles < 0.5) + (triangles < 0.15)
    return PER_ORDER + 12 * ((held < 1.5) + (held < 0.4) + (held < 0.1)) + 3 * paths + (squares < 0.5) + (squares < 0.1)


@kernel
def total_weakness(term: Terms, own: float, variables: Ints, links: Links) -> int:
    total = 0
    for at in range(1, MOST_FACTORS):
        if term[at] != NONE:
            for other in term[:at]:
                total += weakness_of(links.terms[variables[term[at]], variables[other]] - own)
    return total


@kernel
def larger_kind(order: int, weakness: int) -> int:
    return (order - 1) * PER_ORDER + min(weakness, PER_ORDER - 1)


@kernel
def kinds_of(terms: Terms, chances: Floats, variables: Ints, links: Links) -> Ints:
    """A term's own chance is left out of its links, since it must not vouch for itself."""
    kinds = np.zeros(len(terms), np.int64)
    for index in range(len(terms)):
        term = terms[index]
        order = order_of(term)
        if order == 2:
            kinds[index] = pair_kind(variables[term[0]], variables[term[1]], chances[index], links)
        elif order > 2:
            kinds[index] = larger_kind(order, total_weakness(term, chances[index], variables, links))
    return kinds
