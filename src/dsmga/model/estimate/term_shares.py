"""Split the variance of a sum of terms exactly, however many variables it has."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from dsmga.arrays import Floats, Group, Ints
from dsmga.model.estimate.shares import LEADING, Effects, PairEffect
from dsmga.records.parts import Schema, Term

Cells = dict[Schema, float]


def term_effects(terms: Iterable[Term], frequencies: list[list[float]], doubt: float) -> Effects:
    """`frequencies` are those of each variable's choices. `doubt` is the variance of one fitted coefficient."""
    scopes = _centred(terms, frequencies)
    totals, pairs, variance = np.zeros(len(frequencies)), {}, 0.0
    for scope, cells in scopes.items():
        variance += (own := _variance(cells, [frequencies[variable] for variable in scope]))
        for variable in scope:
            totals[variable] += own
        if len(scope) == 2:
            freedom = (len(frequencies[scope[0]]) - 1) * (len(frequencies[scope[1]]) - 1)
            pairs[scope[0], scope[1]] = PairEffect(own, 2 * math.sqrt(own * doubt), freedom * doubt, freedom)

    def table(scope: Group) -> Floats:
        return _table(scopes.get(scope, {}), [np.array(frequencies[variable]) for variable in scope])

    leading = set(np.argsort(-totals, kind="stable")[:LEADING].tolist())
    curves: dict[int, tuple[Ints, Floats, Floats]] = {}
    for variable in sorted(leading):
        effects = table((variable,))
        curves[variable] = (
            np.arange(len(effects)),
            effects,
            np.full(len(effects), math.sqrt(doubt * (len(effects) - 1))),
        )
    pairs |= {pair: effect._replace(table=table(pair)) for pair, effect in pairs.items() if leading.issuperset(pair)}
    return Effects(variance, totals, 2 * np.sqrt(totals * doubt), curves, pairs)


def _centred(terms: Iterable[Term], frequencies: list[list[float]]) -> dict[Group, Cells]:
    """Write each choice as its frequency plus a rest of mean 0. Products of rests on different scopes are uncorrelated.

    >>> _centred([Term((0, 1), (1, 1), 8.0)], [[0.5, 0.5]] * 2)
    {(0, 1): {(1, 1): 8.0}, (1,): {(1,): 4.0}, (0,): {(1,): 4.0}}
    """
    scopes: dict[Group, Cells] = {}
    holding: defaultdict[int, list[Group]] = defaultdict(list)

    def cells_of(scope: Group) -> Cells:
        if scope not in scopes:
            for variable in scope:
                holding[variable].append(scope)
        return scopes.setdefault(scope, {})

    for variables, values, size in terms:
        cells_of(variables)[values] = size
    for variable in sorted(holding):
        for scope in holding[variable]:
            if len(scope) > 1:
                at = scope.index(variable)
                smaller = cells_of(scope[:at] + scope[at + 1 :])
                for values, size in scopes[scope].items():
                    rest = values[:at] + values[at + 1 :]
                    smaller[rest] = smaller.get(rest, 0.0) + size * frequencies[variable][values[at]]
    return scopes


def _variance(cells: Cells, frequencies: list[list[float]]) -> float:
    if len(cells) == 1:
        [(values, size)] = cells.items()
        return size**2 * math.prod(
            own[value] * (1 - own[value]) for own, value in zip(frequencies, values, strict=True)
        )
    # The choices that no term names act alike, so one last cell stands for them all.
    named = [sorted(set(column)) for column in zip(*cells, strict=True)]
    shares = [np.array(own)[some] for own, some in zip(frequencies, named, strict=True)]
    shares = [np.append(some, 1 - some.sum()) for some in shares]
    squares = _table({tuple(map(list.index, named, values)): size for values, size in cells.items()}, shares) ** 2
    for some in reversed(shares):
        squares = squares @ some
    return float(squares)


def _table(cells: Cells, frequencies: list[Floats]) -> Floats:
    table = np.zeros([len(own) for own in frequencies])
    for values, size in cells.items():
        table[values] = size
    for axis, own in enumerate(frequencies):
        table -= np.expand_dims(np.tensordot(own, table, (0, axis)), axis)
    return table
