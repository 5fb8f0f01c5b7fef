import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from benchmarks.clustering import module_labels
from dsmga import Structure, cluster
from dsmga.records.interfaces import tally

NAMES = list("abcdefgh")
BLOCKS = np.kron(np.eye(2), np.ones((4, 4)))
TODAY = ["Front"] * 3 + ["Back"] * 5


@settings(max_examples=25)
@given(st.integers(0, 999))
def test_the_comparison_agrees_with_counting(seed):
    rng = np.random.default_rng(seed)
    matrix, today = (rng.random((14, 14)) < 0.2) * rng.choice([1, 3, -2], (14, 14)), rng.integers(3, size=14)
    found = cluster(matrix, current=today)
    current = found.clustering.current

    def cut(labels):
        return matrix[~np.equal.outer(labels, labels)]

    def gain(element, module):
        return cut(today).sum() - cut(np.where(np.arange(14) == element, int(current.names[module]), today)).sum()

    assert found.groups == cluster(matrix).groups
    assert current.agreement == pytest.approx(adjusted_rand_score(today, module_labels(found)))
    assert tally(found.links, current.groups).cut == (cut(today) > 0).sum()
    assert tally(found.links, found.groups, found.bus).cut_weight == cut(module_labels(found)).clip(0).sum()
    assert all(move.gain == gain(move.element, move.module) > 0 for move in current.moves)
    best = max(gain(element, module) for element in range(14) for module in range(len(current.names)))
    assert best == max((move.gain for move in current.moves), default=0)


def test_every_form_of_todays_modules_gives_the_same_and_survives_saving(tmp_path):
    (tmp_path / "today.csv").write_text("\n".join(map(",".join, zip(NAMES, TODAY, strict=True))))
    series, by_module = pd.Series(TODAY, NAMES), {"Front": NAMES[:3], "Back": NAMES[3:]}
    found = cluster(BLOCKS, names=NAMES, current=TODAY)
    for form in series[::-1], dict(series), by_module, tmp_path / "today.csv":
        assert cluster(BLOCKS, names=NAMES, current=form) == found
    assert found.clustering.module_names == ("Front", "Back")
    assert found.clustering.current.moves == ((3, 0, 3, 3),)
    found.save(tmp_path / "found.json")
    assert Structure.load(tmp_path / "found.json") == found


@pytest.mark.parametrize("wish", [{"apart": [(0, 3)]}, {"together": [(3, 4)]}, {"max_size": 3}])
def test_no_move_breaks_a_wish(wish):
    assert cluster(BLOCKS, current=TODAY, **wish).clustering.current.moves == ()


@pytest.mark.parametrize(
    ("current", "message"),
    [(TODAY[1:], "current has 7"), ({"z": 1}, "Unknown element 'z'"), ([[0, 1], [1]], "both"), ({}, "no element")],
)
def test_faulty_modules_get_a_clear_error(current, message):
    with pytest.raises(ValueError, match=message):
        cluster(BLOCKS, current=current)
