import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dsmga.archive import FAILED, Archive
from dsmga.optimizer.noise.estimates import bearable_risk, estimate, overall_scatter, typical_scatter
from dsmga.optimizer.noise.surprise import surprises


def archive_of(rows, scores):
    rows = np.array(rows, np.uint8)
    archive = Archive(np.full(rows.shape[1], 2))
    for genes, score in zip(rows, scores, strict=True):
        archive.add(archive.key(genes), genes, score)
    return archive


def repeated(scores):
    return archive_of([[0]] * len(scores), scores)


@pytest.mark.parametrize("count", [3, 6, 40])
def test_without_a_typical_scatter_the_interval_is_students(count):
    values = np.linspace(1, 2, count)
    found, oracle = estimate(values, 0.0), stats.ttest_1samp(values, 0)
    assert found.mean + found.margin(0.005) == pytest.approx(oracle.confidence_interval(0.99).high, rel=1e-3)
    assert found.risk == pytest.approx(oracle.pvalue, abs=1e-4)


@given(st.integers(0, 10**6), st.integers(1, 30), st.sampled_from([1e-200, 1e-3, 1e200]))
def test_an_estimate_scales_with_its_values(seed, count, scale):
    values = np.random.default_rng(seed).standard_t(2, count)
    plain, scaled = estimate(values, 1.0), estimate(values * scale, scale)
    assert [scaled.mean / scale, scaled.error / scale, scaled.risk] == pytest.approx(
        [plain.mean, plain.error, plain.risk]
    )


@pytest.mark.parametrize(("own", "most"), [(0.3, 0.01), (1, 0.01), (30, 0.04)])
def test_a_scatter_unlike_the_typical_one_makes_few_false_claims(own, most):
    rng = np.random.default_rng(0)
    assert np.mean([estimate(rng.normal(0, own, 6), 1.0).risk < 0.01 for _ in range(1000)]) <= most


def test_rare_outliers_are_left_out_and_frequent_ones_count():
    usual = np.random.default_rng(0).normal(0, 0.1, 40)
    assert estimate(usual + 50 * (np.arange(40) < 2), 0.1).mean == pytest.approx(0, abs=0.05)
    assert estimate(usual + 50 * (np.arange(40) < 10), 0.1).mean == pytest.approx(12.5, abs=0.05)


def test_one_measurement_shows_nothing():
    assert not estimate(np.array([1e6]), 1.0).exceeds(0.0, 0.4)


@pytest.mark.parametrize("extra", [[0] * 6, [90, 90, 90, 0, 0, 0], [0, 0, 90, 0, 0, 0], [0, FAILED, 0, 0, 0, 0]])
def test_a_cold_start_a_spike_or_a_failure_does_not_inflate_the_scatter(extra):
    assert 0.5 < typical_scatter(repeated(np.array([0.3, -1, 0.8, 1.2, -0.4, 0.5]) + extra)) < 1.5


def test_scores_that_often_differ_have_a_scatter_even_if_most_agree():
    assert typical_scatter(repeated([0, 0, 0, 0, 0, 1] * 10)) == pytest.approx(0.4, abs=0.05)
    spiked = repeated([0] * 20 + [9] + [0] * 20)
    assert typical_scatter(spiked) == 0 < overall_scatter(spiked)


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=20))
def test_the_bearable_risk_is_holms(risks):
    ordered, most = np.sort(risks), bearable_risk(risks, 0.0503)
    adjusted = np.maximum.accumulate(ordered * np.arange(len(risks), 0, -1))
    assert (ordered <= most).tolist() == (adjusted <= 0.0503).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_a_spike_is_the_oddest_score_even_if_it_is_not_extreme(seed):
    rng = np.random.default_rng(seed)
    rows = np.unique(rng.integers(2, size=(150, 14)), axis=0)
    scores = rows @ rng.normal(0, 3, 14) + 2 * rows[:, 0] * rows[:, 1]
    middling = np.argsort(scores)[len(scores) // 2]
    scores[middling] += 3
    assert surprises(archive_of(rows, scores)).oddest_first[0].tolist() == rows[middling].tolist()
    assert surprises(archive_of(rows, scores)).shift == 0


@pytest.mark.parametrize("at", [10, 70, 130])
def test_a_change_of_level_is_found(at):
    rng = np.random.default_rng(at)
    rows = rng.permutation(np.unique(rng.integers(2, size=(150, 14)), axis=0))
    scores = rows @ rng.normal(0, 3, 14) + 2.0 * (np.arange(len(rows)) >= at)
    assert surprises(archive_of(rows, scores)).shift == at
