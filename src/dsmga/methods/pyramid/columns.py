"""How much the variables of a population say about each other."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dsmga.arrays import Floats, Genes, Ints
from dsmga.kernels import kernel

Words = NDArray[np.uint64]


class Columns(NamedTuple):
    """A population by variable. Variables that split its members in the same way form one *kind*."""

    kinds: Ints
    """Each variable's kind."""
    examples: Ints
    """One variable of each kind."""
    codes: Genes
    """A row for each kind: its values, numbered in order of first appearance."""
    bits: Words
    """`codes` packed, for the kinds with at most two values."""
    values: Ints
    """How many values each kind takes."""
    entropies: Floats
    """In nats."""

    @classmethod
    def of(cls, rows: Genes) -> "Columns":
        codes, bits, values, entropies, hashes = _encode(rows)
        _, examples, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        return cls(kinds, examples, codes[examples], bits[examples], values[examples], entropies[examples])

    def information(self, first: Ints, second: Ints, *, normalised: bool) -> NDArray[np.float32]:
        """Return the mutual information between two lists of kinds: in nats, or as a share of the joint entropy."""
        return _information(self.codes, self.bits, self.values, self.entropies, first, second, normalised)


@kernel
def _encode(rows: Genes) -> tuple[Genes, Words, Ints, Floats, Words]:
    size, length = rows.shape
    codes = np.zeros((length, size), np.uint8)
    bits = np.zeros((length, (size + 63) // 64), np.uint64)
    values, entropies, hashes = np.zeros(length, np.int64), np.zeros(length), np.zeros(length, np.uint64)
    code_of, seen_in, counts = np.zeros(256, np.int64), np.zeros(256, np.int64), np.zeros(256, np.int64)
    for variable in range(length):
        digest = np.uint64(1)
        for member in range(size):
            value = rows[member, variable]
            if seen_in[value] != variable + 1:
                seen_in[value], code_of[value] = variable + 1, values[variable]
                values[variable] += 1
            code = code_of[value]
            codes[variable, member] = code
            counts[code] += 1
            bits[variable, member >> 6] |= np.uint64(code & 1) << np.uint64(member & 63)
            digest = (digest ^ (digest >> np.uint64(29)) ^ np.uint64(code)) * np.uint64(0xBF58476D1CE4E5B9)
        hashes[variable] = digest
        for code in range(values[variable]):
            entropies[variable] -= counts[code] / size * np.log(counts[code] / size)
            counts[code] = 0
    return codes, bits, values, entropies, hashes


@kernel
def _shared_ones(bits: Words, first: int, second: int) -> int:
    total = 0
    for at in range(bits.shape[1]):  # LLVM turns this idiom into one popcount instruction.
        word = bits[first, at] & bits[second, at]
        word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
        word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
        word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
        total += int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))
    return total


@kernel
def _information(
    codes: Genes, bits: Words, values: Ints, entropies: Floats, first: Ints, second: Ints, normalised: bool
) -> NDArray[np.float32]:
    size = codes.shape[1]
    term, ones = np.zeros(size + 1), np.zeros(len(codes), np.int64)
    for count in range(1, size + 1):
        term[count] = -count / size * np.log(count / size)
    most = 0
    for kind in range(len(codes)):
        ones[kind], most = _shared_ones(bits, kind, kind), max(most, values[kind])
    table, result = np.zeros((most, most), np.int64), np.zeros((len(first), len(second)), np.float32)
    for row in range(len(first)):
        a = first[row]
        for column in range(len(second)):
            b = second[column]
            if values[a] <= 2 and values[b] <= 2:
                both = _shared_ones(bits, a, b)
                joint = term[both] + term[ones[a] - both] + term[ones[b] - both] + term[size - ones[a] - ones[b] + both]
            else:
                joint = 0.0
                for member in range(size):
                    table[codes[a, member], codes[b, member]] += 1
                for member in range(size):
                    joint += term[table[codes[a, member], codes[b, member]]]
                    table[codes[a, member], codes[b, member]] = 0
            if joint > 0:
                shared = max(entropies[a] + entropies[b] - joint, 0.0)
                result[row, column] = shared / joint if normalised else shared
    return result
