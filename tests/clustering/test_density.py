import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.clustering.density import density_groups, initial_clusters


def matrix_of(groups, n):
    dsm = np.zeros((n, n), bool)
    for group in groups:
        dsm[np.ix_(group, group)] = True
    np.fill_diagonal(dsm, False)
    return dsm


def random_links(n, density, seed):
    upper = np.triu(np.random.default_rng(seed).random((n, n)) < density, 1)
    return upper | upper.T


@given(st.lists(st.integers(0, 5), min_size=1, max_size=25))
def test_disjoint_cliques_are_returned_as_they_are(labels):
    cliques = [tuple(np.flatnonzero(np.equal(labels, label)).tolist()) for label in set(labels)]
    assert density_groups(matrix_of(cliques, len(labels))) == sorted(group for group in cliques if len(group) > 1)


def test_missing_and_false_links_are_overruled():
    groups = [tuple(range(start, start + 5)) for start in (0, 5, 10)]
    dsm = matrix_of(groups, 15)
    for pair in [(0, 1), (0, 2), (5, 9), (11, 12), (3, 7), (4, 14), (8, 10)]:
        dsm[pair] = dsm[pair[::-1]] = not dsm[pair]
    assert density_groups(dsm) == groups


def test_an_element_linked_to_two_groups_joins_both():
    groups = [(0, 1, 2, 3, 4), (4, 5, 6, 7, 8)]
    assert density_groups(matrix_of(groups, 10)) == groups


def test_a_mark_in_one_direction_is_a_link():
    assert density_groups(np.triu(matrix_of([(0, 2, 3)], 4))) == [(0, 2, 3)]


@pytest.mark.parametrize("n", [0, 1, 5])
def test_a_matrix_without_marks_has_no_groups(n):
    assert density_groups(np.eye(n)) == []


@given(st.integers(1, 14), st.floats(0, 1), st.sampled_from([0.5, 0.75]), st.integers(0, 999))
def test_initial_clusters_are_dense_and_pruned_only_when_they_must_be(n, density, bound, seed):
    links = random_links(n, density, seed)
    full = links | np.eye(n, dtype=bool)

    def acceptable(members):
        block = full[np.ix_(members, members)]
        return block.mean() >= bound and block.sum(axis=1).min() >= len(block) / 2

    for neighbours, cluster in zip(full, initial_clusters(links, bound), strict=True):
        assert acceptable(cluster)
        assert not (cluster & ~neighbours).any()
        assert np.array_equal(cluster, neighbours) == acceptable(neighbours)


@given(st.integers(1, 20), st.floats(0, 1), st.integers(0, 999))
def test_every_member_is_linked_into_its_group(n, density, seed):
    links = random_links(n, density, seed)
    for group in density_groups(links):
        assert links[np.ix_(group, group)].any(axis=1).all()
