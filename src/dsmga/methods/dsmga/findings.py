"""Turn a population's history, and the scores of the early generations, into a `Structure`."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from dsmga.arrays import Flags, Genes, Group
from dsmga.clustering.density import density_groups
from dsmga.clustering.mdl import mdl_groups
from dsmga.linkage.nonlinearity import strongest_links
from dsmga.linkage.schemata import schema_ranks
from dsmga.messages import counted
from dsmga.methods.dsmga.evolution import Evolution
from dsmga.methods.dsmga.pauses import Work, finished
from dsmga.methods.dsmga.survey import Survey
from dsmga.structure import Evidence, Link, Structure
from dsmga.structure.records import Schema

MIN_DENSITY = 0.75
"""The bound of Nikanjam et al.'s longer version. The poster's 0.5 merges groups that share a variable."""


def findings(evolution: Evolution, survey: Survey | None) -> Structure:
    """Return what a population knows, checked against a survey of the scores if there is one.

    A block's schemata are the best solution's, and then those that its compression kept or else the commonest.
    """
    history = evolution.history
    found = evolution.known or _learned(evolution, survey)
    compressions = tuple(history.compressions) if found.groups else ()
    kept, archive, schemata = {made.variables: made.schemata for made in compressions}, evolution.context.archive, {}
    rows = evolution.chromosome.decode(evolution.population)
    best = archive.rows([] if archive.best is None else [archive.best])
    for block in sorted({*found.groups, *(block for level in found.levels for block in level)}):
        others = kept.get(block) or _commonest(rows[:, block])
        schemata[block] = tuple(dict.fromkeys([*_commonest(best[:, block]), *others]))[: max(2, len(others))]
    return replace(found, schemata=schemata, compressions=compressions, lengths=tuple(history.lengths))


def by_density(links: Flags, min_density: float = MIN_DENSITY) -> Work[list[Group]]:
    yield
    return density_groups(links, min_density)


def nested_levels(blocks: Iterable[Group]) -> tuple[tuple[Group, ...], ...]:
    """Put each block one level above the highest of those inside it.

    >>> nested_levels([(0, 1, 2, 3), (0, 1), (2, 3), (4, 5)])
    (((0, 1), (2, 3), (4, 5)), ((0, 1, 2, 3),))
    """
    levels: list[list[Group]] = []
    starting_at: dict[int, list[tuple[Group, int]]] = {}
    for block in sorted(set(blocks), key=len):
        members = set(block)
        lower = (entry for first in block for entry in starting_at.get(first, ()))
        height = max((height + 1 for inner, height in lower if members.issuperset(inner)), default=0)
        starting_at.setdefault(block[0], []).append((block, height))
        levels += [[] for _ in range(height + 1 - len(levels))]
        levels[height].append(block)
    return tuple(tuple(sorted(level)) for level in levels)


def _learned(evolution: Evolution, survey: Survey | None) -> Structure:
    """Selection correlates even independent genes, so where the scores themselves speak, they overrule it."""
    selected = _from_selection(evolution)
    if survey is None:
        return selected
    surveyed = finished(survey.structure(strongest_links, by_density, sharpen=True))
    sample = counted(len(survey.rows), "score")
    if survey.adds_up(surveyed.groups):
        part = "group" if surveyed.groups else "variable"
        text = f"The {sample} tested are a sum of separate parts, one for each {part}."
        return replace(surveyed, evidence=(Evidence("population", text, len(survey.rows)),))
    if not surveyed.groups:
        return selected
    blocks = _reconciled(surveyed.groups, [block for level in selected.levels for block in level])
    levels = nested_levels(blocks)
    evidence = Evidence("population", f"Non-linearity of pairs in {sample}.", len(survey.rows))
    return replace(selected, groups=levels[0], levels=levels, evidence=(*selected.evidence, evidence))


def _from_selection(evolution: Evolution) -> Structure:
    """Join the compressed blocks and the clusters of lasting links among the genes that are left."""
    history, chromosome, blank = evolution.history, evolution.chromosome, evolution.context.blank
    if not history.observations:
        return blank
    links = history.lasting_links(evolution.size)
    families = [made.children for made in history.compressions]
    families += [tuple(chromosome.variables[gene] for gene in cluster) for cluster in mdl_groups(links)]
    spans = [tuple(sorted(variable for child in family for variable in child)) for family in families]
    # A child that is most of its parent was only the first part of it to settle.
    fragments = {
        child for span, family in zip(spans, families, strict=True) for child in family if 2 * len(child) > len(span)
    }
    levels = nested_levels(span for span in spans if span not in fragments)
    ties = history.compressed_ties + [history.tie(chromosome.variables, *pair) for pair in np.argwhere(np.triu(links))]
    pairs = (Link(min(pair), max(pair), weight) for first, second, weight in ties for pair in product(first, second))
    text = f"Mutual information in {counted(history.observations, 'generation')} of a population of {evolution.size:,}."
    return replace(
        blank,
        groups=levels[0] if levels else (),
        levels=levels,
        links=tuple(sorted(link for link in pairs if link.weight > 0)),
        evidence=(Evidence("population", text, evolution.size * history.observations),),
    )


def _reconciled(surveyed: Sequence[Group], selected: Sequence[Group]) -> list[Group]:
    """Keep the selected blocks that cut through no surveyed group, and the groups that are not most of such a block."""
    holding: dict[int, list[Group]] = {}
    for group in surveyed:
        for variable in group:
            holding.setdefault(variable, []).append(group)
    kept, fragments = [], set[Group]()
    for block in selected:
        touched = {group for variable in block for group in holding.get(variable, ())}
        if all(set(block).issuperset(group) for group in touched):
            kept.append(block)
            fragments.update(group for group in touched if 2 * len(group) > len(block))
    return kept + [group for group in surveyed if group not in fragments]


def _commonest(settings: Genes) -> list[Schema]:
    if not len(settings):
        return []
    _, holders = np.unique(schema_ranks(settings.T), return_index=True)
    return [tuple(settings[holder].tolist()) for holder in holders[:2]]
