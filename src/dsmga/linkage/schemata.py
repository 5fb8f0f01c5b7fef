"""The settings that a block of genes takes in a population, and Yu & Goldberg's test of whether it has settled."""

import math

import numpy as np

from dsmga.arrays import Genes, Ints
from dsmga.kernels import kernel


def schema_ranks(columns: Genes) -> Ints:
    """Number each individual's schema, from 0 for the most frequent. `columns` has one row per gene of the block.

    >>> schema_ranks(np.array([[0, 1, 1, 0, 1], [0, 1, 1, 1, 1]], np.uint8))
    array([1, 0, 0, 2, 0])
    """
    labels = _labels(np.ascontiguousarray(columns))
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def compression_margin(counts: Ints, pi: int) -> float:
    """Return the left side of Eq. 12 in standard deviations, given the schemata's counts in falling order.

    It compares the last schema that would be kept with the first that would not. A constant block gets 0.

    >>> round(compression_margin(np.array([50, 40, 5, 5]), pi=2), 1)
    6.5
    """
    kept, n = min(pi, len(counts)), int(counts.sum())
    if kept < 2:
        return 0.0
    p_kept, p_lost = counts[kept - 1] / n, counts[kept] / n if kept < len(counts) else 0.0
    return float(p_kept - p_lost) / math.sqrt((p_kept * (1 - p_kept) + p_lost * (1 - p_lost)) / n)


@kernel
def _labels(columns: Genes) -> Ints:
    """Split the individuals by one gene after another, so that a block of any size needs no wide key."""
    labels, count = np.zeros(columns.shape[1], np.int64), 1
    for column in columns:
        choices = np.int64(column.max()) + 1
        renamed, count = np.full(count * choices, -1, np.int32), 0
        for i in range(len(labels)):
            cell = labels[i] * choices + column[i]
            if renamed[cell] < 0:
                renamed[cell], count = count, count + 1
            labels[i] = renamed[cell]
    return labels
