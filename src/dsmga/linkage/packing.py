"""Genes as bits in 64-bit words, so that one instruction compares or counts 64 of them."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from dsmga.arrays import Genes
from dsmga.kernels import kernel

Words = NDArray[np.uint64]


def _popcount(_typing_context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


popcount: Any = intrinsic(_popcount)
"""The number of ones in a word. Only kernels can call it."""


@kernel
def packed_columns(bits: Genes) -> Words:
    """Fold every 64 rows of a 0/1 array into one row of words."""
    whole = len(bits) // 8 * 8
    words, octets = np.zeros((-(-len(bits) // 64), bits.shape[1]), np.uint64), np.empty(bits.shape[1], np.uint8)
    for i in range(0, whole, 8):  # Through bytes, because 32 of them fit in a vector register.
        for j in range(len(octets)):
            low = bits[i, j] | bits[i + 1, j] << 1 | bits[i + 2, j] << 2 | bits[i + 3, j] << 3
            octets[j] = low | bits[i + 4, j] << 4 | bits[i + 5, j] << 5 | bits[i + 6, j] << 6 | bits[i + 7, j] << 7
        for j in range(len(octets)):
            words[i // 64, j] |= np.uint64(octets[j]) << np.uint64(i % 64)
    for i in range(whole, len(bits)):
        for j in range(len(octets)):
            words[i // 64, j] |= np.uint64(bits[i, j]) << np.uint64(i % 64)
    return words


def packed_rows(genes: Genes, choices: int) -> Words:
    """Return words indexed by row, binary digit of the gene, and position."""
    digits = max(1, (choices - 1).bit_length())
    octets = np.zeros((len(genes), digits, -(-genes.shape[1] // 64) * 8), np.uint8)
    for digit in range(digits):
        octets[:, digit, : -(-genes.shape[1] // 8)] = np.packbits(genes & np.uint8(1 << digit), axis=1)
    return octets.view(np.uint64)
