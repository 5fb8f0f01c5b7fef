from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.linkage.schemata import compression_margin, schema_ranks


@given(st.sampled_from([1, 3, 100]), st.sampled_from([2, 3, 256]), st.integers(1, 60), st.integers(0, 99))
def test_schemata_are_ranked_as_a_counter_ranks_them(genes, choices, n, seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(choices, size=(8, genes), dtype=np.uint8)[rng.integers(8, size=n)]
    order = [schema for schema, _ in Counter(map(bytes, rows)).most_common()]
    assert schema_ranks(rows.T).tolist() == [order.index(bytes(row)) for row in rows]


def test_the_margin_is_equation_12():
    assert compression_margin(np.array([500, 300, 200]), 2) == pytest.approx(0.1 / np.sqrt((0.21 + 0.16) / 1000))


def test_a_constant_block_has_no_margin():
    assert compression_margin(np.array([1000]), 2) == 0


def test_a_larger_pi_compares_later_schemata():
    counts = np.array([320, 320, 310, 50])
    assert compression_margin(counts, 2) < 5 < compression_margin(counts, 3)
    assert compression_margin(np.array([500, 500]), 3) > 5
