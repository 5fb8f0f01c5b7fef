"""Benchmark functions that know their own structure, and readers of problem files.

Examples
--------
>>> problem = htrap(27, seed=0)
>>> problem.n, problem.optimum, [len(level) for level in problem.levels]
(27, 81.0, [9, 3, 1])
>>> problem(problem.solution)
81.0
"""

from dsmga.problems.additive import cyclic_trap, folded_trap, nk, onemax, spin_glass, trap
from dsmga.problems.base import Problem
from dsmga.problems.catalogue import BUILT_INS, parse
from dsmga.problems.files import read
from dsmga.problems.hierarchical import hiff, htrap, hxor
from dsmga.problems.maxcut import MaxCut
from dsmga.problems.maxsat import MaxSat

__all__ = [
    "BUILT_INS",
    "MaxCut",
    "MaxSat",
    "Problem",
    "cyclic_trap",
    "folded_trap",
    "hiff",
    "htrap",
    "hxor",
    "nk",
    "onemax",
    "parse",
    "read",
    "spin_glass",
    "trap",
]
