"""The hierarchy of a structure as linked blocks, whether it came from compressions or from levels."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from dsmga.arrays import Group
from dsmga.structure.core import Structure
from dsmga.structure.records import Schema


@dataclass(frozen=True, eq=False)
class Block:
    """Variables that act as one. `children` are the smaller blocks in it; blocks that overlap may share a child."""

    variables: Group
    children: tuple["Block", ...]
    level: int
    schemata: tuple[Schema, ...]
    generation: int | None = None

    @property
    def own_variables(self) -> list[int]:
        """The variables that joined this block directly, and not as part of a child."""
        inherited = {variable for child in self.children for variable in child.variables}
        return [variable for variable in self.variables if variable not in inherited]


def blocks(structure: Structure) -> list[Block]:
    """Return the compressions or, without any, the levels or the groups. Children come before their parents.

    >>> found = blocks(Structure(tuple("abcde"), levels=(((0, 1), (2, 3)), ((0, 1, 2, 3, 4),))))
    >>> [child.variables for child in found[-1].children], found[-1].own_variables
    ([(0, 1), (2, 3)], [4])
    """
    return _from_compressions(structure) if structure.compressions else from_levels(structure)


def roots(found: list[Block]) -> list[Block]:
    """Return the blocks that are in no other, largest first."""
    nested = {child for block in found for child in block.children}
    return sorted((block for block in found if block not in nested), key=lambda block: -len(block.variables))


def from_levels(structure: Structure) -> list[Block]:
    """Return the levels or, without any, the groups. A group that several levels repeat is one block."""
    return nest(structure, structure.levels or (structure.groups,))


def nest(structure: Structure, levels: Iterable[Iterable[Group]]) -> list[Block]:
    """Make each group the parent of the largest blocks of lower levels that it contains."""
    found: dict[Group, Block] = {}
    starting_at: defaultdict[int, list[Block]] = defaultdict(list)
    for level, groups in enumerate(levels, 1):
        fresh = {}
        for group in groups:
            if group and group not in found:
                inside = set(group)
                lower = [block for first in group for block in starting_at[first] if inside.issuperset(block.variables)]
                fresh[group] = Block(group, tuple(roots(lower)), level, structure.schemata.get(group, ()))
        for block in fresh.values():
            starting_at[block.variables[0]].append(block)
        found |= fresh
    return list(found.values())


def _from_compressions(structure: Structure) -> list[Block]:
    found: list[Block] = []
    latest: dict[Group, Block] = {}
    for generation, variables, parts, schemata in structure.compressions:
        children = tuple(latest[part] for part in parts if part in latest)
        level = 1 + max((child.level for child in children), default=0)
        latest[variables] = Block(variables, children, level, schemata, generation)
        found.append(latest[variables])
    return found
