"""Evaluations, time and memory of the default method on 1,000 to 10,000 variables, each in a process of its own."""

import math
import resource
import time
from concurrent.futures import ProcessPoolExecutor

import dsmga
from dsmga import problems

CASES = [f"{family}:{size}" for family in ("trap", "nk") for size in (1_000, 3_000, 10_000)]


def measure(name):
    problem = problems.parse(f"{name}:seed=0")
    started = time.perf_counter()
    result = dsmga.maximize(problem, problem.n, target=problem.optimum - 1e-7, rng=0, progress=False)
    seconds, megabytes = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    growth = result.nfev / problem.n / math.log2(problem.n)
    exact = "yes" if set(result.structure.groups) == set(problem.groups) else "no"
    cells = f"{result.nfev:,} | {growth:.2f} | {seconds:.0f} | {1e6 * seconds / result.nfev:,.0f} | {megabytes:.0f}"
    return f"| {name} | {cells} | {exact} |"


def main():
    print("| Problem | Evaluations | Per n log2 n | Seconds | µs per evaluation | Peak MB | Exact groups |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for row in pool.map(measure, CASES):
            print(row, flush=True)


if __name__ == "__main__":
    main()
