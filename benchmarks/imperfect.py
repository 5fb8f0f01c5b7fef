"""The default method on scores that are rippled, warped, noisy or drifting. Each table is printed as Markdown."""

import argparse
import importlib
import math
import resource
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median

import numpy as np

import dsmga
from benchmarks.suite import cases
from dsmga import problems

IDLE = 20
HARD = {"htrap-243": 30_000, "folded-trap-240": 45_000}
"""Cases that the peers solve late or never, with the budget that they get."""


def further_forms(case, seed, imperfect):
    """Warps and kinds of noise beside the suite's. Each maps a candidate and its score to a reading."""
    (step, mean), rng = imperfect.step_and_mean(case), np.random.default_rng([seed, 2])
    time_of = lambda y: 1.5 * case.target - 0.5 * mean - y  # noqa: E731
    calls = iter(range(1 << 62))
    return {
        "sinh": lambda x, y: cases.TRANSFORMS["warp"](y, case.target),
        "root": lambda x, y: -math.sqrt(time_of(y)),
        "rounded": lambda x, y: round((y + 0.05 * step * rng.normal()) / step * 4),
        "heavy": lambda x, y: y + 0.1 * step * rng.standard_t(2),
        "proportional": lambda x, y: -time_of(y) * math.exp(0.1 * step / time_of(mean) * rng.normal()),
        "lucky": lambda x, y: y + step * (0.1 * rng.normal() + 5 * (rng.random() < 0.02) + next(calls) / 500),
        "loud": lambda x, y: y + 0.4 * step * rng.normal(),
    }


def table(headings, rows):
    print(f"\n| {' | '.join(headings)} |\n|---|{'--:|' * (len(headings) - 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def costs(options, suite, imperfect):
    """Evaluations until the clean optimum is first scored, within the best peer's figure for the clean case."""
    peers = {name: HARD.get(name) or min(row.values(), default=0) for name, row in cases.peers(options.suite).items()}
    names, forms = options.cases or imperfect.CASES, options.forms or imperfect.FORMS

    def row(form):
        cells, ratios, start, spent = [], [], time.process_time(), 0
        for name in names:
            found = []
            for seed in options.instances:
                case = suite.load(name, seed)
                measure = form if form in imperfect.FORMS else further_forms(case, seed, imperfect)[form]
                found.append(imperfect.cost(dsmga.maximize, case, measure, seed, peers[name]))
            spent += sum(min(cost, peers[name]) for cost in found)
            missed = sum(map(math.isinf, found))
            cells.append(f"{median(found):,.0f}".replace("inf", "-") + f" ({missed} unsolved)" * (missed > 0))
            ratios.append(peers[name] / min(median(found), peers[name]))
        return form, *cells, f"{geometric_mean(ratios):.1f}", f"{1e3 * (time.process_time() - start) / spent:.2f}"

    table(["Form", *names, "Budget / ours", "ms per evaluation"], map(row, forms))


def answers(options, suite, imperfect):
    """What a run without limits returns."""

    def row(form):
        cells = []
        for name in options.cases or imperfect.CASES:
            runs = []
            for seed in options.instances:
                case = suite.load(name, seed)
                measure = imperfect.forms(case, seed)[form]
                result = dsmga.maximize(lambda x, f=measure, g=case: f(x, g(x)), case.n, rng=seed, explain=False)
                runs.append((result.nfev, (case.target - case(result.x)) / imperfect.step_and_mean(case)[0]))
            short = [f"{gap:.2g}" for _, gap in runs if gap > 1e-6]
            cells.append(f"{median(count for count, _ in runs):,.0f}" + f" (short by {', '.join(short)})" * bool(short))
        return form, *cells

    table(["Form", *(options.cases or imperfect.CASES)], map(row, options.forms or imperfect.FORMS))


def unaided(problem, seed):
    """Run without limits on a problem with idle variables, under noise of a tenth of a typical single change."""
    rng, length, objective_time = np.random.default_rng([seed, 3]), problem.n, [0.0]
    rows = rng.integers(2, size=(500, length))
    step = np.std(problem(rows) - problem(rows ^ (rng.integers(length, size=(500, 1)) == np.arange(length))))

    def objective(x):
        start = time.process_time()
        score = problem(x[:length]) + 0.1 * step * rng.normal()
        objective_time[0] += time.process_time() - start
        return score

    start = time.process_time()
    result = dsmga.maximize(objective, length + IDLE, rng=seed)
    found, true = result.structure, set(problem.groups)
    return (
        result.stop == "converged" and problem(result.x[:length]) >= problem.optimum - 1e-9,
        not any(all(not set(group) <= set(other) for other in true) for group in found.groups),
        set(found.groups) == true,
        found.irrelevant == tuple(range(length, length + IDLE)),
        result.nfev,
        1e3 * (time.process_time() - start - objective_time[0]) / result.nfev,
    )


def structures(options):
    def row(name):
        family, _, length = name.rpartition("-")
        make = getattr(problems, family.replace("-", "_"))
        runs = np.array([unaided(make(int(length), seed=seed), seed) for seed in options.instances])
        counts = (f"{count:.0f}/{len(runs)}" for count in runs[:, :4].sum(axis=0))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        return (
            name,
            *counts,
            f"{np.median(runs[:, 4]):,.0f}",
            f"{runs[:, 4].max():,.0f}",
            f"{runs[:, 5].mean():.2f}",
            str(peak),
        )

    headings = ["Problem", "At the optimum", "No wrong group", "Every group", "Every idle variable", "Evaluations"]
    names = options.cases or ["trap-200", "nk-100", "spin-glass-100"]
    table([*headings, "At most", "Own ms per evaluation", "Peak MB so far"], map(row, names))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["costs", "answers", "structures"])
    parser.add_argument("--suite", type=Path, help="the reference suite's folder, which all but structures need")
    parser.add_argument("--cases", nargs="+")
    parser.add_argument("--forms", nargs="+")
    parser.add_argument("--instances", nargs="+", type=int, default=[4, 5, 6, 7, 8])
    options = parser.parse_args()
    if options.table == "structures":
        structures(options)
    elif options.suite is None:
        parser.error(f"{options.table} needs --suite.")
    else:
        sys.path.insert(0, str(options.suite))
        {"costs": costs, "answers": answers}[options.table](
            options, *map(importlib.import_module, ("suite", "imperfect"))
        )


if __name__ == "__main__":
    main()
