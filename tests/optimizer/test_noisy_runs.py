import itertools

import numpy as np
import pytest

import dsmga


def run(f, space=20, **options):
    calls = []
    options = {"method": "pyramid", "rng": 0, **options}
    result = dsmga.maximize(lambda x: calls.append(tuple(x)) or f(x), space, **options)
    return result, len(calls) - len(set(calls))


def noisy_sum(deviation, seed=0):
    rng = np.random.default_rng(seed)
    return lambda x: x.sum() + deviation * rng.normal()


@pytest.mark.parametrize(("noisy", "repeats"), [(None, 5), (False, 0)])
def test_the_test_for_noise_takes_five_repeats_at_most(noisy, repeats):
    assert run(np.sum, max_evaluations=200, noisy=noisy)[1] == repeats


@pytest.mark.parametrize(
    "jittered",
    [
        lambda y, draw: y * (1 + 1e-15 * draw),
        lambda y, draw: y + 1e-12 * draw,
        lambda y, draw: np.float32((y + 3.3) * (1 + 2e-7 * draw)),
    ],
)
def test_rounding_jitter_is_not_noise(jittered):
    rng = np.random.default_rng(0)
    result, repeats = run(lambda x: jittered(x.sum(), rng.normal()), x0=[0] * 20, max_evaluations=200)
    assert (result.fun_error, repeats) == (0, 5)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-12, 0), (1, 1e9)])
def test_noise_is_noticed_at_any_scale(scale, offset):
    f = noisy_sum(0.3)
    assert run(lambda x: f(x) * scale + offset, max_evaluations=100)[0].fun_error > 0


def test_noise_that_spares_the_first_point_is_noticed():
    rng = np.random.default_rng(0)
    assert run(lambda x: x.sum() * rng.normal(1, 0.1), x0=[0] * 20, max_evaluations=200)[0].fun_error > 0


def test_fun_is_not_the_luckiest_draw():
    results = [run(noisy_sum(2, seed), max_evaluations=300, rng=seed)[0] for seed in range(12)]
    surprises = np.array([(result.fun - result.x.sum()) / result.fun_error for result in results])
    assert abs(surprises.mean()) < 0.9
    assert np.abs(surprises).max() < 3.5


def test_a_run_cut_short_has_an_honest_answer():
    f, calls = noisy_sum(1), itertools.count()
    with pytest.raises(ZeroDivisionError) as caught:
        run(lambda x: f(x) + 0 / (700 - next(calls)), max_evaluations=10_000)
    result = caught.value.result
    assert result.x.sum() >= 17
    assert abs(result.fun - result.x.sum()) < 3 * result.fun_error


def test_a_lucky_draw_does_not_meet_the_target():
    result, _ = run(noisy_sum(3), 12, target=14, max_evaluations=600)
    assert (result.success, result.nfev) == (False, 600)
    assert result.history.max() > 14 > result.fun


def test_a_target_that_is_really_met_ends_the_run():
    result, _ = run(noisy_sum(0.3), 12, target=11.5, max_evaluations=5000)
    assert (result.stop, result.x.sum()) == ("target", 12)
    assert result.fun >= 11.5


@pytest.mark.parametrize("width", [1, 16])
def test_a_noisy_space_is_never_called_exhausted(width):
    result, _ = run(noisy_sum(1), 2, max_evaluations=300, batch_size=width)
    assert (result.stop, result.nfev, result.x.sum()) == ("budget", 300, 2)


@pytest.mark.parametrize("noisy", [None, True])
@pytest.mark.parametrize("x0", [None, [0] * 20])
def test_every_small_budget_is_spent_exactly(noisy, x0):
    for budget in range(1, 50):
        assert run(noisy_sum(1), max_evaluations=budget, noisy=noisy, x0=x0)[0].nfev == budget


def test_failures_among_the_repeats_poison_nothing():
    f, rng = noisy_sum(0.3), np.random.default_rng(1)
    result, _ = run(lambda x: None if rng.random() < 0.3 else f(x), 10, x0=[0] * 10, max_evaluations=800)
    assert result.x.sum() >= 9
    assert abs(result.fun - result.x.sum()) < 0.3


def test_declared_noise_that_never_shows_does_no_harm():
    result, _ = run(np.sum, 10, noisy=True, max_evaluations=300)
    assert result.fun == 10
    assert result.fun_error < 1e-6
