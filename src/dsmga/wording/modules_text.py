"""A clustering's figures in words."""

from dsmga.messages import counted
from dsmga.records.clustering import CurrentModules, Wishes
from dsmga.records.interfaces import homes_of, tally
from dsmga.records.structure import StructureRecord
from dsmga.wording.phrases import label, members

_MOST_MOVES = 5


def shares(structure: StructureRecord) -> list[str]:
    """Say how many links lie inside modules, and how many negative ones are kept apart."""
    found, sentences = tally(structure.links, structure.groups, structure.bus), []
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


def _is_weighted(structure: StructureRecord) -> bool:
    return any(abs(link.weight) != 1 for link in structure.links)


def wish_lines(structure: StructureRecord, wishes: Wishes) -> list[str]:
    return [
        *(f"Together: {members(structure, group)}" for group in wishes.together),
        *(f"Apart: {members(structure, group)}" for group in wishes.apart),
        *[f"At most {wishes.max_size} elements in a module or the bus"] * (wishes.max_size is not None),
    ]


def comparison(structure: StructureRecord, current: CurrentModules) -> dict[str, list[str]]:
    """Return lines by their heading."""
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
