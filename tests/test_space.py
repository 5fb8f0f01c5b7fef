import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.space import Space, count_candidates

choice = st.none() | st.booleans() | st.integers(-2, 2) | st.sampled_from([0.0, 1.0, 2.5, "", "1", "a", (1, 2)])
choices = st.lists(choice, min_size=1, max_size=6, unique_by=repr)


@given(st.dictionaries(st.text(max_size=3), choices, min_size=1, max_size=5), st.data())
def test_encoding_undoes_decoding_even_among_equal_choices(description, data):
    space = Space(description)
    genes = np.array([data.draw(st.integers(0, size - 1)) for size in space.sizes], np.uint8)
    candidate = space.decode(genes)
    assert list(candidate) == list(description)
    assert np.array_equal(space.encode(dict(reversed(candidate.items()))), genes)
    assert space.decode_rows(genes[None]) == [candidate]


@given(st.lists(st.integers(0, 1), min_size=1), st.sampled_from([int, bool, float]))
def test_bits_come_back_as_a_fresh_int64_array(bits, dtype):
    space = Space(len(bits))
    genes = space.encode(np.array(bits, dtype))
    candidate = space.decode(genes)
    assert (candidate.tolist(), candidate.dtype, genes.dtype) == (bits, np.int64, np.uint8)
    assert not np.shares_memory(candidate, genes)


def test_choices_may_be_arrays_nan_or_any_ordered_iterable():
    space = Space({"mask": [np.zeros(2), np.ones(2)], "fill": (0.0, math.nan), "level": range(256)})
    assert space.encode({"mask": np.ones(2), "fill": math.nan, "level": np.int64(255)}).tolist() == [1, 1, 255]
    assert space.labels[1] == ("0.0", "nan")


@given(st.lists(st.integers(1, 256), min_size=1, max_size=12))
def test_the_count_of_candidates_is_exact_or_infinite(sizes):
    total = math.prod(sizes)
    assert count_candidates(np.array(sizes)) == (total if total < 2**53 else math.inf)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (0, "between 1 and 1,000,000"),
        (10**12, "between 1 and 1,000,000"),
        ({}, "has 0 variables"),
        (True, "is a bool"),
        (10.0, "is a float"),
        (["a", "b"], "is a list"),
        ({1: [0, 1]}, "is not text"),
        ({"a": "xy"}, "are a str"),
        ({"a": {0, 1}}, "fixed order"),
        ({"a": []}, "has 0 choices"),
        ({"a": range(1000)}, "has 1,000 choices"),
        ({"a": itertools.count()}, "between 1 and 256"),
        ({"a": [1, 2, 1]}, "the choice 1 twice"),
    ],
)
def test_a_wrong_space_gets_its_cause(description, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Space(description)


@pytest.mark.parametrize(
    ("description", "candidate", "message"),
    [
        (3, [0, 1], r"shape \(2,\)"),
        (3, [0, 1, 256], "256 at index 2"),
        (3, [0, 0.5, 1], "0.5 at index 1"),
        (3, list("011"), "must be 0 or 1"),
        ({"level": ["-O1", "-O2"]}, [0], "Pass a dict"),
        ({"level": ["-O1", "-O2"]}, {"levle": "-O1"}, "Did you mean 'level'"),
        ({"level": ["-O1", "-O2"]}, {}, "no value for 'level'"),
        ({"level": ["-O1", "-O2"]}, {"level": "O2"}, "Did you mean '-O2'"),
    ],
)
def test_a_wrong_candidate_gets_its_cause(description, candidate, message):
    with pytest.raises((ValueError, TypeError), match=f"x0 .*{message}"):
        Space(description).encode(candidate, "x0")
