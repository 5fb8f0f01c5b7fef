import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga.model.fit import kinds, scan
from dsmga.model.fit.passing import slopes
from dsmga.model.fit.prior import BINS, cell_of
from dsmga.model.fit.terms import MOST_FACTORS, NONE, Contrasts, faces, first_of_each, hashes, sum_of

seeds = st.integers(0, 10_000)


def as_terms(scopes):
    rows = [sorted(scope, reverse=True) + [NONE] * (MOST_FACTORS - len(scope)) for scope in scopes]
    return np.array(rows, np.int32).reshape(-1, MOST_FACTORS)


def as_scopes(terms):
    return [frozenset(term) - {NONE} for term in terms.tolist()]


def random_case(seed):
    rng = np.random.default_rng(seed)
    sizes = np.append(rng.integers(2, 5, size=4), 1)
    contrasts = Contrasts([rng.dirichlet(np.full(size, 8.0)) for size in sizes])
    scopes = [rng.choice(4, rng.integers(1, 5), replace=False) for _ in range(8)]
    terms = as_terms([[rng.choice(np.flatnonzero(contrasts.variables == one)) for one in scope] for scope in scopes])
    rows = rng.integers(sizes, size=(50, len(sizes))).astype(np.uint8)
    return rng, contrasts, terms[first_of_each(terms)], rows


def columns(contrasts, terms, rows):
    values = contrasts.coded(rows) * contrasts.scales[:, None].astype(float)
    return np.array([values[list(scope)].prod(axis=0) for scope in as_scopes(terms)])


@given(seeds)
def test_contrasts_are_orthonormal_under_the_frequencies(seed):
    shares = np.random.default_rng(seed).dirichlet(np.full(2 + seed % 6, 8.0))
    contrasts = Contrasts([shares])
    values = columns(contrasts, contrasts.main_effects(), np.arange(len(shares), dtype=np.uint8)[:, None])
    values = np.vstack([np.ones(len(shares)), values])
    np.testing.assert_allclose(values * shares @ values.T, np.eye(len(shares)), atol=0.02)


@given(seeds)
def test_sums_and_slopes_agree_with_numpy(seed):
    rng, contrasts, terms, rows = random_case(seed)
    design, coded = columns(contrasts, terms, rows), contrasts.coded(rows)
    coefficients, residuals = rng.normal(size=len(terms)), rng.normal(size=len(rows)).astype(np.float32)
    np.testing.assert_allclose(sum_of(terms, coefficients, coded, contrasts.scales), coefficients @ design, atol=1e-3)
    expected = design @ residuals / (design**2).sum(axis=1)
    np.testing.assert_allclose(slopes(terms, coded, contrasts.scales, residuals), expected, atol=1e-3)


@given(seeds)
def test_the_solvers_form_gives_the_same_differences(seed):
    rng, contrasts, terms, rows = random_case(seed)
    coefficients = rng.normal(size=len(terms))
    flat, values = contrasts.around(rows[0], terms, coefficients), coefficients @ columns(contrasts, terms, rows)
    np.testing.assert_allclose([flat.value(row) for row in rows], values - values[0], atol=1e-6)


@given(seeds)
def test_variances_pass_to_the_solvers_form_as_those_of_independent_coefficients(seed):
    _, contrasts, terms, rows = random_case(seed)
    each = np.array([contrasts.around(rows[0], terms, one).coefficients for one in np.eye(len(terms))])
    variances = contrasts.around(rows[0], terms, np.ones(len(terms)), power=2).coefficients
    np.testing.assert_allclose(variances, (each**2).sum(axis=0), atol=1e-9)


@given(seeds)
def test_a_scan_correlates_every_parent_with_every_contrast(seed):
    rng, contrasts, terms, rows = random_case(seed)
    parents, residuals = np.concatenate([contrasts.main_effects(), terms]), rng.normal(size=50).astype(np.float32)
    expected = columns(contrasts, parents, rows) * residuals @ columns(contrasts, contrasts.main_effects(), rows).T / 50
    found = scan.correlations(parents, contrasts.coded(rows), contrasts.scales, residuals)
    np.testing.assert_allclose(found, expected, atol=1e-3)


@given(seeds)
def test_each_new_product_is_classed_once_and_as_it_would_be_as_a_term(seed):
    rng, contrasts, terms, _ = random_case(seed)
    variables, parents = contrasts.variables, np.concatenate([contrasts.main_effects(), terms])
    parents = parents[first_of_each(parents)]
    links = kinds.links_of(terms, np.full(len(terms), 2.0), variables, [(0, 1, 2, 3)])
    scores = rng.normal(size=(len(parents), len(variables))).astype(np.float32)
    cells = scan.classify(parents, scores, hashes(parents), variables, links)
    which, contrast = np.nonzero(cells >= 0)
    products = scan.products_of(parents[which], np.ascontiguousarray(contrast))
    expected = {
        scope | {one} for scope in as_scopes(parents) for one in range(len(variables))
        if variables[one] not in variables[list(scope)]
    } - set(as_scopes(parents))  # fmt: skip
    assert set(as_scopes(products)) == expected and len(products) <= len(expected) + 1
    own = kinds.kinds_of(products, np.zeros(len(products)), variables, links)
    assert cells[which, contrast].tolist() == list(map(cell_of, own, scores[which, contrast]))
    assert (kinds.ORDER[cells[which, contrast] // BINS] == [*map(len, as_scopes(products))]).all()


def test_completions_stay_within_cliques():
    pairs = as_terms([*itertools.combinations(range(4), 2), (3, 4)])
    links = kinds.links_of(pairs, np.ones(len(pairs)), np.arange(6), [])
    found = scan.completions(pairs, hashes(pairs), np.arange(6), links, 100)
    assert sorted(map(sorted, as_scopes(found))) == [*map(list, itertools.combinations(range(4), 3))]


@pytest.mark.parametrize("scope", [(0, 1), (0, 1, 2)])
def test_a_term_does_not_vouch_for_itself(scope):
    term, variables = as_terms([scope]), np.arange(4)
    alone, absent = (kinds.links_of(term, np.array([chance]), variables, []) for chance in (1.0, 0.0))
    assert kinds.kinds_of(term, np.ones(1), variables, alone) == kinds.kinds_of(term, np.zeros(1), variables, absent)


def test_faces_leave_out_each_factor():
    assert set(as_scopes(faces(as_terms([(0, 1), (2, 5, 7)])))) == {*map(frozenset, [(2, 5), (2, 7), (5, 7)])}
