"""What `print(structure)` shows: everything for a small structure, and a screenful for any other."""

import heapq
import textwrap
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dsmga.arrays import Group
from dsmga.messages import counted, listing
from dsmga.structure.core import Structure
from dsmga.structure.explanation_text import describe
from dsmga.structure.phrases import census, headline, is_tangled, label, members, nouns, setting
from dsmga.structure.records import Schema
from dsmga.structure.tree import Block, blocks, roots

_WIDTH = 110
_GROUPS = 20
_GROUPS_IF_MANY = 8
_NAMES = 200
_TREE_BLOCKS = 40
_TREE_BLOCKS_IF_MANY = 15
_SCHEMATA = 2


def summarize(structure: Structure) -> str:
    """Describe a structure in plain text, with the user's names and choices."""
    sections = {
        f"{nouns(structure)[1].capitalize()}s": _groups(structure),
        "Strongest links": _links(structure),
        "Levels, lowest first": _levels(structure),
        "Compression tree": _tree(structure),
        "Chromosome length": _lengths(structure.lengths),
        "Bus": [members(structure, structure.bus, 30)] if structure.bus else [],
        "Irrelevant": [members(structure, structure.irrelevant, 30)] if structure.irrelevant else [],
        "Evidence": [f"{source.kind.capitalize()}: {label(source.text, 1000)}" for source in structure.evidence],
    }
    paragraphs = [_wrapped(headline(structure), "")]
    if structure.explanation is not None:
        paragraphs.append(describe(structure))
    paragraphs += ["\n".join([title, *map(_wrapped, lines)]) for title, lines in sections.items() if lines]
    return "\n\n".join(paragraphs)


def _wrapped(line: str, margin: str = "  ") -> str:
    """Wrap at spaces only, since names may hold hyphens. A continuation starts under the line's first word."""
    hang = " " * (len(line) - len(line.lstrip(" |+-0123456789."))) if margin else ""
    return textwrap.fill(
        line,
        _WIDTH,
        initial_indent=margin,
        subsequent_indent=margin + hang,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _with_schemata(structure: Structure, variables: Group, schemata: Sequence[Schema], most: int) -> str:
    leading = " or ".join(setting(structure, variables, schema, most) for schema in schemata[:_SCHEMATA])
    return members(structure, variables, most) + (f" = {leading}" if leading else "")


def _groups(structure: Structure) -> list[str]:
    groups = structure.groups
    shown = groups if len(groups) <= _GROUPS else groups[:_GROUPS_IF_MANY]
    most = min(40, _NAMES // max(1, len(shown)))
    digits = len(str(len(shown)))
    lines = [
        f"{number:{digits}}. {_with_schemata(structure, group, structure.schemata.get(group, ()), most)}"
        for number, group in enumerate(shown, 1)
    ]
    return lines + [f"and {len(groups) - len(shown):,} more"] * (len(groups) > len(shown))


def _links(structure: Structure) -> list[str]:
    """Where the groups say little, single links say more."""
    if structure.groups and not is_tangled(structure):
        return []
    strongest = heapq.nlargest(5, structure.links, key=lambda link: abs(link.weight))
    return [f"{members(structure, link[:2])}: {link.weight:.4g}" for link in strongest]


def _levels(structure: Structure) -> list[str]:
    if structure.levels in ((), (structure.groups,)):
        return []
    lines = []
    for number, level in enumerate(structure.levels, 1):
        line = f"{number}. {census(level, nouns(structure)[1])}"
        if level and level != structure.groups and not structure.compressions:
            line += ": " + listing((f"({members(structure, group, 8)})" for group in level), 4)
        lines.append(line)
    return lines


def _tree(structure: Structure) -> list[str]:
    if not structure.compressions:
        return []
    found = blocks(structure)
    room = _TREE_BLOCKS if len(found) <= _TREE_BLOCKS else _TREE_BLOCKS_IF_MANY
    tops = roots(found)[:room]
    depth = _depth_that_fits(tops, room)
    drawn: set[Block] = set()

    def branch(block: Block, lead: str, indent: str, below: int) -> Iterator[str]:
        what = _with_schemata(structure, block.variables, block.schemata, 8)
        yield f"{lead}generation {block.generation}: {what}"
        drawn.add(block)
        for child in block.children if below else ():
            yield from branch(
                child, f"{indent}+- ", indent + ("   " if child is block.children[-1] else "|  "), below - 1
            )

    lines = [line for top in tops for line in branch(top, "", "", depth)]
    return lines + [f"and {counted(len(found) - len(drawn), 'smaller compression')}"] * (len(found) > len(drawn))


def _depth_that_fits(layer: list[Block], room: int) -> int:
    depth, total = 0, len(layer)
    while (layer := [child for block in layer for child in block.children]) and total + len(layer) <= room:
        depth, total = depth + 1, total + len(layer)
    return depth


def _lengths(lengths: Sequence[int]) -> list[str]:
    changes = [
        f"{now:,} from generation {generation}"
        for generation, (before, now) in enumerate(pairwise(lengths), 1)
        if now != before
    ]
    if len(changes) > 8:
        changes[4:-3] = ["..."]
    return [", ".join([f"{lengths[0]:,} at the start", *changes])] if changes else []
