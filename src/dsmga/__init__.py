"""Optimise black-box functions of many switches, and see which switches interact."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from dsmga.version import __version__ as __version__

if TYPE_CHECKING:
    from dsmga import methods, problems
    from dsmga.api import discover, explain, maximize, minimize
    from dsmga.clustering.interface import cluster
    from dsmga.optimizer import Optimizer
    from dsmga.result import Result
    from dsmga.sheets import read_dsm
    from dsmga.sheets.trials.analysis import analyze
    from dsmga.space.variables import Choice, Int, Real
    from dsmga.structure import Structure

__all__ = [
    "Choice",
    "Int",
    "Optimizer",
    "Real",
    "Result",
    "Structure",
    "analyze",
    "cluster",
    "discover",
    "explain",
    "maximize",
    "methods",
    "minimize",
    "problems",
    "read_dsm",
]

# Names load on first use, so that `dsmga --help` does not wait for Numba.
_HOMES = {
    "Choice": "space.variables",
    "Int": "space.variables",
    "Optimizer": "optimizer",
    "Real": "space.variables",
    "Result": "result",
    "Structure": "structure",
    "analyze": "sheets.trials.analysis",
    "cluster": "clustering.interface",
    "discover": "api",
    "explain": "api",
    "maximize": "api",
    "minimize": "api",
    "read_dsm": "sheets",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"dsmga.{_HOMES[name]}"), name)
    if name in __all__:
        return import_module(f"dsmga.{name}")
    raise AttributeError(f"module 'dsmga' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
