"""Keep small matrix work on one thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module

from threadpoolctl import ThreadpoolController

_LOCK = threading.RLock()
"""The limit is the whole process's, so runs in two threads must take turns to set and restore it."""


@cache
def _controller() -> ThreadpoolController:
    import_module("scipy.linalg")  # SciPy has a BLAS of its own, and only loaded ones are found.
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS in a block or a function, but never across a yield: the objective keeps its threads.

    On a busy machine, BLAS threads that wait for each other make a small solve a hundred times slower. Their
    number would also change the rounding, and with it the course of a seeded run.
    """
    with _LOCK, _controller().limit(limits=1, user_api="blas"):
        yield
