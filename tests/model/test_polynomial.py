from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.model.polynomial import Polynomial, key_of
from dsmga.model.precision import Precision


@given(st.integers(0, 10**6), st.lists(st.integers(1, 3), min_size=1, max_size=5))
def test_measuring_every_point_in_any_order_reproduces_the_table(seed, sizes):
    rng = np.random.default_rng(seed)
    table, base = rng.integers(-2, 3, sizes).astype(float), rng.integers(sizes).astype(np.uint8)
    points = rng.permutation(np.array(list(product(*map(range, sizes))), np.uint8))
    model = Polynomial(base, table[tuple(base)])
    for point in points:
        if key := key_of(np.flatnonzero(point != base).tolist(), point):
            model.learn(key, table[tuple(point)], tolerance=0.0)
    assert [model.predict(point) for point in points] == [table[tuple(point)] for point in points]
    assert 0 not in model.terms.values()
    assert model.orders == np.bincount(list(map(len, model.terms)), minlength=len(model.orders)).tolist()


SCORES = np.random.default_rng(0).normal(300, 1, 200)


@pytest.mark.parametrize(
    ("scores", "ignored", "noticed"),
    [
        (SCORES, 1e-12, 1e-9),
        (SCORES * 1e-12, 1e-24, 1e-21),
        (SCORES.astype(np.float32).astype(float), 1e-4, 1e-2),
        (SCORES.round(6), 4e-6, 1e-4),
        (SCORES.round() + 1.6e7, 0, 1),
        (SCORES.round() + 1e14, 0, 1),
        ((SCORES * 4).round() / 4 + 1e6, 0, 0.25),
    ],
)
def test_the_tolerance_follows_the_rounding(scores, ignored, noticed):
    assert ignored <= Precision(scores).tolerance(2) < noticed
