"""Chunking: make each block one variable, and repeat on the level above."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from dsmga.arrays import Genes, Group
from dsmga.messages import counted
from dsmga.methods.auto.blocks import BlockFinder, step_odds
from dsmga.methods.auto.level import Chunk, Level
from dsmga.methods.base import Context, Step
from dsmga.structure import Evidence, Link, Structure

_FEW = 4
"""With more chunks than this, one is kept broken: a lucky optimum would end the run before its tree is known."""


class Hierarchy:
    def __init__(self, context: Context, rng: np.random.Generator, hints: tuple[tuple[Group, ...], ...]) -> None:
        self._context, self._rng, self._hints = context, rng, hints
        self.level = Level.ground(context.sizes)
        self.genes = np.zeros(len(context.sizes), np.uint8)
        """The best setting of the current level's chunks."""
        self._levels: list[list[Chunk]] = []
        self._finder: BlockFinder | None = None
        self._idle: set[int] = set()

    @property
    def levels(self) -> tuple[tuple[Group, ...], ...]:
        return tuple(tuple(sorted(chunk.variables for chunk in level)) for level in self._chunks_by_level())

    def ascend(self, genes: Genes, idle: set[int]) -> Step[None]:
        """Go up from a local optimum while blocks take in at least half of the chunks that have an effect."""
        self.genes, odds, held = genes, step_odds(), None
        while (count := int((self.level.sizes > 1).sum())) > 1:
            level, height = self.level, len(self._levels)
            finder = self._finder = BlockFinder(self.genes, level.sizes, self._rng, self._context.width, odds)
            hints = [level.cover(group) for group in self._hints[height]] if height < len(self._hints) else []
            held = None if count <= _FEW else int(self._rng.integers(len(level.sizes))) if held is None else held
            yield from level.run(finder.find(hints, held), self._spoiled)
            self._finder, self.genes = None, finder.genes
            members = {member for block in finder.blocks for member in block.variables}
            self._idle |= set() if height else (finder.idle & idle) - members
            if not members or 2 * len(members) < count - len(self._idle):
                break
            self.level, self.genes = level.merged(finder.blocks, finder.genes)
            self._levels.append(self.level.chunks[: len(finder.blocks)])
            held = None if held is None else self.level.cover(level.chunks[held].variables)[0]

    def structure(self) -> Structure:
        context, levels = self._context, self.levels
        best = context.archive.row(context.archive.best or 0)
        schemata = {}
        for variables, settings in (chunk for level in self._chunks_by_level() for chunk in level):
            ranked = sorted(settings.tolist(), key=lambda setting: setting != best[list(variables)].tolist())
            schemata[variables] = tuple(map(tuple, ranked))
        text = (
            f"Blocks that move as one between local optima, on {counted(len(levels), 'level')}. Each was found by "
            "bisection on its members' preferences, and none of the members checked gains by leaving its settings."
        )
        if self._idle:
            text += " Irrelevant variables made no difference in at least 2 flips each."
        return replace(
            context.blank,
            groups=levels[0],
            levels=levels,
            irrelevant=tuple(sorted(self._idle)),
            links=tuple(Link(*pair, 1.0) for group in levels[0] for pair in combinations(group, 2)),
            schemata=schemata,
            evidence=(Evidence("local optima", text, len(schemata)),),
        )

    def _spoiled(self) -> int | None:
        held = self._finder.held if self._finder else None
        return held if held is not None and len(self.level.chunks[held].variables) > 1 else None

    def _chunks_by_level(self) -> list[list[Chunk]]:
        """The finished levels, and what is known of the one under way."""
        if (finder := self._finder) is None or not finder.blocks:
            return self._levels
        blocks = finder.blocks + [block for block in finder.checking[-1:] if self._is_new(block, finder)]
        return [*self._levels, self.level.merged(blocks, finder.genes)[0].chunks[: len(blocks)]]

    @staticmethod
    def _is_new(block: Chunk, finder: BlockFinder) -> bool:
        return all(set(block.variables).isdisjoint(other.variables) for other in finder.blocks)
