"""What `dsmga cluster` prints."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from dsmga.messages import counted
from dsmga.records.interfaces import interfaces, module_names
from dsmga.sheets.records import Dsm
from dsmga.structure import Link, Structure
from dsmga.wording.modules_text import comparison, shares, wish_lines
from dsmga.wording.phrases import census, headline, label, members

_WIDTH = 110
_MOST_MODULES = 100
_MOST_NAMES = 200
_STRONGEST = 8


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
        "Wishes, all fulfilled": wish_lines(structure, clustering.wishes),
        **(comparison(structure, clustering.current) if clustering.current else {}),
    }
    paragraphs = ["\n".join([title, *map(_wrapped, lines)]) for title, lines in sections.items() if lines]
    if clustering.method == "mdl":
        paragraphs.append(f"Description length: {structure.description_length:,.0f} bits.")
    lead = " ".join([headline(structure), *shares(structure)])
    return "\n\n".join([textwrap.fill(lead, _WIDTH), *paragraphs])


def _between_modules(structure: Structure) -> list[str]:
    crossing = [item for item in interfaces(structure).items() if item[0][1] < len(structure.groups)]
    lines = []
    for pair, links in crossing[:_STRONGEST]:
        row, column, _ = max(links, key=lambda link: abs(link.weight))
        weight = f" of total weight {_total(links):,g}" * any(link.weight != 1 for link in links)
        example = f"{label(structure.names[row])} - {label(structure.names[column])}"
        lead = ":" if len(links) == 1 else ", such as"
        lines.append(f"{pair[0] + 1} and {pair[1] + 1}, {counted(len(links), 'link')}{weight}{lead} {example}")
    return lines + [f"and {counted(len(crossing) - len(lines), 'more pair')} of modules"] * (len(crossing) > len(lines))


def _total(links: Sequence[Link]) -> float:
    return sum(link.weight for link in links)


def _wrapped(line: str) -> str:
    return textwrap.fill(
        line, _WIDTH, initial_indent="  ", subsequent_indent="     ", break_long_words=False, break_on_hyphens=False
    )
