import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.stats import norm

from dsmga.methods.surrogate.process import Posterior
from dsmga.methods.surrogate.proposal import log_expected_improvement
from dsmga.methods.surrogate.similarity import Features, Metric

SIZES = st.lists(st.sampled_from([1, 2, 2, 3, 3, 7, 256]), min_size=1, max_size=14)


def example(sizes, seed):
    rng, sizes = np.random.default_rng(seed), np.array(sizes)
    metric = Metric(sizes, None)
    rows = rng.integers(sizes, size=(9, len(sizes))).astype(np.uint8)
    return rng, metric, rows, rng.random(len(metric.typical_weights)) / 5


@given(SIZES, st.integers(0, 1000))
def test_the_matrix_product_agrees_with_distances_taken_one_by_one(sizes, seed):
    _, metric, rows, weights = example(sizes, seed)
    one_by_one = [metric.similarities(weights, rows, genes) for genes in rows]
    np.testing.assert_allclose(Features(metric, rows).similarity(weights), one_by_one, rtol=1e-9)


@given(SIZES, st.integers(0, 1000))
def test_pair_sums_are_the_gradient_of_the_distances(sizes, seed):
    rng, metric, rows, weights = example(sizes, seed)
    features, matrix = Features(metric, rows), rng.normal(size=(9, 9))
    matrix += matrix.T
    each = [-(matrix * np.log(features.similarity(unit))).sum() for unit in np.eye(len(weights))]
    np.testing.assert_allclose(features.pair_sums(matrix), each, atol=1e-8)


def test_expecting_a_candidate_lowers_deviations_as_scoring_it_would():
    rng, metric, rows, weights = example([2] * 12, 0)
    similarity, values = Features(metric, rows).similarity(weights), rng.normal(size=7)
    posterior = Posterior(rows[:7], similarity[:7, :7], values, np.full(7, 0.01))
    mean, deviation = posterior.means(similarity[:7, 8:]), posterior.deviations(similarity[:7, 8:])
    posterior.expect(rows[7], similarity[:7, 7])

    def unexplained(count):
        known = similarity[:count, 8]
        return 1 - known @ np.linalg.solve(similarity[:count, :count] + 0.01 * np.eye(count), known)

    assert posterior.means(similarity[:8, 8:]) == pytest.approx(mean)
    assert (posterior.deviations(similarity[:8, 8:]) / deviation) ** 2 == pytest.approx(unexplained(8) / unexplained(7))


@pytest.mark.parametrize("gain", [-12.0, -1.0, 0.0, 3.0, 200.0])
def test_expected_improvement_agrees_with_its_integral(gain):
    integral, _ = quad(lambda y: y * norm.pdf(y, gain, 2), max(0, gain - 20), max(0, gain) + 20, epsabs=0)
    assert log_expected_improvement(np.array([gain]), np.array([2.0])) == pytest.approx(np.log(integral))
