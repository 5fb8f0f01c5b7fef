"""Make each block one gene, and repeat on the level above."""

from dataclasses import replace
from itertools import combinations
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Genes, Group
from dsmga.messages import counted
from dsmga.methods.base import Context
from dsmga.methods.chromosome import Chromosome
from dsmga.methods.chunking.blocks import BlockFinder
from dsmga.methods.chunking.completing import Completion
from dsmga.methods.chunking.growing import Block
from dsmga.methods.comparing import Comparer
from dsmga.methods.steps import Step
from dsmga.structure import Evidence, Link, Schema, Structure

Levels = tuple[tuple[Group, ...], ...]

_FEW = 4
"""With more chunks than this, one is kept broken: a lucky optimum would end the run before its tree is known."""


class Chunk(NamedTuple):
    """A block, in the original variables."""

    variables: Group
    settings: tuple[Schema, ...]


class Hierarchy:
    """The chunks that one start leads to. `hints` are the blocks to try first on each level."""

    def __init__(self, context: Context, comparer: Comparer, rng: np.random.Generator, hints: Levels) -> None:
        self._context, self._comparer, self._rng, self._hints = context, comparer, rng, hints
        self.chromosome = Chromosome(context.sizes)
        self.genes = np.zeros(len(context.sizes), np.uint8)
        """The best setting of the current level's chunks."""
        self._chunks: list[Chunk] = []
        """Those of the finished levels, in the order of their making."""
        self._finder: BlockFinder | None = None
        self._irrelevant: set[int] = set()
        self._arranged: tuple[list[Chunk], Levels] = [], ()

    @property
    def levels(self) -> Levels:
        """The chunks by height, with those of the level under way."""
        if (chunks := self._all_chunks()) != self._arranged[0]:
            self._arranged = chunks, by_height([chunk.variables for chunk in chunks])
        return self._arranged[1]

    @property
    def active(self) -> list[int]:
        """The genes of the current level that can make a difference."""
        idle = set(map(self.chromosome.gene_of.item, self._irrelevant))
        return [gene for gene in np.flatnonzero(self.chromosome.sizes > 1).tolist() if gene not in idle]

    @property
    def best(self) -> Genes:
        """The candidate with every chunk so far in its best setting."""
        return self.chromosome.decode(self._finder.genes if self._finder else self.genes)

    def ascend(self, genes: Genes, tied: set[int], *, by_paths: bool = True) -> Step[None]:
        """Go up from a local optimum while blocks take in at least half of the chunks that have an effect.

        `tied` are the variables that had no effect in the climb. Unless `by_paths`, all blocks are grown.
        """
        chromosome, height, self.genes = self.chromosome, 0, genes
        active = [variable for variable in np.flatnonzero(chromosome.sizes > 1).tolist() if variable not in tied]
        held = active[self._rng.integers(len(active))] if active else 0
        while len(self.active) > 1:
            blocks = yield from self._find_blocks(height, held, set() if height else tied, by_paths)
            members = [gene for block in blocks for gene in block.genes]
            if not members or 2 * len(members) < len(self.active):
                break
            self._chunks += self._as_chunks(blocks)
            self.genes[members] = 0  # Each block is in its first setting.
            self.genes = self.genes[chromosome.merge(blocks)]
            height += 1

    def _find_blocks(self, height: int, held: int, tied: set[int], by_paths: bool) -> Step[list[Block]]:
        """Search a path through the genes that have two values, and then grow blocks from whatever is left."""
        chromosome, context, comparer, active = self.chromosome, self._context, self._comparer, self.active
        two_valued = [gene for gene in active if by_paths and chromosome.sizes[gene] == 2]
        finder = self._finder = BlockFinder(self.genes, chromosome, context, comparer, self._rng, two_valued)
        groups = self._hints[height] if height < len(self._hints) else ()
        hints = [list(chromosome.genes_of(group)) for group in groups]
        if len(two_valued) > 1:
            yield from finder.find(hints, chromosome.gene_of.item(held) if len(active) > _FEW else None)
        finder.open.update(set(active).difference(two_valued))
        completion = Completion(finder, chromosome, context, comparer, self._rng)
        yield from completion.add_settings()
        # Genes that are in no blocks would grow into large ones, so a path must have explained most of its own.
        is_promising = len(finder.open.intersection(two_valued)) <= len(two_valued) / 4
        if is_promising and (len(self._hints) != 1 or not comparer.is_exact):  # The user's groups suit the model.
            yield from completion.run(tied)
        if not height:
            self._irrelevant = finder.open & (finder.indifferent & tied | completion.idle)
        self._finder, self.genes = None, finder.genes
        return finder.blocks

    def structure(self) -> Structure:
        context, levels = self._context, self.levels
        best = (self.best if context.noise else context.archive.best_row()).tolist()
        settings, schemata = dict(self._arranged[0]), {}
        for group in (group for level in levels for group in level):
            schemata[group] = tuple(sorted(settings[group], key=itemgetter(*group)(best).__ne__))
        text = (
            f"Blocks that move as one between local optima, on {counted(len(levels), 'level')}. Each was found by "
            "bisection on its members' preferences, and none of the members checked gains by leaving its settings."
        )
        return replace(
            context.blank,
            groups=levels[0],
            levels=levels,
            irrelevant=tuple(sorted(self._irrelevant)),
            links=tuple(Link(*pair, 1.0) for group in levels[0] for pair in combinations(group, 2)),
            schemata=schemata,
            evidence=(Evidence("local optima", text, len(schemata)),),
        )

    def _all_chunks(self) -> list[Chunk]:
        if (finder := self._finder) is None or not finder.blocks:
            return self._chunks.copy()
        taken = {gene for block in finder.blocks for gene in block.genes}
        last = [block for block in finder.checking[-1:] if taken.isdisjoint(block.genes)]
        return self._chunks + self._as_chunks(finder.blocks + last)

    def _as_chunks(self, blocks: list[Block]) -> list[Chunk]:
        rows = np.zeros((max(len(block.settings) for block in blocks), len(self.chromosome)), np.uint8)
        for genes, settings in blocks:
            rows[: len(settings), genes] = settings
        decoded = self.chromosome.decode(rows).tolist()
        groups = [self.chromosome.variables_of(block.genes) for block in blocks]
        return [
            Chunk(group, tuple(map(itemgetter(*group), decoded[: len(block.settings)])))
            for group, block in zip(groups, blocks, strict=True)
        ]


def by_height(chunks: list[Group]) -> Levels:
    """Arrange nested sets, inner ones first, as levels. One that only completes a single lower set takes its place.

    >>> by_height([(0, 1), (3, 4), (0, 1, 2), (0, 1, 2, 3, 4)])
    (((0, 1, 2), (3, 4)), ((0, 1, 2, 3, 4),))
    """
    outermost: dict[int, tuple[int, Group]] = {}
    """The height and the variables of each set that lies in no other so far, by its first variable."""
    levels: dict[int, set[Group]] = {}
    for chunk in chunks:
        parts = [outermost.pop(variable) for variable in outermost.keys() & chunk]
        height, highest = max(parts, default=(-1, ()))
        if sum(other == height for other, _ in parts) == 1:
            levels[height].remove(highest)
        else:
            height += 1
        levels.setdefault(height, set()).add(chunk)
        outermost[chunk[0]] = height, chunk
    return tuple(tuple(sorted(levels[height])) for height in sorted(levels))
