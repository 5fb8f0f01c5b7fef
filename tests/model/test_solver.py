from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga import problems
from dsmga.methods.pauses import finished
from dsmga.model import elimination, solver
from dsmga.model.annealing import Annealer
from dsmga.model.elimination import eliminate, elimination_order
from dsmga.model.flat import flatten
from dsmga.model.merging import merge
from dsmga.model.polynomial import Polynomial, key_of, literal
from dsmga.rounding import Rounding

seeds = st.integers(0, 10**6)


def random_model(rng, length=7):
    sizes = rng.integers(2, 4, length)
    model = Polynomial(np.zeros(length, np.uint8), 0.0)
    for _ in range(14):
        variables = rng.choice(length, rng.integers(1, 4), replace=False).tolist()
        model.assume(key_of(variables, rng.integers(1, sizes)), rng.normal())
    return model, sizes, np.array(list(product(*map(range, sizes))), np.uint8)


@given(seeds)
def test_elimination_finds_what_enumeration_finds(seed):
    rng = np.random.default_rng(seed)
    model, sizes, points = random_model(rng)
    order = elimination_order(flatten(model.terms), sizes, 10**6, rng, complete=True)
    assert model.predict(finished(eliminate(flatten(model.terms), sizes, model.base, order))) == max(
        map(model.predict, points)
    )


@given(seeds)
def test_elimination_is_the_same_however_often_it_pauses(seed):
    rng = np.random.default_rng(seed)
    model, sizes, _ = random_model(rng)
    terms = flatten(model.terms)
    order = elimination_order(terms, sizes, 10**6, rng, complete=True)
    at_once = finished(eliminate(terms, sizes, model.base, order))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(elimination, "_CELLS_BETWEEN_PAUSES", 1)
        assert len(list(eliminate(terms, sizes, model.base, order))) == len(order) - 1
        assert (finished(eliminate(terms, sizes, model.base, order)) == at_once).all()


@given(seeds)
def test_flat_terms_list_every_pair_of_each_term(seed):
    model, _, _ = random_model(np.random.default_rng(seed))
    terms = flatten(model.terms)
    pairs = literal(terms.variables, terms.choices)[np.transpose(terms.pairs())]
    assert pairs.tolist() == [list(pair) for key in model.terms for pair in combinations(key, 2)]


def test_a_model_without_terms_keeps_its_base():
    search = solver.Solver(flatten({}), np.ones(3, np.uint8), np.full(3, 2), np.random.default_rng(0), 0.0)
    assert finished(search.improve()).tolist() == [1, 1, 1] and search.proven


@given(seeds)
def test_a_narrow_elimination_is_exact_over_the_variables_that_it_frees(seed):
    rng = np.random.default_rng(seed)
    model, sizes, points = random_model(rng)
    order, start = elimination_order(flatten(model.terms), sizes, 9, rng, complete=False), rng.choice(points)
    reachable = points[np.delete(points == start, list(order), axis=1).all(axis=1)]
    assert model.predict(finished(eliminate(flatten(model.terms), sizes, start, order))) == max(
        map(model.predict, reachable)
    )


@given(seeds)
def test_a_merge_mixes_its_points_and_is_no_worse_than_any(seed):
    rng = np.random.default_rng(seed)
    model, _, points = random_model(rng)
    parents = rng.choice(points, 3)
    child = finished(merge(flatten(model.terms), parents, rng))
    assert (child == parents).any(axis=0).all()
    assert model.predict(child) >= max(map(model.predict, parents)) - 1e-12


def test_merging_takes_each_block_from_the_point_that_has_it_right():
    terms = {(literal(0, 1), literal(1, 1)): 1.0, (literal(2, 1), literal(3, 1)): 1.0}
    points = np.array([[1, 1, 0, 0], [0, 0, 1, 1]], np.uint8)
    assert finished(merge(flatten(terms), points, np.random.default_rng(0))).tolist() == [1, 1, 1, 1]


@given(seeds)
def test_annealing_keeps_its_fields_equal_to_differences_of_predictions(seed):
    rng = np.random.default_rng(seed)
    model, sizes, _ = random_model(rng)
    genes = model.base.copy()
    fields = np.split(
        Annealer(flatten(model.terms), sizes, model.base, rng).sweep(genes, np.ones(5)), np.cumsum(sizes)[:-1]
    )
    for variable, size in enumerate(sizes):
        for choice in range(size):
            moved = genes.copy()
            moved[variable] = choice
            gain = fields[variable][choice] - fields[variable][genes[variable]]
            assert abs(model.predict(moved) - model.predict(genes) - gain) < 1e-9


@given(seeds)
def test_a_tabu_walk_finds_what_enumeration_finds(seed):
    rng = np.random.default_rng(seed)
    model, sizes, points = random_model(rng, length=5)
    best = finished(Annealer(flatten(model.terms), sizes, model.base, rng).walk(model.base, sweeps=2000))
    assert model.predict(best) == pytest.approx(max(map(model.predict, points)))


def test_annealing_and_merging_solve_a_spin_glass(monkeypatch):
    monkeypatch.setattr(solver, "_WIDEST_TABLE", 4)
    glass = problems.spin_glass(144, seed=2)
    model = Polynomial(np.zeros(144, np.uint8), glass(np.zeros(144, int)))
    for scope in [*zip(range(144)), *glass.groups]:
        key = tuple(literal(variable, 1) for variable in scope)
        model.learn(key, glass(model.point(key)), Rounding(np.zeros(1)))
    search = solver.Solver(flatten(model.terms), model.base, np.full(144, 2), np.random.default_rng(0), tolerance=0.0)
    while not search.settled:
        finished(search.improve())
    assert glass(search.best) == glass.optimum and not search.proven
