"""The decorator for compiled loops, and the random numbers that they draw."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

RandomState = NDArray[np.uint64]
"""One word of SplitMix64 state. Handing a `Generator` to a kernel would cost 8 us a call."""


def kernel(function: Function) -> Function:
    """Compile with Numba on first use, and keep the machine code on disk where that is possible."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # Neither the install nor the user's cache folder can be written.
        return cast(Function, numba.njit(nogil=True)(function))


def random_state(rng: np.random.Generator) -> RandomState:
    return rng.integers(2**63, size=1, dtype=np.uint64)


@kernel
def uniform(state: RandomState) -> float:
    """Draw from [0, 1)."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float((z ^ (z >> np.uint64(31))) >> np.uint64(11)) / 2.0**53


@kernel
def below(state: RandomState, bound: int) -> int:
    """Draw from 0 to `bound` - 1."""
    return int(uniform(state) * bound)
