"""The calling process's CPU time per evaluation of a free objective, beside a hand-written ask and tell loop."""

import contextlib
import io
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import dsmga
from dsmga.methods.base import Method, Search

BITS, BUDGET = 100, 20_000


class Sampling(Search):
    """Next to no work, so that only the loop is measured."""

    def run(self):
        while True:
            yield self.rng.integers(2, size=(100, BITS), dtype=np.uint8)

    def structure(self):
        return self.context.blank


class Random(Method):
    name = "random"

    def start(self, context, rng):
        return Sampling(context, rng)


RUN = {"method": Random(), "max_evaluations": BUDGET, "rng": 0, "explain": False, "noisy": False}


def free(x):
    return 1.0


def ask_and_tell():
    optimizer = dsmga.Optimizer(BITS, **RUN)
    while not optimizer.done:
        candidates = optimizer.ask()
        optimizer.tell(candidates, [free(x) for x in candidates])


def with_journal():
    with tempfile.TemporaryDirectory() as folder:
        dsmga.maximize(free, BITS, journal=Path(folder, "run.journal"), **RUN)


def microseconds(run):
    started = time.process_time()
    with contextlib.redirect_stderr(io.StringIO()):
        run()
    return (time.process_time() - started) / BUDGET * 1e6


def main():
    with ThreadPoolExecutor(2) as threads:
        loops = {
            "`ask` and `tell`, by hand": ask_and_tell,
            "`maximize`": lambda: dsmga.maximize(free, BITS, **RUN),
            "with `progress`": lambda: dsmga.maximize(free, BITS, progress=True, **RUN),
            "with `vectorized`": lambda: dsmga.maximize(lambda xs: np.ones(len(xs)), BITS, vectorized=True, **RUN),
            "with `catch`": lambda: dsmga.maximize(free, BITS, catch=OSError, **RUN),
            "with `journal`": with_journal,
            "on two threads": lambda: dsmga.maximize(free, BITS, workers=threads, **RUN),
        }
        print("| Loop | µs per evaluation |\n|---|---|")
        for name, run in loops.items():
            print(f"| {name} | {min(microseconds(run) for _ in range(3)):.1f} |")


if __name__ == "__main__":
    main()
