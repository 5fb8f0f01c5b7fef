"""The problem as it looks when each chunk of variables is one variable."""

from typing import NamedTuple

import numpy as np

from dsmga.arrays import Genes, Group, Ints
from dsmga.methods.base import Context, Step, T
from dsmga.methods.lockstep import Lockstep


class Chunk(NamedTuple):
    """Original variables that move together, and their settings, one per row."""

    variables: Group
    schemata: Genes


class Level:
    def __init__(self, chunks: list[Chunk]) -> None:
        self.chunks = chunks
        self.spoiled: int | None = None
        """A chunk to break in every candidate, if it has several variables."""
        self.sizes: Ints = np.array([len(chunk.schemata) for chunk in chunks])
        length = sum(len(chunk.variables) for chunk in chunks)
        self._owners = np.empty(length, np.int64)
        self._table = np.zeros((length, self.sizes.max()), np.uint8)
        for owner, (variables, schemata) in enumerate(chunks):
            self._owners[list(variables)] = owner
            self._table[list(variables), : len(schemata)] = schemata.T
        self._starts = np.arange(length) * self._table.shape[1]

    @classmethod
    def ground(cls, sizes: Ints) -> "Level":
        return cls([Chunk((at,), np.arange(size, dtype=np.uint8)[:, np.newaxis]) for at, size in enumerate(sizes)])

    def expand(self, genes: Genes) -> Genes:
        """Translate one candidate or rows of them to original variables."""
        expanded = self._table.take(self._starts + genes.take(self._owners, axis=-1))
        if self.spoiled is not None and len(variables := self.chunks[self.spoiled].variables) > 1:
            first, second = self._table[variables[0], :2]
            expanded[..., variables[0]] ^= first ^ second
        return expanded

    def lockstep(self, context: Context) -> Lockstep:
        return Lockstep(context.width, context.archive, self.expand)

    def cover(self, group: Group) -> list[int]:
        """Return the chunks that hold the given original variables."""
        return np.unique(self._owners[list(group)]).tolist()

    def run(self, step: Step[T]) -> Step[T]:
        """Run a step whose candidates are settings of the chunks."""
        try:
            batch = next(step)
            while True:
                batch = step.send((yield self.expand(batch) if isinstance(batch, np.ndarray) and len(batch) else batch))
        except StopIteration as end:
            return end.value

    def merged(self, blocks: list[Chunk], genes: Genes) -> tuple["Level", Genes]:
        """Return the level above, where each block of chunks is one, and `genes` as seen from there."""
        chunks, choices, inside = [], [], set[int]()
        for members, settings in blocks:
            parts = [self.chunks[member] for member in members]
            variables = np.concatenate([part.variables for part in parts])
            schemata = np.hstack([part.schemata[settings[:, at]] for at, part in enumerate(parts)])
            chunks.append(Chunk(tuple(np.sort(variables).tolist()), schemata[:, np.argsort(variables)]))
            choices.append((settings == genes[list(members)]).all(axis=1).argmax())
            inside.update(members)
        rest = [at for at in range(len(self.chunks)) if at not in inside]
        return Level(chunks + [self.chunks[at] for at in rest]), np.array([*choices, *genes[rest]], np.uint8)
