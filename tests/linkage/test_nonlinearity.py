import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2, norm

from dsmga.linkage.nonlinearity import credible_links, fill_nonlinearity, significant_groups, upper_class
from dsmga.linkage.residuals import Fit


def nonlinearity(rows, sizes, values):
    matrix = np.zeros((len(sizes),) * 2)
    list(fill_nonlinearity(matrix, rows, np.array(sizes), values))
    return matrix


def residuals(*arguments):
    fit = Fit(*arguments)
    list(fit.solve())
    return fit.residuals


def sample(sizes, n, seed):
    rng = np.random.default_rng(seed)
    return rng.integers(sizes, size=(n, len(sizes))).astype(np.uint8), rng.normal(size=n)


def left_by_least_squares(labels, values):
    design = np.hstack([np.eye(column.max() + 1)[column] for column in labels.astype(int)])
    return values - design @ np.linalg.lstsq(design, values)[0]


def noise_matrix(n):
    upper = np.triu(np.abs(np.random.default_rng(0).normal(size=(n, n))), 1)
    return upper + upper.T


@given(st.integers(0, 99))
def test_bits_give_the_papers_difference_of_four_means(seed):
    rows, values = sample([2, 2, 2], 100, seed)
    f00, f01, f10, f11 = cells = [values[(rows[:, 0] == a) & (rows[:, 2] == b)] for a, b in np.ndindex(2, 2)]
    expected = abs(f01.mean() - f00.mean() - f11.mean() + f10.mean()) / np.sqrt(sum(1 / len(cell) for cell in cells))
    matrix = nonlinearity(rows, [2, 2, 2], values)
    assert matrix[0, 2] == matrix[2, 0] == pytest.approx(expected, abs=1e-4)


@given(st.integers(2, 4), st.integers(3, 5), st.integers(0, 99))
def test_choices_give_the_chi_square_of_a_two_way_table(a, b, seed):
    rows, values = sample([a, b], 400, seed)
    additive = np.square(left_by_least_squares(rows.T, values)).sum()
    full = np.square(left_by_least_squares(rows[None, :, 0] * b + rows[:, 1], values)).sum()
    expected = norm.isf(chi2.sf(additive - full, (a - 1) * (b - 1)) / 2)
    assert nonlinearity(rows, [a, b], values)[0, 1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("other", [2, 3])
def test_a_constant_variable_has_no_links(other):
    rows, values = sample([1, other], 50, 0)
    assert not nonlinearity(rows, [1, other], values).any()


def test_two_means_splits_pure_noise_but_no_group_survives():
    matrix = noise_matrix(40)
    assert upper_class(matrix).mean() > 0.2
    assert credible_links(matrix).sum() <= 4
    assert significant_groups([(0, 1, 2), tuple(np.unravel_index(matrix.argmax(), matrix.shape))], matrix) == []


def test_a_weak_link_is_found_beside_a_strong_one():
    matrix = noise_matrix(20)
    matrix[[0, 1, 2, 3], [1, 0, 3, 2]] = 200, 200, 9, 9
    assert not upper_class(matrix)[2, 3]
    assert credible_links(matrix)[[0, 2], [1, 3]].all()
    assert significant_groups([(0, 1, 7), (2, 3)], matrix) == [(0, 1), (2, 3)]


@given(st.integers(0, 99))
def test_a_fit_agrees_with_dense_least_squares(seed):
    rows, values = sample([2, 3, 1, 4], 60, seed)
    labels = np.array([rows[:, 0] * 3 + rows[:, 1], rows[:, 2], rows[:, 3]])
    expected = left_by_least_squares(labels, values) / np.abs(values).max()
    assert residuals(rows, values, [(0, 1)]) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-300, 0), (1e300, 0), (1, 1e12), (0, 5), (0, 0)])
def test_a_sum_leaves_no_residual_at_any_scale(scale, offset):
    rows, weights = sample([2] * 20, 100, 0)
    assert not residuals(rows, offset + scale * (rows @ weights[:20])).any()
