"""Turn a sparse fit into a `Structure`, with only what stands out from its errors."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations
from statistics import NormalDist

import numpy as np

from dsmga.arrays import Flags, Genes, Group
from dsmga.messages import counted
from dsmga.methods.blas import one_thread
from dsmga.methods.fitted.fitting import Fitting
from dsmga.methods.sparse.findings import links_of, maximal_sets
from dsmga.model.fit.regression import SparseFit
from dsmga.model.fit.terms import NONE
from dsmga.structure import Evidence, Structure, Term

_FALSE_CLAIMS = 0.002
"""The chance that any product passes the bar by noise alone."""
_LISTED_FROM = 4.0
"""Standard errors."""
_MOST_CELLS = 1 << 24
_BENT_FROM = 1.02


def fitted_structure(fitting: Fitting, blank: Structure, best: Genes) -> Structure:
    fit = fitting.fit
    ripple = fitting.ripple if fitting.is_complete else 0.0
    bar = -NormalDist().inv_cdf(_FALSE_CLAIMS / 2 / max(100, fit.tried)) * fit.error
    bar = max(bar, fit.negligible)
    clear = (np.abs(fit.estimates) > bar) & (fit.chances > 0.5)
    if not fitting.is_uniform:
        clear = _standing_together(fit, clear, bar / fit.error)
    if not clear.any():
        return blank
    scopes = _scopes(fit, clear)
    groups, genes = _completed(maximal_sets(scopes)), best.tolist()
    separate = len(set().union(*groups)) == sum(map(len, groups))
    # A term that did not stand out alone still belongs in the sizes of a group that did.
    inside = {part for group in groups for order in range(2, len(group) + 1) for part in combinations(group, order)}
    used = clear | np.array([len(scope) == 1 or scope in inside for scope in _scopes(fit, np.ones_like(clear))])
    used[used] = fit.contrasts.affordable(fit.terms[used], fit.estimates[used])
    sizes = fit.contrasts.around(best, fit.terms[used], fit.estimates[used] * fit.unit)
    errors = np.sqrt(fit.contrasts.around(best, fit.terms[used], np.ones(used.sum()), power=2).coefficients)
    errors *= fit.error * fit.unit
    listed = (
        np.abs(sizes.coefficients) > _LISTED_FROM * errors
    ) & fitting.is_uniform  # Else the errors would not hold.
    variables, choices, starts = sizes.variables.tolist(), sizes.choices.tolist(), sizes.starts().tolist()
    terms = tuple(
        Term(tuple(variables[starts[at] : starts[at + 1]]), tuple(choices[starts[at] : starts[at + 1]]), size)
        for at, size in zip(np.flatnonzero(listed).tolist(), sizes.coefficients[listed].tolist(), strict=True)
    )
    idle = sorted(set(range(len(best))).difference(*scopes)) if fitting.is_complete and fitting.is_uniform else []
    return replace(
        blank,
        groups=groups,
        levels=(groups,) if groups and separate else (),
        irrelevant=tuple(idle),
        links=links_of(sizes, len(best)),
        schemata={group: (tuple(map(genes.__getitem__, group)),) for group in groups},
        terms=terms,
        term_errors=tuple(errors[listed].tolist()),
        base=tuple(genes),
        ripple=ripple,
        evidence=(Evidence("fitted model", _described(fitting, 2 * bar * fit.unit, ripple), len(fit)),),
    )


@one_thread()
def _standing_together(fit: SparseFit, clear: Flags, bar: float) -> Flags:
    """Where candidates are ruled out, one term can stand in for others. Keep those that hold beside all the rest."""
    chosen, kept = clear | (fit.terms[:, 1] == NONE), np.zeros_like(clear)
    if chosen.sum() * len(fit) <= _MOST_CELLS:
        estimates, errors = fit.joint_errors(chosen)
        kept[chosen] = np.abs(estimates) > bar * errors
    return clear & kept


def _scopes(fit: SparseFit, chosen: Flags) -> list[Group]:
    variables = fit.contrasts.variables.tolist()
    return [tuple([variables[one] for one in term[::-1] if one != NONE]) for term in fit.terms[chosen].tolist()]


def _completed(groups: tuple[Group, ...]) -> tuple[Group, ...]:
    """Join groups of three or more that are all but one of the parts of a set: its own term was too small to show.

    >>> _completed(((0, 1, 2), (0, 1, 3), (0, 2, 3), (4, 5), (4, 6), (5, 6)))
    ((0, 1, 2, 3), (4, 5), (4, 6), (5, 6))
    """
    holders = defaultdict[Group, list[Group]](list)
    for group in groups:
        for part in combinations(group, len(group) - 1) if len(group) > 2 else ():
            holders[part].append(group)
    unions = Counter(tuple(sorted({*one, *other})) for some in holders.values() for one, other in combinations(some, 2))
    within = {part for group in groups for part in combinations(group, len(group) - 1)}.union(groups)
    whole = [
        union
        for union in unions
        if sum(map(within.__contains__, combinations(union, len(union) - 1))) >= len(union) - 1
    ]
    return maximal_sets([*groups, *whole])


def _described(fitting: Fitting, least: float, ripple: float) -> str:
    fit = fitting.fit
    text = (
        f"A sparse fit to {counted(len(fit), 'random candidate')}, which predicts a score to about "
        f"{fit.unexplained * fit.unit:.2g}. An effect that averages under {least:.2g} would not have shown"
        f"{'' if fitting.is_complete else ', and larger interactions may be missing too'}."
    )
    if ripple:
        text += f" A difference up to {ripple:.2g} counts as none."
    if fit.warp.bend > _BENT_FROM:
        text += " The scores were first rescaled, in the same order, and sizes hold for the median score."
    return text
