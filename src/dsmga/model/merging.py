"""Recombine good points exactly: where they agree they are likely right, and the rest is narrow enough to solve."""

from collections import defaultdict
from collections.abc import Generator, Mapping

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from dsmga.arrays import Genes, Ints
from dsmga.model.elimination import eliminate, elimination_order
from dsmga.model.polynomial import Key

_WIDEST_TABLE = 1 << 16


def merge(terms: Mapping[Key, float], points: Genes, rng: np.random.Generator) -> Generator[None, None, Genes]:
    """Return a mix of the rows of `points` that is at least as good as the first.

    Linked variables that vary in step become one variable, whose choices are the rows to take them from.
    """
    donors = (points[:, np.newaxis] == points).argmax(axis=0)
    patterns = np.unique(donors, axis=1, return_inverse=True)[1].ravel()
    clusters = _clusters(terms, patterns)
    # A cluster's choices count its distinct settings, in the order of the rows that first show them.
    firsts = donors == np.arange(len(points))[:, np.newaxis]
    choices = np.take_along_axis(firsts.cumsum(axis=0) - 1, donors, axis=0)
    sizes = np.ones(clusters.max() + 1, np.int64)
    sizes[clusters] = firsts.sum(axis=0)
    literals = (np.arange(points.shape[1]) << 8 | points.astype(np.int64)).ravel().tolist()
    compressed = _compress(terms, dict(zip(literals, (clusters << 8 | choices).ravel().tolist(), strict=True)), sizes)
    order = elimination_order(compressed, sizes, _WIDEST_TABLE, rng, complete=False) or []
    chosen = yield from eliminate(compressed, sizes, np.zeros(len(sizes), np.uint8), order)
    return points[(choices == chosen[clusters]).argmax(axis=0), np.arange(points.shape[1])]


def _clusters(terms: Mapping[Key, float], patterns: Ints) -> Ints:
    pairs = np.array([(key[0], other) for key in terms for other in key[1:]], np.int64).reshape(-1, 2) >> 8
    pairs = pairs[patterns[pairs[:, 0]] == patterns[pairs[:, 1]]]
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(patterns),) * 2)
    return connected_components(links, directed=False)[1].astype(np.int64)


def _compress(terms: Mapping[Key, float], renamed: dict[int, int], sizes: Ints) -> dict[Key, float]:
    """Rewrite the terms over clusters, without those that cannot hold and the literals that always do."""
    compressed: defaultdict[Key, float] = defaultdict(float)
    varies = (sizes > 1).tolist()
    for key, coefficient in terms.items():
        if all(map(renamed.__contains__, key)):
            literals = {new for one in key if varies[(new := renamed[one]) >> 8]}
            if literals and len({one >> 8 for one in literals}) == len(literals):
                compressed[tuple(sorted(literals))] += coefficient
    return compressed
