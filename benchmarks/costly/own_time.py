"""Processor time per evaluation in a run of 500 on an objective that costs next to nothing, beside Optuna's TPE."""

import argparse
import time

import numpy as np

from benchmarks.costly.peers import tpe
from benchmarks.costly.small_budgets import ours
from benchmarks.costly.tasks import Task, switches


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variables", type=int, nargs="+", default=[60, 1000])
    parser.add_argument(
        "--tpe-evaluations", type=int, default=500, help="fewer flatter TPE, whose time per trial grows in a run"
    )
    arguments = parser.parse_args()
    print("| Variables | dsmga | TPE |\n|---|---|---|")
    for count in arguments.variables:
        weights = np.random.default_rng(0).normal(size=(2, count))
        task = Task("", switches(range(count)), lambda x, weights=weights: np.abs(weights @ list(x.values()) - 9).sum())
        times = []
        for search, evaluations in ((ours, 500), (tpe, arguments.tpe_evaluations)):
            search(task, 12, 0)  # Imports are not part of the time per evaluation.
            start = time.process_time()
            search(task, evaluations, 0)
            times.append(f"{(time.process_time() - start) / evaluations * 1e3:,.1f} ms")
        print(f"| {count:,} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
