import numpy as np
import pytest

from dsmga.space import Choice, Int, Real
from dsmga.space.inference import condition
from dsmga.space.language import Expression, operand

PARENTS = {"kind": Choice(["a", "b", "c"]), "n": Int(1, 6), "x": Real(-1, 1)}


def split(rule, seed):
    rng = np.random.default_rng(seed)
    rows = [{"kind": "abc"[rng.integers(3)], "n": int(rng.integers(1, 7)), "x": rng.uniform(-1, 1)} for _ in range(200)]
    return [row for row in rows if rule(**row)], [row for row in rows if not rule(**row)]


@pytest.mark.parametrize(
    "rule",
    [
        lambda kind, n, x: kind != "b",
        lambda kind, n, x: n % 2,
        lambda kind, n, x: -0.5 < x < 0.2,
        lambda kind, n, x: kind == "a" and n > 3,
    ],
)
def test_the_condition_holds_for_rows_that_it_has_not_seen(rule):
    found = Expression(condition(*split(rule, 0), PARENTS))

    def wrong(seed):
        groups = zip(split(rule, seed), (True, False), strict=True)
        return sum(
            found.holds({k: operand(v) for k, v in row.items()}) != truth for rows, truth in groups for row in rows
        )

    assert wrong(0) == 0
    assert wrong(1) <= 6


def test_there_is_none_for_either_of_two_reasons():
    assert condition(*split(lambda kind, n, x: kind == "a" or n > 3, 0), PARENTS) is None
