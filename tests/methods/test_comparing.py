from itertools import count

import numpy as np
import pytest
from scipy.stats import norm

from dsmga.methods.climbing import greedy_pass
from dsmga.methods.comparing import comparer_for
from dsmga.methods.comparing.noisy import chance_of_reversal, chances


def disturbed(score, kind, seed):
    rng, calls = np.random.default_rng(seed), count()
    extra = {
        "noise": lambda: 0.0,
        "outliers": lambda: rng.choice([-10, 0, 10], p=[0.02, 0.96, 0.02]),
        "drift": lambda: next(calls) / 200,
    }[kind]
    return lambda x: score(x) + 0.15 * rng.normal() + extra()


@pytest.mark.parametrize("kind", ["noise", "outliers", "drift"])
def test_losses_ties_and_gains_are_told_apart_with_few_repeats(bench_for, kind):
    effects = np.resize([1, -1, 0], 300)
    bench = bench_for(disturbed(lambda x: x @ effects, kind, 0), 300, noise=0.15)
    comparer, rows = comparer_for(bench.context), np.eye(301, 300, -1, dtype=np.uint8)
    gains = [bench.run(comparer.gain(rows[0], row)) for row in rows[1:]]
    assert (np.sign(gains) == effects).mean() > 0.95 and len(bench.archive) < 3 * len(gains)


def test_a_ripple_is_a_tie_and_is_never_repeated(bench_for):
    effects, ripple = np.resize([1, -1, 0], 60), np.random.default_rng(0).normal(size=60) / 100
    bench = bench_for(lambda x: x @ (effects + ripple), 60)
    top = bench.run(greedy_pass(np.zeros(60, np.uint8), bench.context, bench.rng))
    comparer = comparer_for(bench.context, top.trials)
    assert sorted(top.within(comparer.margin)) == list(range(2, 60, 3)) and len(bench.archive) == 61
    assert comparer_for(bench.context, effects.tolist()).is_exact and not comparer.is_exact


def test_a_lucky_first_score_does_not_freeze_a_climb(bench_for):
    noisy = disturbed(np.sum, "noise", 0)
    bench = bench_for(lambda x: noisy(x) + 20 * (not len(bench.archive)), 60, noise=0.15)
    assert bench.run(greedy_pass(np.zeros(60, np.uint8), bench.context, bench.rng)).genes.sum() >= 55


@pytest.mark.parametrize("size", [0.0, 0.7, 3.0])
def test_the_chances_agree_with_scipy(size):
    gains = np.array([0.0, 0.1, 2.0])
    widths, broad = np.hypot(0.5, 0.2 * gains), 3 / (16 * (size + 1))
    same, other = norm.pdf(size, gains, widths) / 2, norm.pdf(size, -gains, widths) / 2
    below, above = norm.cdf(-0.3, size, 0.5), norm.sf(0.3, size, 0.5)
    expected = other[2] + broad * below, 4 * same[0], same[2] + broad * above
    either = same[1] + other[1] + broad * (1 - below - above)
    assert chances(size, 0.5, gains, 0.3) == pytest.approx(np.array([*expected, either]) / 7)
    _, tie, agreed, _ = chances(9 - size, np.hypot(0.5, 1.8), gains, 0.0)
    reversal = (1 / (32 * (size + 1)) + tie + agreed) / 3
    assert chance_of_reversal(size, 0.5, gains, np.array([9.0, -9.0])) == pytest.approx(reversal)
