"""Genes as bytes, for the archive and the journal alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dsmga.arrays import Flags, Genes, Ints

MAX_CHOICES = 256
"""A gene with up to this many values is one byte."""

_pack_bits = getattr(np.packbits, "__wrapped__", np.packbits)
"""Without NumPy's look-out for other array types, which is a third of the cost for one candidate."""


def gene_type(sizes: Ints) -> np.dtype[Any]:
    """Return the type of the rows of a space: bytes, unless a range has too many values for that."""
    return np.dtype(np.uint8 if sizes.max() <= MAX_CHOICES else np.int64)


class Packing:
    """A bit for each gene, the first in the highest bit, if no gene has over two choices; otherwise a byte each.

    A gene with over 256 values takes eight bytes, the lowest first. One that is not `active` is packed as 0, so
    candidates that differ only there are the same.

    >>> Packing(np.array([2, 2, 2])).pack(np.array([1, 0, 1], np.uint8))
    b'\\xa0'
    """

    def __init__(self, sizes: Ints, active: Callable[[Genes], Flags] | None = None) -> None:
        self._sizes, self._binary, self._active = sizes, bool(sizes.max() <= 2), active
        self.dtype = gene_type(sizes)
        self.width = -(-len(sizes) // 8) if self._binary else len(sizes)
        """The bytes of one candidate."""
        self._kept: Flags | None = None
        """Which of the eight bytes of each wide row's genes are stored."""
        if self.dtype != np.uint8:
            self._kept = ((sizes[:, None] > MAX_CHOICES) | (np.arange(8) == 0)).ravel()
            self.width = int(self._kept.sum())

    def pack(self, genes: Genes) -> bytes:
        """Pack one candidate, or rows of them one after another."""
        if self._active is not None:
            genes = genes * self._active(genes)
        if self._kept is not None:
            return np.ascontiguousarray(genes, "<i8").view(np.uint8)[..., self._kept].tobytes()
        return (_pack_bits(genes, -1) if self._binary else genes).tobytes()

    def unpack(self, packed: bytes | bytearray) -> Genes:
        """Return a row for each packed candidate."""
        rows = np.frombuffer(packed, np.uint8).reshape(-1, self.width)
        if self._kept is not None:
            whole = np.zeros((len(rows), len(self._kept)), np.uint8)
            whole[:, self._kept] = rows
            return whole.view("<i8")
        return np.unpackbits(rows, axis=1, count=len(self._sizes)) if self._binary else rows.copy()

    def fits(self, packed: object) -> bool:
        """Whether something read from a file is one candidate of this space."""
        if not isinstance(packed, bytes) or len(packed) != self.width:
            return False
        genes = self.unpack(packed)
        return bool(((genes >= 0) & (genes < self._sizes)).all())
