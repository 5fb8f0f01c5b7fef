"""Turn a learned model into a `Structure`."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, combinations, repeat

import numpy as np

from dsmga.arrays import Genes, Group, Ints
from dsmga.methods.sparse.modelling import Modelling
from dsmga.model.checking import model_evidence
from dsmga.model.flat import FlatTerms, flatten, listed_terms
from dsmga.structure import Link, Schema, Structure

_LARGEST_TABLE = 4096
"""The most settings of a group that are ranked."""


def maximal_sets(scopes: Iterable[Group]) -> tuple[Group, ...]:
    """Return the sets of two or more variables that lie within no other.

    >>> maximal_sets([(0,), (0, 1), (0, 1, 2), (2, 3)])
    ((0, 1, 2), (2, 3))
    """
    by_size = defaultdict[int, set[Group]](set)
    for scope in scopes:
        by_size[len(scope)].add(scope)
    kept: list[Group] = []
    for size in sorted(by_size.keys() - {1}, reverse=True):
        kept += by_size[size].difference(chain.from_iterable(map(combinations, kept, repeat(size))))
    return tuple(sorted(kept))


def model_structure(modelling: Modelling, validated: bool, blank: Structure, best: Genes) -> Structure:
    learner = modelling.learner
    model, sizes, swept = learner.model, learner.sizes, learner.finished_sweeps > 0
    # A test that failed or was infeasible may have hidden a term.
    exact = validated and not learner.probe.failures
    flat = flatten({key: model.terms[key] for key in sorted(model.terms)})
    terms = listed_terms(flat)
    groups, genes = maximal_sets(term.variables for term in terms), best.tolist()
    separate = are_separate(groups)
    schemata: dict[Group, tuple[Schema, ...]] = {group: (tuple(map(genes.__getitem__, group)),) for group in groups}
    if separate and modelling.predicts:
        schemata |= _leading_schemata(flat, model.base, groups, sizes)
    return replace(
        blank,
        groups=groups,
        levels=(groups,) if groups and separate else (),
        irrelevant=tuple(sorted(set(range(len(sizes))).difference(flat.variables.tolist()))) if swept else (),
        links=links_of(flat, len(sizes)),
        schemata=schemata,
        terms=terms,
        base=tuple(model.base.tolist()),
        evidence=(model_evidence(terms, learner.fresh, exact),),
    )


def are_separate(groups: tuple[Group, ...]) -> bool:
    return len(set(chain.from_iterable(groups))) == sum(map(len, groups))


def links_of(terms: FlatTerms, length: int) -> tuple[Link, ...]:
    """Weigh each pair by the largest term that holds it."""
    first, second = terms.pairs()
    pairs, which = np.unique(terms.variables[first] * length + terms.variables[second], return_inverse=True)
    weights = np.zeros(len(pairs))
    np.maximum.at(weights, which, np.abs(terms.coefficients)[terms.owners[first]])
    return tuple(map(Link, (pairs // length).tolist(), (pairs % length).tolist(), weights.tolist()))


def _leading_schemata(
    terms: FlatTerms, base: Genes, groups: tuple[Group, ...], sizes: Ints
) -> dict[Group, tuple[Schema, ...]]:
    """Return the two best settings of each small group, given that the groups are disjoint."""
    by_shape, counts = defaultdict[tuple[int, ...], list[Group]](list), sizes.tolist()
    for group in groups:
        by_shape[tuple([counts[variable] for variable in group])].append(group)
    leading: dict[Group, tuple[Schema, ...]] = {}
    for shape, alike in by_shape.items():
        if np.prod(shape, dtype=float) > _LARGEST_TABLE:
            continue
        members = np.array(alike)
        cells = np.argsort(-_tables(terms, base, members, shape).reshape(len(alike), -1), kind="stable")[:, :2]
        settings = (np.stack(np.unravel_index(cells, shape), axis=-1) + base[members][:, np.newaxis]) % shape
        leading |= {group: tuple(map(tuple, two)) for group, two in zip(alike, settings.tolist(), strict=True)}
    return leading


def _tables(terms: FlatTerms, base: Genes, groups: Ints, shape: tuple[int, ...]) -> np.ndarray:
    """Return what every setting of each group adds to the score. Choices are counted on from the base point's."""
    rows, axes = np.full(len(base), -1), np.zeros(len(base), np.int64)
    rows[groups], axes[groups] = np.arange(len(groups))[:, np.newaxis], np.arange(len(shape))
    terms = terms.given(np.zeros(len(terms.variables), np.bool_), false=rows[terms.variables] < 0)
    # Put each coefficient at its term's own point, then add each point to those that change one more variable.
    points = np.zeros((1 + len(shape), len(terms.coefficients)), np.int64)
    points[0, terms.owners] = rows[terms.variables]
    points[1 + axes[terms.variables], terms.owners] = terms.choices - base[terms.variables]
    tables = np.zeros((len(groups), *shape))
    tables[tuple(points)] = terms.coefficients
    for axis in range(1, tables.ndim):
        along = tables.swapaxes(0, axis)
        along[1:] += along[0]
    return tables
