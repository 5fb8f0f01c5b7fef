"""Run a method to the optimum of each case, and write a table and a plot. A rerun resumes."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.suite import cases, summary
from benchmarks.suite.runs import Job, recall_or_run
from dsmga.messages import unknown
from dsmga.methods import NAMES


def parse(arguments):
    parser = argparse.ArgumentParser(prog="python -m benchmarks.suite", description=__doc__)
    parser.add_argument("--suite", type=Path, help="a folder with suite.py and peers.csv; by default, generated cases")
    parser.add_argument("--method", default="auto", choices=NAMES)
    parser.add_argument("--cases", nargs="+", help="by default all; a generated one takes any size, as in trap-2000")
    parser.add_argument("--instances", type=int, default=9)
    parser.add_argument("--transform", default="plain", choices=cases.TRANSFORMS)
    parser.add_argument("--max-evaluations", type=int, default=5_000_000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--output", type=Path, default=Path("benchmarks/.runs/suite"), help="a folder")
    options = parser.parse_args(arguments)
    if min(options.instances, options.jobs, options.max_evaluations) < 1:
        parser.error("--instances, --jobs and --max-evaluations must be at least 1.")
    try:
        known = cases.names(options.suite)
        options.cases = options.cases or known
        for name in options.cases:
            if options.suite and name not in known:
                raise ValueError(unknown("case", name, known))
            cases.load(options.suite, name, options.instances - 1)
    except IndexError:
        parser.error(f"{name} has fewer than {options.instances} instances. Lower --instances.")
    except (OSError, ValueError) as error:
        parser.error(str(error))
    return options


def main(arguments=None):
    options = parse(arguments)
    (store := options.output / "runs").mkdir(parents=True, exist_ok=True)
    job = partial(Job, options.suite, options.method, options.transform, options.max_evaluations)
    jobs = [job(name, instance) for name in options.cases for instance in range(options.instances)]
    peers, rows = cases.peers(options.suite), []
    with ProcessPoolExecutor(options.jobs) if options.jobs > 1 else nullcontext() as pool:
        runs = (pool.map if pool else map)(partial(recall_or_run, folder=store), jobs)
        for name in options.cases:
            own = list(islice(runs, options.instances))
            print(name, *(f"{run.evaluations:,}" + "+" * (not run.solved) for run in own), file=sys.stderr)
            rows.append(summary.Row.of(name, own, peers.get(name, {})))
    label, table = f"{options.method}-{options.transform}", summary.table(rows)
    (options.output / f"{label}.md").write_text(table, encoding="utf-8")
    summary.plot(rows, f"dsmga {label.removesuffix('-plain')}", options.output / f"{label}.png")
    print(table)
    print(f"Wrote {options.output / label}.md and .png", file=sys.stderr)


if __name__ == "__main__":
    main()
