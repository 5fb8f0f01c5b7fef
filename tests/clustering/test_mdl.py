import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.clustering import mdl
from dsmga.clustering.mdl import description_length, mdl_groups


def matrix_of(groups, n):
    dsm = np.zeros((n, n), bool)
    for group in groups:
        dsm[np.ix_(group, group)] = True
    return dsm


def lettered(*words):
    return [tuple(sorted("ABCDEFGH".index(letter) for letter in word)) for word in words]


def plain_descent(dsm):
    """Try every step and price it by Eq. 8 itself."""
    clusters = [{i} for i in range(len(dsm))]

    def price(model):
        singles = 2 * math.log2(len(dsm)) * sum(len(cluster) == 1 for cluster in model)
        return round(singles + description_length(dsm, [sorted(cluster) for cluster in model if cluster]), 6)

    while True:
        steps = [[*clusters[:c], clusters[c] ^ {v}, *clusters[c + 1 :]] for c, v in np.ndindex(dsm.shape)]
        best = min(steps, key=price)
        if price(best) >= price(clusters):
            return sorted(tuple(sorted(cluster)) for cluster in clusters if cluster)
        clusters = best


def test_figure_3_is_clustered_as_in_the_paper():
    assert mdl_groups(matrix_of(lettered("BDG", "ACEH"), 8)) == lettered("ACEH", "BDG")


def test_figure_4_has_twelve_mismatches():
    dsm = matrix_of(lettered("BDG", "ACEH"), 8)
    model_bits, bits_per_mismatch = (1 + 4 + 1 + 3) * math.log2(8), 2 * math.log2(8) + 1
    assert description_length(dsm, lettered("BDGA", "CEH")) == model_bits + 12 * bits_per_mismatch
    assert description_length(dsm, lettered("BDG", "ACEH")) == model_bits


def test_clusters_may_share_an_element():
    groups = [(0, 1, 2, 3), (3, 4, 5, 6), (6, 7, 8, 9)]
    assert mdl_groups(matrix_of(groups, 11)) == groups


@pytest.mark.parametrize("n", [0, 1, 5])
def test_a_matrix_without_marks_has_no_groups(n):
    assert mdl_groups(np.eye(n)) == []
    assert description_length(np.eye(n), []) == 0


@given(st.integers(2, 8), st.floats(0.1, 0.9), st.booleans(), st.integers(0, 999))
def test_descent_takes_the_steps_of_a_plain_search(n, density, symmetric, seed):
    dsm = np.random.default_rng(seed).random((n, n)) < density
    dsm = dsm & dsm.T if symmetric else dsm
    assert mdl_groups(dsm) == plain_descent(dsm)


def test_pausing_does_not_change_the_descent(monkeypatch):
    dsm = np.random.default_rng(0).random((30, 30)) < 0.5
    whole = mdl_groups(dsm)
    monkeypatch.setattr(mdl, "_CELLS_PER_SLICE", 1)
    assert len(list(mdl.mdl_descent(dsm))) > 30
    assert mdl_groups(dsm) == whole
