"""Where cases come from: a suite's folder, or generators."""

import csv
import importlib.util
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from dsmga import problems

GENERATED = (
    *("trap-100", "cyclic-trap-200", "folded-trap-240", "hiff-256", "htrap-243", "nk-100", "spin-glass-196"),
    *("knapsack-60", "cutoff-knapsack-60", "leading-ones-100"),
)

TRANSFORMS = {
    "plain": lambda y, optimum: y,
    "warp": lambda y, optimum: math.sinh(max(-700.0, 3 * y / (abs(optimum) or 1))),
    "tiny": lambda y, optimum: y * 1e-12,
    "offset": lambda y, optimum: y + 1e6,
    "float32": lambda y, optimum: float(np.float32(y)),
}


class Case(NamedTuple):
    f: Callable
    n: int
    optimum: float
    scopes: Sequence[Sequence[int]] = ()
    """The variables of each table, where the score is a sum of tables."""

    @property
    def target(self):
        """Just below the optimum, since the order of a sum can move its last digits."""
        return self.optimum - 1e-11 * abs(self.optimum)


def names(folder):
    return _module(folder).names() if folder else list(GENERATED)


def load(folder, name, instance):
    if folder is None:
        return _generate(name, instance)
    case = _module(folder).load(name, instance)
    return Case(case, case.n, case.target, case.true_scopes() if case.spec["kind"] == "tables" else ())


def peers(folder):
    """Return the median evaluations of each peer that solved a case."""
    if folder is None:
        return {}
    with (folder / "peers.csv").open(newline="") as file:
        return {
            row.pop("case"): {peer: int(cell) for peer, cell in row.items() if cell} for row in csv.DictReader(file)
        }


def count_coefficients(case):
    """Count the non-zero Walsh coefficients, the constant included: no exact model takes fewer evaluations."""
    subsets = {
        subset
        for scope in [*case.scopes, *((variable,) for variable in range(case.n))]
        for size in range(len(scope) + 1)
        for subset in combinations(scope, size)
    }
    products, walsh = {}, defaultdict(float)
    for subset in sorted(subsets, key=len):
        x = np.zeros(case.n, np.int64)
        x[list(subset)] = 1
        parts = [part for size in range(len(subset)) for part in combinations(subset, size)]
        products[subset] = case.f(x) - sum(products[part] for part in parts)
        for part in (*parts, subset):
            walsh[part] += products[subset] / 2 ** len(subset)
    return 1 + sum(abs(size) > 1e-9 for part, size in walsh.items() if part)


@cache
def _module(folder):
    spec = importlib.util.spec_from_file_location("reference_suite", folder / "suite.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _generate(name, seed):
    family, _, size = name.rpartition("-")
    if not size.isdigit():
        raise ValueError(f"The case {name!r} has no size. Name a family and a number of bits, such as trap-100.")
    n, rng = int(size), np.random.default_rng([seed, 1])
    order, mask = rng.permutation(n), rng.integers(2, size=n)
    if family == "leading-ones":
        return Case(lambda x: float(np.cumprod(x[order] ^ mask).sum()), n, n)
    if family in ("knapsack", "cutoff-knapsack"):
        return _knapsack(rng, mask, cutoff=family != "knapsack")
    problem = problems.parse(f"{family}:{n}:seed={seed}")
    if problem.optimum is None:
        raise ValueError(f"The optimum of {name} is not known. Choose a smaller size.")
    return Case(problem, n, problem.optimum, () if len(problem.levels) > 1 else problem.groups)


def _knapsack(rng, mask, cutoff):
    """Half of the weight fits. Excess weight costs more than any item is worth or, with `cutoff`, the whole score."""
    values, weights = rng.integers(1, 101, size=(2, len(mask)))
    capacity = weights.sum() // 2

    def f(x):
        excess = max(0, (x ^ mask) @ weights - capacity)
        return 0.0 if cutoff and excess else float((x ^ mask) @ values - 101 * excess)

    limit = LinearConstraint(weights, ub=capacity)
    best = milp(-values, constraints=limit, integrality=1, bounds=Bounds(0, 1), options={"mip_rel_gap": 0})
    return Case(f, len(mask), round(-best.fun))
