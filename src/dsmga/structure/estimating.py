"""Give a structure the estimate of its scores, and the estimate's links where it has no better ones."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from dsmga.model.components import connected
from dsmga.model.estimate.scored import Scored
from dsmga.records.estimate import LARGE_SHARE, Estimate, LazyEstimate
from dsmga.records.parts import Evidence, Link
from dsmga.records.structure import AnyStructure, StructureRecord
from dsmga.wording.estimate_text import provenance

_MOST_LINKED = 128
"""Variables. With more, reading a search's structure would wait long for a fit that has too few scores."""
_MATTERS, _SURE = 0.01, 3.0
"""A share, and standard errors."""


def with_scores(
    findings: AnyStructure, scored: Scored, method: str = "", discovery: bool = False, *, links: bool = True
) -> AnyStructure:
    """Attach an estimate that costs nothing until it is used. `method` names the one that made the findings."""
    if not np.isfinite(scored.scores).any():
        return findings
    kinds = {source.kind for source in findings.evidence}
    if discovery and method == "auto":
        is_open = "exact model" not in kinds
    else:
        is_open = kinds <= ({"flips", "partial model"} if method == "auto" else set()) and len(findings.levels) < 2
    is_open &= method != "explain" and len(findings.names) <= _MOST_LINKED
    lazy = LazyEstimate(partial(_estimate_of, scored, findings), scored.space)
    lazy.owes_links, lazy.reweighs = links and (is_open or scored.is_table), discovery or "partial model" in kinds
    return replace(findings, lazy_estimate=lazy)


def with_estimated_links(known: AnyStructure) -> AnyStructure:
    """Add the estimate's pairs as links, if that is still owed. What was measured stays."""
    if (lazy := known.lazy_estimate) is None or not lazy.owes_links:
        return known
    estimate = lazy.estimate
    known = replace(known, lazy_estimate=LazyEstimate.ready(estimate, lazy.variables))
    if estimate.model == "partial model":
        return known
    if estimate.predicts and not known.complete:
        # A few changes near one candidate can all miss a variable that matters elsewhere.
        shares, errors = estimate.importance, estimate.importance_errors
        idle = (one for one in known.irrelevant if shares[one] < max(_MATTERS, _SURE * errors[one]))
        known = replace(known, irrelevant=tuple(idle))
    sizes = {pair[:2]: 4 * estimate.deviation * math.sqrt(pair.share) for pair in estimate.pairs}
    clear, added = _pairs_to_link(known, estimate)
    if known.complete:
        return _reweighed(known, sizes)
    if known.links and not added and not (lazy.reweighs and sizes):
        return known
    has_own_groups = known.groups and any(source.kind != "flips" for source in known.evidence)
    linked = replace(
        known,
        groups=known.groups if has_own_groups else connected([*known.linked_pairs, *clear]) or known.groups,
        links=(*known.links, *(Link(*pair, 0.0) for pair in added)),
        estimated=tuple(sorted([*known.estimated, *added])),
        evidence=(*known.evidence, Evidence("fitted model", provenance(estimate), estimate.rows)),
    )
    return _reweighed(linked, sizes)


def _estimate_of(scored: Scored, findings: StructureRecord) -> Estimate:
    from dsmga.model.estimate.choosing import estimate_of

    return estimate_of(scored, findings)


def _pairs_to_link(known: StructureRecord, estimate: Estimate) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """Return the pairs that may form groups, and those that are new links. None is one that flips showed to add up."""
    idle, apart = set(known.irrelevant), set(known.explanation.independent if known.explanation else ())
    pairs = [pair for pair in estimate.pairs if pair[:2] not in apart and idle.isdisjoint(pair[:2])]
    clear = [pair[:2] for pair in pairs if pair.clear or pair.share > LARGE_SHARE or pair is pairs[0]]
    return clear, [pair[:2] for pair in pairs if pair[:2] not in known.linked_pairs]


def _reweighed(known: AnyStructure, sizes: dict[tuple[int, int], float]) -> AnyStructure:
    """Weigh each link by four standard deviations of its interaction. For two switches, that is its size."""
    if not (least := min(sizes.values(), default=0.0)) > 0:
        return known
    return replace(known, links=tuple(sorted(Link(*link[:2], sizes.get(link[:2], least / 2)) for link in known.links)))
