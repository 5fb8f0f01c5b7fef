import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsmga.model.process.covariance import Covariance, Known
from dsmga.model.process.distances import distances, shared_counts, sums_by_gap
from dsmga.model.process.disturbances import Noise, Ripple
from dsmga.model.process.fitting import Fit, Process
from dsmga.model.process.layout import Layout

SIZES = st.lists(st.sampled_from([1, 2, 2, 3, 3, 7, 256]), min_size=1, max_size=10)
SEEDS = st.integers(0, 1000)
quick = settings(max_examples=25, deadline=None)


def example(sizes, seed, count=9):
    rng, sizes = np.random.default_rng(seed), np.array(sizes)
    places = np.concatenate([rng.permutation(size) for size in sizes]).astype(np.uint8)
    families = [family for size in (2, 3) if len(family := np.flatnonzero(sizes == size))]
    layout = Layout(sizes, places, rng.random(len(sizes)) < 0.5, families)
    return rng, layout, rng.integers(sizes, size=(count, len(sizes))).astype(np.uint8)


def cells_by_gap(layout, first, second):
    one, other = (layout.places[layout.starts[:-1] + rows].astype(int) for rows in (first, second))
    return layout.starts[:-1] + np.abs(one[:, None] - other)


@quick
@given(SIZES, SEEDS)
def test_the_kernels_agree_with_numpy(sizes, seed):
    rng, layout, rows = example(sizes, seed)
    known, profile, matrix = Known(layout, rows[:5]), rng.random(sum(sizes)), rng.normal(size=(5, 5))
    found = distances(rows, known.columns, layout.starts, layout.places, profile)
    np.testing.assert_allclose(found, profile[cells_by_gap(layout, rows, rows[:5])].sum(axis=2))
    sums = np.bincount(cells_by_gap(layout, rows[:5], rows[:5]).ravel(), np.repeat(matrix, len(sizes)), sum(sizes))
    np.testing.assert_allclose(sums_by_gap(matrix, known.columns, layout.starts), sums, atol=1e-12)
    counted = layout.first_counts >= 0
    counts = [np.bincount((layout.first_counts + row)[counted], minlength=layout.counted) for row in rows]
    np.testing.assert_array_equal(shared_counts(rows, layout.first_counts, layout.counted), counts)


@quick
@given(SIZES, SEEDS)
def test_any_weights_give_a_covariance(sizes, seed):
    rng, layout, rows = example(sizes, seed, 30)
    covariance = Covariance(Known(layout, rows), np.exp(rng.normal(0, 2, len(layout.typical_weights))))
    total, (with_known, variances) = covariance.among_known().total, covariance.with_known(rows)
    assert np.linalg.eigvalsh(total).min() > -1e-9 * total.max()
    np.testing.assert_allclose(with_known, total, atol=1e-9 * total.max())
    np.testing.assert_allclose(variances, np.diagonal(total))


@quick
@given(st.lists(st.sampled_from([1, 2, 2, 3, 7]), min_size=1, max_size=6), SEEDS, st.sampled_from([Noise, Ripple]))
def test_the_gradient_is_that_of_the_likelihood(sizes, seed, kind):
    rng, layout, rows = example(sizes, seed)
    known, values, split = Known(layout, rows), rng.normal(size=9), [len(layout.typical_weights)]
    disturbance, weights = kind(known, np.arange(9)), np.append(layout.typical_weights, kind.typical_weights(layout))

    def log_likelihood(weights):
        own, others = np.split(weights, split)
        matrix = Covariance(known, own).among_known().total + disturbance.covariance(others)
        return -4.5 * np.log(values @ np.linalg.solve(matrix, values)) - np.linalg.slogdet(matrix)[1] / 2

    own, others = np.split(weights, split)
    covariance, step = Covariance(known, own), 1e-5 * rng.normal(size=len(weights))
    fit = Fit(covariance, disturbance.covariance(others), values, np.zeros(9))
    slope = fit.posterior.slope()
    gradient = np.append(covariance.gradient(fit.parts, slope), disturbance.gradient(others, slope))
    rise = log_likelihood(weights * np.exp(step)) - log_likelihood(weights * np.exp(-step))
    assert 2 * gradient @ step == pytest.approx(rise, rel=1e-4, abs=1e-9)


def test_expecting_a_candidate_lowers_deviations_as_scoring_it_would():
    rng, layout, rows = example([2] * 12, 0)
    covariance = Covariance(Known(layout, rows[:7]), layout.typical_weights)
    fit = Fit(covariance, 0.01 * np.eye(7), rng.normal(size=7), np.zeros(7))
    total = covariance.extended(rows[7:]).among_known().total

    def unexplained(count):
        known = total[:count, 8]
        return total[8, 8] - known @ np.linalg.solve(total[:count, :count] + 0.01 * np.eye(count), known)

    (mean, deviation), (later_mean, later) = fit.posterior.predict(rows[8:]), fit.expecting([rows[7]]).predict(rows[8:])
    assert later_mean == pytest.approx(mean)
    assert (later / deviation) ** 2 == pytest.approx(unexplained(8) / unexplained(7))


DISTURBANCES = {
    "cold": lambda rng, rows, times: -3.0 * (times < 3),
    "drift": lambda rng, rows, times: 2 * np.sin(times / 25),
    "slow and lucky runs": lambda rng, rows, times: 4.0 * (times % 30 == 9) - 6.0 * (times % 20 == 11),
    "one noisy choice": lambda rng, rows, times: 2.0 * (rows[:, 0] == 3) * rng.normal(size=len(rows)),
}


@pytest.mark.parametrize("name", DISTURBANCES)
def test_disturbances_stay_out_of_the_means(name):
    rng, layout, rows = example([4] + [2] * 9, 1, 120)
    times, truth = np.arange(120), rows[:, 1:5] @ [1.0, -0.7, 0.5, 0.3] + (rows[:, 5] ^ rows[:, 6])
    values = truth + 0.05 * rng.normal(size=120) + DISTURBANCES[name](rng, rows, times)
    fit = Process(layout, noisy=True).fit(rows, (values - values.mean()) / values.std(), times, 60)
    assert np.std(fit.means * values.std() - truth) < 0.2 * np.std(values - truth)


@pytest.mark.parametrize("noisy", [False, True])
@pytest.mark.parametrize("exact", [lambda rows: rows[:, 0], lambda rows: rows.sum(1), lambda rows: rows.sum(1) % 2])
def test_exact_values_leave_the_fit_sound(exact, noisy):
    _, layout, rows = example([2] * 6, 0, 80)
    values = (exact(rows) - exact(rows).mean()) / exact(rows).std()
    fit = Process(layout, noisy).fit(rows, values, np.arange(80), 300)
    means, deviations = fit.expecting([rows[0]]).predict(rows)
    assert np.median(np.abs(means - values)) < 0.01
    assert np.isfinite(deviations).all()
