"""What three `kill -9` cost a run of 900 evaluations, beside the same run left in peace."""

import argparse
import multiprocessing
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import dsmga
from dsmga.evaluation.reading import read_result

BUDGET = 900


def run(folder, seed, workers):
    problem = dsmga.problems.nk(60, seed=seed)
    with (folder / "calls").open("ab", buffering=0) as calls, ThreadPoolExecutor(workers) as threads:

        def f(x):
            calls.write(b".")
            time.sleep(0.01)
            return problem(x)

        dsmga.maximize(f, 60, max_evaluations=BUDGET, rng=seed, workers=threads, journal=folder / "run.journal")


def measure(seed, workers):
    """Return whether the killed run equals the other, and how many more calls it began."""
    chance, problem = random.Random(seed), dsmga.problems.nk(60, seed=seed)
    whole = dsmga.maximize(problem, 60, max_evaluations=BUDGET, rng=seed, batch_size=workers)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (calls := folder / "calls").touch()
        for moment in sorted(chance.sample(range(10, BUDGET - 20, 20), 3)):
            process = multiprocessing.get_context("spawn").Process(target=run, args=(folder, seed, workers))
            process.start()
            while calls.stat().st_size < moment and process.is_alive():
                time.sleep(0.005)
            time.sleep(chance.uniform(0, 0.02))
            process.kill()
            process.join()
            assert process.exitcode == -9, "the run ended before it was killed"
        run(folder, seed, workers)
        resumed = read_result(folder / "run.journal")
        same = np.array_equal(resumed.history, whole.history) and np.array_equal(resumed.x, whole.x)
        return same and resumed.structure == whole.structure, calls.stat().st_size - BUDGET


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = range(parser.parse_args().seeds)
    print("| Workers | Same history, answer and structure | Extra evaluations |\n|---|---|---|")
    for workers in 1, 4:
        same, extra = zip(*(measure(seed, workers) for seed in seeds), strict=True)
        print(f"| {workers} | {sum(same)} of {len(same)} | {', '.join(map(str, extra))} |", flush=True)


if __name__ == "__main__":
    main()
