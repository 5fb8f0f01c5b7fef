"""Pairwise mutual information of a population's genes: Yu & Goldberg (2006), Eq. 13."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dsmga.arrays import Floats, Genes, Ints
from dsmga.kernels import kernel
from dsmga.linkage.packing import Words, packed_columns, popcount

Matrix = NDArray[np.float32]

_STEPS_PER_SLICE = 1 << 27
_WORDS_AT_ONCE = 7


def mutual_information(population: Genes, sizes: Ints) -> Matrix:
    """Return the mutual information of every two genes in nats, with zeros on the diagonal.

    >>> population = np.array([[0, 0, 0], [0, 0, 1], [1, 1, 0], [1, 1, 1]], np.uint8)
    >>> mutual_information(population, np.array([2, 2, 2])) / np.log(2).astype(np.float32)
    array([[0., 1., 0.],
           [1., 0., 0.],
           [0., 0., 0.]], dtype=float32)
    """
    matrix = np.zeros((len(sizes), len(sizes)), np.float32)
    for _ in fill_information(matrix, population, sizes):
        pass
    return matrix


def fill_information(matrix: Matrix, population: Genes, sizes: Ints) -> Iterator[None]:
    """Do the work of `mutual_information`, and yield after each fraction of a second of it."""
    n, length = population.shape
    counts = np.arange(n + 1)
    entropy_terms = counts * np.log(np.maximum(counts, 1) / n) / -n
    if binary := sizes.max() <= 2:
        words = np.pad(packed_columns(population), ((0, -n // 64 % _WORDS_AT_ONCE), (0, 0)))
        ones, steps_per_pair = np.bitwise_count(words).sum(axis=0, dtype=np.int64), len(words)
    else:
        columns, steps_per_pair = np.ascontiguousarray(population.T), n + int(sizes.mean() * sizes.max())
    rows = max(1, 2 * _STEPS_PER_SLICE // (length * steps_per_pair))
    for start in range(0, length, rows):
        if start:
            yield
        if binary:
            _fill_for_bits(matrix, words, ones, entropy_terms, start, min(start + rows, length))
        else:
            _fill_for_choices(matrix, columns, sizes, entropy_terms, start, min(start + rows, length))


@kernel
def _fill_for_bits(matrix: Matrix, words: Words, ones: Ints, entropy_terms: Floats, start: int, stop: int) -> None:
    n, both = len(entropy_terms) - 1, np.empty(stop, np.int64)
    entropies = np.empty(stop)
    for i in range(stop):
        entropies[i] = entropy_terms[ones[i]] + entropy_terms[n - ones[i]]
    for i in range(start, stop):
        both[:i] = 0
        for w in range(0, len(words), _WORDS_AT_ONCE):
            x0, x1, x2, x3 = words[w, i], words[w + 1, i], words[w + 2, i], words[w + 3, i]
            x4, x5, x6 = words[w + 4, i], words[w + 5, i], words[w + 6, i]
            for j in range(i):  # Adding seven words bitwise leaves three to count.
                units, first = _full_adder(x0 & words[w, j], x1 & words[w + 1, j], x2 & words[w + 2, j])
                units, second = _full_adder(units, x3 & words[w + 3, j], x4 & words[w + 4, j])
                units, third = _full_adder(units, x5 & words[w + 5, j], x6 & words[w + 6, j])
                twos, fours = _full_adder(first, second, third)
                both[j] += popcount(units) + 2 * popcount(twos) + 4 * popcount(fours)
        for j in range(i):
            only_i, only_j = ones[i] - both[j], ones[j] - both[j]
            joint = entropy_terms[np.uint64(both[j])] + entropy_terms[np.uint64(n - ones[i] - only_j)]
            joint += entropy_terms[np.uint64(only_i)] + entropy_terms[np.uint64(only_j)]
            matrix[i, j] = matrix[j, i] = max(entropies[i] + entropies[j] - joint, 0.0)


@kernel
def _full_adder(a: np.uint64, b: np.uint64, c: np.uint64) -> tuple[np.uint64, np.uint64]:
    return a ^ b ^ c, (a & b) | ((a ^ b) & c)


@kernel
def _fill_for_choices(
    matrix: Matrix, columns: Genes, sizes: Ints, entropy_terms: Floats, start: int, stop: int
) -> None:
    entropies, counts = np.empty(stop), np.zeros(sizes.max() ** 2, np.int64)
    for i in range(stop):
        entropies[i] = _joint_entropy(columns[i], columns[i], sizes[i], sizes[i], counts, entropy_terms)
    for i in range(start, stop):
        for j in range(i):
            joint = _joint_entropy(columns[i], columns[j], sizes[i], sizes[j], counts, entropy_terms)
            matrix[i, j] = matrix[j, i] = max(entropies[i] + entropies[j] - joint, 0.0)


@kernel
def _joint_entropy(first: Genes, second: Genes, a: int, b: int, counts: Ints, entropy_terms: Floats) -> float:
    """`counts` is scratch space, zero before and after."""
    for k in range(len(first)):
        counts[np.uint64(first[k] * b + second[k])] += 1
    entropy = 0.0
    for k in range(min(a * b, len(first))):  # Visit the cells or the individuals, whichever are fewer.
        cell = k if a * b <= len(first) else first[k] * b + second[k]
        entropy += entropy_terms[counts[cell]]
        counts[cell] = 0
    return entropy
