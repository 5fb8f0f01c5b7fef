"""What `dsmga cluster` prints."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from dsmga.messages import counted
from dsmga.records.clustering import CurrentModules, Wishes
from dsmga.records.interfaces import Tally, homes_of, interfaces, module_names, tally
from dsmga.sheets.records import Dsm
from dsmga.structure import Link, Structure
from dsmga.wording.phrases import census, headline, label, members

_WIDTH = 110
_MOST_MODULES = 100
_MOST_NAMES = 200
_STRONGEST = 8
_MOST_MOVES = 5


def describe_reading(path: Path, dsm: Dsm, method: str) -> str:
    """Say what was read, and all that was assumed."""
    sheet = "" if dsm.sheet is None else f", sheet {label(dsm.sheet)!r}"
    size = f"{counted(len(dsm.labels), 'element')} and {counted(dsm.matrix.nnz, 'mark')}"
    notes = list(dsm.notes)
    if (dsm.matrix.data < 0).any():
        effect = "pushes two elements apart" if method == "modules" else "counts against a group, as an empty cell does"
        notes.append(f"A negative weight {effect}.")
    return "\n".join([f"Read {size} from {path}{sheet}, as a {dsm.layout}.", *map(_wrapped, notes)])


def describe_modules(structure: Structure) -> str:
    """List the modules by name, then the bus and the strongest links between modules."""
    groups, names, clustering = structure.groups, module_names(structure), structure.clustering
    assert clustering is not None
    modules = [
        f"{index + 1}. {label(names[index])}: {members(structure, group, _MOST_NAMES)}"
        for index, group in enumerate(groups[:_MOST_MODULES])
    ]
    if len(groups) > _MOST_MODULES:
        modules.append(f"and {len(groups) - _MOST_MODULES:,} more, which --json and --output list")
    unplaced = sorted(set(range(len(structure.names))).difference(structure.bus, *groups))
    sections = {
        "Modules": modules,
        "Bus": [members(structure, structure.bus, _MOST_NAMES)] if structure.bus else [],
        "In no module": [members(structure, unplaced, _MOST_NAMES)] if unplaced else [],
        "Strongest links between modules": _between_modules(structure),
        "Levels, finest first": [census(level, "module") for level in structure.levels] * (len(structure.levels) > 1),
        "Wishes, all fulfilled": _wishes(structure, clustering.wishes),
        **(_comparison(structure, clustering.current) if clustering.current else {}),
    }
    paragraphs = ["\n".join([title, *map(_wrapped, lines)]) for title, lines in sections.items() if lines]
    if clustering.method == "mdl":
        paragraphs.append(f"Description length: {structure.description_length:,.0f} bits.")
    lead = " ".join([headline(structure), *_shares(structure, tally(structure.links, groups, structure.bus))])
    return "\n\n".join([textwrap.fill(lead, _WIDTH), *paragraphs])


def _shares(structure: Structure, found: Tally) -> list[str]:
    sentences = []
    if found.links:
        inside, bus = found.links - found.cut, " or the bus" * (len(structure.bus) > 1)
        weight = f", with {1 - found.cut_weight / found.weight:.0%} of the weight" * _is_weighted(structure)
        links = counted(found.links, "positive link" if found.negative else "link")
        sentences.append(f"Inside modules{bus}: {inside:,} of {links} ({inside / found.links:.0%}){weight}.")
        if structure.bus:
            sentences.append(f"Cut: {found.cut:,}, of which {found.cut_at_bus:,} lead to the bus.")
    if found.negative:
        sentences.append(
            f"Kept apart: {found.negative - found.negative_inside:,} of {counted(found.negative, 'negative link')}."
        )
    return sentences


def _is_weighted(structure: Structure) -> bool:
    return any(abs(link.weight) != 1 for link in structure.links)


def _wishes(structure: Structure, wishes: Wishes) -> list[str]:
    return [
        *(f"Together: {members(structure, group)}" for group in wishes.together),
        *(f"Apart: {members(structure, group)}" for group in wishes.apart),
        *[f"At most {wishes.max_size} elements in a module or the bus"] * (wishes.max_size is not None),
    ]


def _comparison(structure: Structure, current: CurrentModules) -> dict[str, list[str]]:
    before, after = tally(structure.links, current.groups), tally(structure.links, structure.groups, structure.bus)
    weighted, homes = _is_weighted(structure), homes_of(current.groups)
    proposed = counted(len(structure.groups), "module") + " and a bus" * bool(structure.bus)
    at_bus = f", of which {after.cut_at_bus:,} lead to the bus" * bool(structure.bus)
    lines = [
        f"{counted(len(current.groups), 'module')} today, {proposed} proposed",
        "Agreement: not measured, because the proposed groups overlap"
        if current.agreement is None
        else f"Agreement: {current.agreement:.2f} (adjusted Rand index: 1 is the same modules, 0 is chance)",
        f"Links cut: {before.cut:,} of {before.links:,} today, {after.cut:,} proposed{at_bus}",
    ]
    if weighted:
        lines.append(f"Weight cut: {before.cut_weight:,g} of {before.weight:,g} today, {after.cut_weight:,g} proposed")
    if before.negative:
        lines.append(
            f"Negative links inside modules: {before.negative_inside:,} today, {after.negative_inside:,} proposed"
        )
    disjoint = structure.clustering is not None and structure.clustering.method == "modules"
    if disjoint and after.cut_weight > before.cut_weight and len(structure.groups) > len(current.groups):
        lines.append("More modules tend to cut more links; --modules chooses their number.")
    moves = []
    for element, module, gain, links in current.moves[:_MOST_MOVES]:
        origin = label(current.names[min(homes[element])]) if homes[element] else "no module"
        change = f"{abs(links):,} {'fewer' if links > 0 else 'more'} link{'s' * (abs(links) != 1)} cut"
        change = change if links else "as many links cut"
        weight = f"gains {gain:,g} in weight, with " * (weighted or gain != links)
        moves.append(
            f"{label(structure.names[element])} from {origin} to {label(current.names[module])}: {weight}{change}"
        )
    return {
        "Against today's modules": lines,
        "Best single moves from today's modules, each on its own": moves or ["No single move gains anything"],
    }


def _between_modules(structure: Structure) -> list[str]:
    crossing = [item for item in interfaces(structure).items() if item[0][1] < len(structure.groups)]
    lines = []
    for pair, links in crossing[:_STRONGEST]:
        row, column, _ = max(links, key=lambda link: abs(link.weight))
        weight = f" of total weight {_total(links):,g}" * any(link.weight != 1 for link in links)
        example = f"{label(structure.names[row])} - {label(structure.names[column])}"
        lead = ":" if len(links) == 1 else ", such as"
        lines.append(f"{pair[0] + 1} and {pair[1] + 1}, {counted(len(links), 'link')}{weight}{lead} {example}")
    return lines


def _total(links: Sequence[Link]) -> float:
    return sum(link.weight for link in links)


def _wrapped(line: str) -> str:
    return textwrap.fill(
        line, _WIDTH, initial_indent="  ", subsequent_indent="     ", break_long_words=False, break_on_hyphens=False
    )
