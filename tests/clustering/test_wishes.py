from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsmga import cluster
from dsmga.clustering import mdl_annealing

METHODS = ["modules", "mdl", "density"]
BLOCKS = np.kron(np.eye(3), np.ones((4, 4)))


def random_case(seed):
    """Return a signed matrix with hubs, and wishes that a hidden partition fulfils."""
    rng = np.random.default_rng(seed)
    n, hubs = rng.integers(4, 32), rng.integers(4)
    block = rng.integers(5, size=n)
    linked = rng.random((n, n)) < np.where(np.equal.outer(block, block), rng.random(), rng.choice([0, 0.03, 0.3]))
    linked[:hubs] = linked[:, :hubs] = True
    matrix = linked * rng.choice([1, 1, 2, 9, rng.choice([1, -2])], (n, n))
    hidden = rng.integers(4, size=n)
    sets = [rng.choice(rng.choice([4, n]), rng.integers(2, 4), replace=False) for _ in range(rng.integers(12))]
    together = [one.tolist() for one in sets if len(set(hidden[one])) == 1]
    apart = [one.tolist() for one in sets if len(set(hidden[one])) == len(one)]
    smallest = np.bincount(hidden[list({one for group in together for one in group})], minlength=1).max()
    return matrix, together, apart, rng.choice([None, max(2, smallest), max(5, smallest)])


@pytest.fixture(autouse=True, scope="module")
def brief_annealing():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mdl_annealing, "_MOVES_PER_LINK", 1000)
        yield


@pytest.mark.parametrize(
    "options",
    [{}, {"modules": 2}, {"modules": 6}, {"method": "mdl"}, {"method": "mdl", "bus": True}, {"method": "density"}],
    ids=str,
)
@settings(max_examples=20)
@given(st.integers(0, 99_999))
def test_wishes_hold_in_the_groups_the_bus_and_every_level(options, seed):
    matrix, together, apart, max_size = random_case(seed)
    try:
        found = cluster(matrix, together=together, apart=apart, max_size=max_size, **options)
    except ValueError as error:
        assert "modules" in options and any(cause in str(error) for cause in ("at most", "no marks", "no way"))
        return
    assert options.get("modules") in (None, len(found.groups))
    for level in found.groups, *found.levels:
        assert all(len(group) > 1 for group in level)
        assert all(any(set(wish) <= set(group) for group in level) for wish in together)
        for group in map(set, (*level, found.bus)):
            assert len(group) <= (max_size or len(matrix))
            assert all(group.issuperset(wish) or group.isdisjoint(wish) for wish in together)
            assert not any(group.issuperset(pair) for wish in apart for pair in combinations(wish, 2))
    for finer, coarser in pairwise(found.levels):
        assert all(any(set(group) <= set(parent) for parent in coarser) for group in finer)


@pytest.mark.parametrize("method", METHODS)
def test_a_wish_leaves_the_other_modules_alone(method):
    found = cluster(BLOCKS, method, names="abcdefghijkl", apart=("a", "b"))
    assert {(4, 5, 6, 7), (8, 9, 10, 11)} < set(found.groups)
    assert {(0, 2, 3), (1, 2, 3), (0, 2), (0, 3)} & set(found.groups)


def test_the_maximum_size_bounds_the_bus():
    matrix = np.pad(np.kron(np.eye(6), np.ones((3, 3))), (0, 5), constant_values=1)
    assert (len(cluster(matrix).bus), len(cluster(matrix, max_size=4).bus)) == (5, 4)


def test_modules_are_dealt_out_where_whole_ones_do_not_fit():
    assert [len(group) for group in cluster(BLOCKS, modules=2, max_size=6).groups] == [6, 6]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("weighted", [True, False])
def test_a_negative_link_pushes_apart(method, weighted):
    matrix = np.kron([[1, -2], [-2, 1]], np.ones((3, 3)))
    assert cluster(matrix, method, weighted=weighted).groups == ((0, 1, 2), (3, 4, 5))


def test_one_strong_negative_link_outweighs_weak_positive_ones():
    matrix = BLOCKS.copy()
    matrix[0, 1] = matrix[1, 0] = -30
    assert not any({0, 1} <= set(group) for group in cluster(matrix).groups)


def test_without_weights_every_link_counts_alike():
    matrix = random_case(3)[0].clip(0)
    assert cluster(matrix, weighted=False).groups == cluster(matrix > 0).groups


@pytest.mark.parametrize(
    ("wishes", "message"),
    [
        ({"together": [(0, 1), (1, 2)], "apart": [(0, 2)]}, "apart 'x0', 'x2'; together 'x0', 'x1'; together 'x1',"),
        ({"together": [(0, 1, 2)], "max_size": 2}, "max size 2; together 'x0', 'x1', 'x2'"),
        ({"apart": [(0, 1, 2)], "modules": 2}, "2 modules under these wishes: apart 'x0', 'x1', 'x2'"),
        ({"max_size": 5, "modules": 2}, "2 modules under these wishes: max size 5"),
        ({"together": [("x1", "x22")]}, "Did you mean 'x2'"),
        ({"apart": [(1, 1)]}, "two or more different"),
        ({"apart": [(1, 12)]}, "index 12"),
        ({"together": "x1,x2"}, "sets of names"),
        ({"max_size": 1}, "cannot be 1"),
    ],
)
def test_wishes_that_cannot_hold_are_named(wishes, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cluster(BLOCKS, **wishes)
