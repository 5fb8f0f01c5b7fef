"""What runs inside one of our own worker processes."""

import os
import pickle
import signal
import threading
import time
from functools import cache
from typing import Any

from dsmga.evaluation.task import Report, Task

_PARENT_CHECK_SECONDS = 0.5
_pickled_task = b""


def start(pickled_task: bytes, parent: int) -> None:
    global _pickled_task
    _pickled_task = pickled_task
    # Ctrl-C is the parent's to act on. Unlike SIG_IGN, a handler is not passed on to the objective's children.
    signal.signal(signal.SIGINT, lambda *_: None)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def load() -> None:
    """Import what the objective needs, before any call is timed."""
    _task()


def score(candidates: Any) -> Report:
    return _task()(candidates)


@cache
def _task() -> Task:
    return pickle.loads(_pickled_task)


def _end_with(parent: int) -> None:
    """Leave no worker behind when the run is killed."""
    while os.getppid() == parent:
        time.sleep(_PARENT_CHECK_SECONDS)
    os._exit(1)
