import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dsmga import cluster
from dsmga.clustering.mdl import description_length

BLOCKS = np.kron(np.ones((4, 4)), np.eye(3))
GROUPS = ((0, 3, 6, 9), (1, 4, 7, 10), (2, 5, 8, 11))
METHODS = ["modules", "mdl", "density"]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_clean_blocks_and_reports_their_description_length(method):
    structure = cluster(np.triu(BLOCKS), method)
    assert structure.groups == GROUPS and GROUPS in structure.levels
    assert structure.description_length == pytest.approx(15 * np.log2(12))
    assert np.array_equal(structure.matrix, np.triu(BLOCKS, 1))


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_repeatable(method):
    matrix = np.random.default_rng(0).random((20, 20)) < 0.1
    structure = cluster(matrix, method)
    assert structure == cluster(matrix, method)
    assert structure.description_length == pytest.approx(description_length(matrix | matrix.T, structure.groups))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [1, 5])
def test_a_matrix_without_links_has_no_groups(method, n):
    assert cluster(np.eye(n), method).groups == ()


@pytest.mark.parametrize(
    "form",
    [np.ndarray.tolist, sparse.csr_array, sparse.coo_matrix, pd.DataFrame, lambda m: m > 0, lambda m: m.astype("f2")],
)
def test_any_kind_of_matrix_is_taken(form):
    assert cluster(form(BLOCKS)) == cluster(BLOCKS)


def test_a_dataframe_gives_its_labels_and_its_columns_are_matched_by_them():
    names = list("abcdefghijkl")
    frame = pd.DataFrame(np.where(BLOCKS, 1, np.nan), names, names)[sorted(names, key=lambda name: ord(name) % 5)]
    assert cluster(frame) == cluster(BLOCKS, names=names)


def test_the_callers_matrix_is_left_alone():
    matrix = BLOCKS.copy()
    cluster(matrix, "mdl")
    assert np.array_equal(matrix, BLOCKS)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (np.ones((2, 3)), {}, r"square .* \(2, 3\)"),
        ([[0, 1], [1]], {}, "equal length"),
        ([[0, "x"], [1, 0]], {}, "real numbers"),
        ([[0, np.nan], [1, 0]], {}, r"matrix\[0, 1\] is nan"),
        ("dsm.csv", {}, "read_dsm"),
        (pd.DataFrame(np.eye(2), ["a", "b"], ["a", "c"]), {}, "'b', 'c'"),
        (BLOCKS, {"method": "module"}, "Did you mean 'modules'"),
        (BLOCKS, {"names": "ab"}, "12 elements, but there are 2 names"),
        (BLOCKS, {"names": "abcdefghijka"}, "repeat: 'a'"),
        (BLOCKS, {"modules": 0}, "at least 1"),
        (BLOCKS, {"modules": 2.5}, "whole number"),
        (BLOCKS, {"modules": 7}, "at most 6 modules"),
        (BLOCKS, {"method": "mdl", "modules": 2}, "own number"),
        (BLOCKS, {"bus": True}, "belong to the method 'mdl'"),
        (BLOCKS, {"method": "mdl", "weights": (0.6, 0.6)}, "sum to less than 1"),
        (sparse.eye_array(5001), {"method": "mdl"}, "up to 5,000"),
    ],
)
def test_bad_input_gets_a_clear_error(matrix, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cluster(matrix, **options)
