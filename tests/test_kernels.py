import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dsmga.kernels import below, kernel, random_state, uniform


def splitmix64(state):
    state = (state + 0x9E3779B97F4A7C15) % 2**64
    z = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
    return state, z ^ z >> 31


@given(st.integers(0, 2**64 - 1))
def test_uniform_is_the_top_53_bits_of_splitmix64(seed):
    state = np.array([seed], np.uint64)
    for _ in range(3):
        seed, word = splitmix64(seed)
        assert uniform(state) == (word >> 11) / 2**53


def test_below_covers_its_range_evenly():
    state = random_state(np.random.default_rng(0))
    counts = np.bincount([below(state, 7) for _ in range(7000)])
    assert len(counts) == 7 and 880 < counts.min() <= counts.max() < 1120


def test_a_kernel_compiles_where_it_has_no_place_for_a_cache():
    namespace = {}
    exec("def twice(x): return 2 * x", namespace)
    twice = kernel(namespace["twice"])
    assert twice(21) == 42 and twice.signatures
