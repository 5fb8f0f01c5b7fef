import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsmga
from dsmga import Choice, Int, Real
from dsmga.packing import Packing
from dsmga.space import Space
from dsmga.space.enumeration import allowed_rows

NESTED = {
    "degree": Int(2, 4, when="kernel == 'poly'"),
    "kernel": Choice(["rbf", "poly"], when="model == 'svc'"),
    "model": ["svc", "knn", "tree"],
    "scaled": Choice([False, True], when="kernel == 'rbf' or model == 'knn'"),
    "jobs": [1, 2, 3],
}


def every_candidate(space):
    found = (space.decode(np.array(genes)) for genes in itertools.product(*map(range, space.sizes)))
    return {tuple(candidate.items()) for candidate in found}


def test_an_inactive_variable_is_absent_and_so_are_those_below_it():
    names = {tuple(dict(items)) for items in every_candidate(Space(NESTED))}
    assert names == {
        ("degree", "kernel", "model", "jobs"),
        ("kernel", "model", "scaled", "jobs"),
        ("model", "scaled", "jobs"),
        ("model", "jobs"),
    }


@pytest.mark.parametrize("idle", [{}, {"degree": 3}, {"degree": None, "kernel": float("nan")}])
def test_what_is_given_for_an_inactive_variable_is_ignored(idle):
    assert Space(NESTED).encode({"model": "tree", "jobs": 2, **idle}).tolist() == [0, 0, 2, 0, 1]


@pytest.mark.parametrize(
    ("candidate", "cause"),
    [
        ({"model": "svc", "kernel": "poly", "jobs": 1}, "no value for 'degree'"),
        ({"model": "svc", "kernel": "poly", "degree": 5, "jobs": 1}, r"5 is not among the values of Int\(2, 4"),
        ({"model": "tre", "jobs": 1}, "Did you mean 'tree'"),
    ],
)
def test_a_wrong_candidate_gets_its_first_cause(candidate, cause):
    with pytest.raises(ValueError, match=cause):
        Space(NESTED).encode(candidate)


def test_the_allowed_rows_are_those_that_brute_force_finds():
    space = pickle.loads(pickle.dumps(Space(NESTED, ["degree + jobs <= 5", "model != 'tree' or jobs == 1"])))
    expected = {
        items
        for items in every_candidate(space)
        if (x := dict(items)).get("degree", 0) + x["jobs"] <= 5 and (x["model"] != "tree" or x["jobs"] == 1)
    }
    rows = allowed_rows(space.sizes, space.constraints)
    assert sorted(tuple(space.decode(row).items()) for row in rows) == sorted(expected)
    assert all(map(space.constraints.allow, rows))


@given(st.integers(0, 2**32))
def test_packing_keeps_the_active_genes_and_nothing_else(seed):
    space = Space({"on": [False, True], "rate": Real(0, 1, when="on"), "size": Int(1, 300), "few": Int(1, 40)})
    packing, rows = Packing(space.sizes, space.active), np.random.default_rng(seed).integers(space.sizes, size=(6, 4))
    assert packing.width == 1 + 8 + 8 + 1
    assert packing.pack(rows) == b"".join(map(packing.pack, rows))
    rows_back = packing.unpack(packing.pack(rows))
    rows[:, 1] *= rows[:, 0]
    assert rows_back.tolist() == rows.tolist()


@pytest.mark.parametrize(
    ("space", "constraints", "cause"),
    [
        ({"level": [1, 2]}, ["levle < 2"], "Did you mean 'level'"),
        ({"tree-ter": [0, 1]}, ["tree-ter == 1"], "in backticks: `tree-ter`"),
        ({"a": Int(1, 9, when="bb > 1"), "b": [1, 2]}, None, "For 'a', the condition 'bb > 1' names 'bb'"),
        ({"a": Int(1, 9, when="a > 1")}, None, "circular: 'a' depends on 'a'"),
        ({"a": Int(1, 9, when="b > 1"), "b": Int(1, 9, when="a > 1")}, None, "circular"),
        ({"m": ["svc", "knn"], "k": Int(1, 9, when="m == 'kNN'")}, None, "Choose from 'svc', 'knn'|Did you mean"),
        ({"m": [1, 2]}, ["m != '1'"], "Leave out the quotes"),
        ({"depth": [None, 3, 9]}, ["depth < 5"], "depth = None"),
        ({"m": ["a", "b"], "n": [1, 2]}, ["m * n == 2"], "not a number"),
        ({"a": [1, 2], "b": [1, 2]}, ["a <= b", "a + b > 4"], "No candidate meets the constraint 'a \\+ b > 4'"),
        ({"a": [1, 2], "b": [1, 2]}, ["a < b", "a > 0", "b < a"], "constraints 'a < b', 'b < a' together"),
        ({"a": [1, 2]}, ["1 > 2"], "No candidate meets"),
        ({"a": Real(0, 1), "b": Int(1, 10**6)}, ["a + b < 0"], "No candidate was found"),
        (60, [" + ".join(f"x{bit}" for bit in range(60)) + " == 61"], "No candidate was found"),
        ({"a": [1, 2]}, [lambda x: True], "Write it as text"),
        ({"a": [1, 2]}, lambda x: True, "goes to `feasible`"),
        ({"a": [1, Int(2, 9)]}, None, "a variable of its own"),
        ({"a": range(1000)}, None, "dsmga.Int"),
    ],
)
def test_a_fault_in_the_rules_is_refused_before_anything_is_scored(space, constraints, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        dsmga.minimize(pytest.fail, space, constraints=constraints)


def test_a_baseline_that_breaks_a_constraint_is_refused():
    with pytest.raises(ValueError, match="x0 breaks the constraint 'x0 \\+ x1 <= 1'"):
        dsmga.minimize(pytest.fail, 2, constraints="x0 + x1 <= 1", x0=[1, 1])


def test_a_needle_that_no_repair_finds_is_still_possible():
    result = dsmga.minimize(lambda x: 0, {"a": Int(2, 200), "b": Int(2, 200)}, constraints=["a * b == 197 * 193"])
    assert sorted(result.x.values()) == [193, 197]
