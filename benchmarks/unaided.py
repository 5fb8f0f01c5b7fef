"""Does the default method stop at the optimum without a target, and is its structure right with one?"""

from statistics import median

import dsmga
from dsmga import problems

CASES = ("trap:100", "cyclic-trap:200", "folded-trap:120", "nk:100", "spin-glass:196", "hiff:256", "htrap:243")
RUNS, IDLE = 10, 20


def is_right(found, problem):
    """A tree needs every block below its top two levels; all else needs exactly the groups and the idle variables."""
    if len(problem.levels) > 1:
        known = {block for level in found.levels for block in level}
        return all(known.issuperset(level) for level in problem.levels[:-2])
    return set(found.groups) == set(problem.groups) and found.irrelevant == tuple(range(problem.n, problem.n + IDLE))


def measure(problem, seed):
    def padded(x):
        return problem(x[: problem.n])

    target = problem.optimum - 1e-7
    alone = dsmga.maximize(padded, problem.n + IDLE, rng=seed, progress=False)
    aimed = dsmga.maximize(padded, problem.n + IDLE, target=target, rng=seed, progress=False)
    return alone.nfev, alone.fun >= target, is_right(alone.structure, problem), is_right(aimed.structure, problem)


def main():
    print(
        "| Problem | Evaluations until it stops | At the optimum | Structure right | Structure right, with a target |"
    )
    print("|---|--:|--:|--:|--:|")
    for name in CASES:
        spent, *checks = zip(
            *(measure(problems.parse(f"{name}:seed={seed}"), seed) for seed in range(RUNS)), strict=True
        )
        print(f"| {name} | {median(spent):,.0f} |", *(f"{sum(check)}/{RUNS} |" for check in checks), flush=True)


if __name__ == "__main__":
    main()
