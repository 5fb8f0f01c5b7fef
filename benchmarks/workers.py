"""How busy 16 threads are on a trap of 60 bits that takes 50 ms, and what they cost in evaluations."""

import argparse
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import dsmga

THREADS, SECONDS, SIGMA = 16, 0.05, 0.5
TIMEOUT = SECONDS * np.exp(SIGMA * statistics.NormalDist().inv_cdf(0.95))
GIVE_UP_AT = 3_000


def solve(problem, f, method, seed, **options):
    """Return the result, and the share of places filled in rounds of 16: what no load on the machine changes."""
    counts = [0]

    def give_up(so_far):
        counts.append(so_far.nfev)
        return so_far.nfev >= GIVE_UP_AT

    result = dsmga.maximize(f, 60, method=method, target=problem.optimum, rng=seed, callback=give_up, **options)
    return result, result.nfev / THREADS / np.ceil(np.diff(counts) / THREADS).sum()


def measure(method, seed, varied, batch_size):
    """Return whether it was solved, the shares busy and filled, the evaluations, one worker's, and the share failed."""
    problem, rng, busy = dsmga.problems.trap(60, seed=seed), np.random.default_rng(seed), []

    def duration():
        return SECONDS * rng.lognormal(0, SIGMA) if varied else SECONDS

    def slow(x):
        seconds = duration()
        busy.append(min(seconds, TIMEOUT))
        time.sleep(seconds)
        return problem(x)

    # Time never decides a run, so the single worker need not sleep. It loses the same share to time-outs.
    alone, _ = solve(problem, lambda x: None if duration() > TIMEOUT else problem(x), method, seed)
    with ThreadPoolExecutor(THREADS) as threads:
        started = time.perf_counter()
        options = {"workers": threads, "batch_size": batch_size, "timeout": TIMEOUT if varied else None}
        result, filled = solve(problem, slow, method, seed, **options)
        share = sum(busy) / THREADS / (time.perf_counter() - started)
    return result.success, share, filled, result.nfev, alone.nfev, len(result.failures) / result.nfev


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    problem = dsmga.problems.trap(60)
    solve(problem, problem, arguments.method, 0, batch_size=THREADS)  # Loads the kernels.
    print("| Durations | Batch size | Solved | Busy | Filled | Evaluations | With one worker | Ratio | Timed out |")
    print("|---|---|---|---|---|---|---|---|---|")
    for varied, batch_size in (False, THREADS), (True, THREADS), (True, 4 * THREADS):
        runs = [measure(arguments.method, seed, varied, batch_size) for seed in range(arguments.seeds)]
        _, busy, filled, many, one, failed = np.median(runs, axis=0)
        print(
            f"| {'log-normal' if varied else '50 ms'} | {batch_size} | {sum(run[0] for run in runs)} of {len(runs)} "
            f"| {busy:.0%} | {filled:.0%} | {many:,.0f} | {one:,.0f} | {many / one:.2f} | {failed:.0%} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
