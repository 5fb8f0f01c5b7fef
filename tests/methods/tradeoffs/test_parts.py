import numpy as np
import pytest

from benchmarks.fronts.measuring import hypervolume
from dsmga.methods.measures import Measures
from dsmga.methods.tradeoffs.worth import OpenVolume
from dsmga.model.process.warp import Warp
from dsmga.records.standings import unbeaten
from dsmga.space.language import Expression


@pytest.mark.parametrize("scores", [2, 3])
def test_the_expected_gain_is_that_of_sampled_hypervolumes(scores):
    rng = np.random.default_rng(scores)
    front = rng.dirichlet(np.ones(scores), 5)
    extents, same = np.ptp(front, axis=0), Warp(np.array([0.0, 1.0]), np.array([0.0, 1.0]), 0.0)
    reference, mean = -(front.min(axis=0) - 0.3 * extents), np.full(scores, 1.1 / scores)
    draws = rng.normal(mean, 0.1, (400, scores))
    gains = [hypervolume(-np.vstack([front, draw]), reference) for draw in draws] - hypervolume(-front, reference)
    volume = OpenVolume(front, [same] * scores, extents)
    expected = np.exp(volume.log_gains([(np.array([one]), np.array([0.1])) for one in mean]).item()) * extents.prod()
    assert expected == pytest.approx(gains.mean(), abs=3 * gains.std() / 20)


def test_the_front_follows_new_rows_and_changed_ones():
    rng, measures = np.random.default_rng(0), Measures(2, 0)
    rows, eligible = np.zeros((40, 2)), np.zeros(40, bool)
    for index in rng.integers(40, size=200).tolist():
        rows[index], eligible[index] = rng.integers(8, size=2), rng.random() < 0.8
        measures.set([index], rows[index].copy(), eligible=eligible[index])
        points = rows[eligible][unbeaten(rows[eligible])]
        assert rows[measures.front].tolist() == np.unique(points, axis=0)[::-1].tolist()


def test_a_warp_rises_also_beyond_its_scores():
    warp = Warp.of(np.array([5.0, 1.0, -np.inf, 1e3, 1.0]), 0.0, 4)
    assert (np.diff(warp(np.array([-np.inf, 1.0, 2.0, 5.0, 1e3, 2e3]))) > 0).all()
    assert warp(np.array([0.0])) < warp(np.array([1.0]))


@pytest.mark.parametrize(
    ("text", "margin"),
    [("ms <= 50", 20), ("ms <= 10", -20), ("25 < ms < 90", 5), ("not ms > 40", 10), ("ms < 31 or ms > 99", 1)],
)
def test_a_margin_says_how_far_inside_or_beyond_a_limit_is(text, margin):
    assert Expression(text).margin({"ms": 30}) == margin
