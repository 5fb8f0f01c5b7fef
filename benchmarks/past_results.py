"""`analyze` on CSV files, beside scikit-learn's boosted trees: its quality on measured systems, and its cost.

    python -m benchmarks.past_results quality FOLDER [--seeds 100:103]
    python -m benchmarks.past_results cost

FOLDER is as `benchmarks.costly.landscapes` describes it.
"""

import argparse
import csv
import itertools
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import dsmga
from benchmarks.costly.landscapes import Landscape

TABLES = "7z", "storm", "poelwijk", "cr9114", "buchwald", "nas_macro"
ROWS, FRESH, MANY_ROWS = 300, 2_000, 100_000


def boosted_trees(frame):
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(min_samples_leaf=5).fit(frame.drop(columns="score"), frame["score"])


def true_pairs(frame):
    """Return the variance that each pair adds to what its two variables explain alone."""
    scores, names = frame["score"], frame.columns[:-1]
    alone = {name: scores.groupby(frame[name]).transform("mean") for name in names}
    return {
        frozenset((a, b)): (scores.groupby([frame[a], frame[b]]).transform("mean") - alone[a] - alone[b]).var()
        for a, b in itertools.combinations(names, 2)
    }


def judged(everything, truth, direction, seed, path):
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(everything))
    everything.iloc[order[:ROWS]].to_csv(path, index=False)
    structure, fresh = dsmga.analyze(path, "score", direction), everything.iloc[order[ROWS : ROWS + FRESH]]
    means, deviations = structure.predict(fresh, return_std=True)
    named = sum(truth[frozenset(pair[:2])] for pair in structure.interactions[:3])
    numbers = pd.get_dummies(everything)
    trees = boosted_trees(numbers.iloc[order[:ROWS]]).predict(numbers.loc[fresh.index].drop(columns="score"))
    r2, rival = (1 - np.mean((fresh["score"] - guesses) ** 2) / fresh["score"].var() for guesses in (means, trees))
    held = np.mean(np.abs(fresh["score"] - means) <= 1.645 * deviations)
    return named / sum(sorted(truth.values())[-3:]), r2, structure.estimate.r2, held, rival


def quality(folder, seeds, scratch):
    with (folder / "index.csv").open(newline="") as file:
        index = {facts["name"]: facts for facts in csv.DictReader(file)}
    print("| Table | Pairs | R² | R², as stated | In the 90% interval | R² of boosted trees |\n|---|" + "--:|" * 5)
    lines = []
    for name in TABLES:
        system = Landscape(folder, index[name])
        everything = pd.DataFrame(system.scores.keys(), columns=list(system.space)).assign(score=system.scores.values())
        truth, direction = true_pairs(everything), f"{index[name]['direction']}imize"
        lines.append(np.mean([judged(everything, truth, direction, seed, scratch / "a.csv") for seed in seeds], axis=0))
        print(f"| {name} |", " | ".join(f"{figure:.2f}" for figure in lines[-1]), "|", flush=True)
    print("| Mean |", " | ".join(f"{figure:.2f}" for figure in np.mean(lines, axis=0)), "|")


def timed(path, ours):
    started = time.process_time()
    pairs = dsmga.analyze(path).interactions if ours else boosted_trees(pd.get_dummies(pd.read_csv(path))) and []
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    return time.process_time() - started, peak, [pair[:2] for pair in pairs[:1]]


def cost(scratch):
    rng = np.random.default_rng(0)
    draws = {
        "30 switches": lambda: [rng.integers(2, size=MANY_ROWS) for _ in range(30)],
        "20 real numbers": lambda: [rng.random(MANY_ROWS) for _ in range(20)],
        "12 mixed": lambda: [
            *(rng.integers(size, size=MANY_ROWS) for size in (2, 2, 4, 8, 1000, 10**6)),
            *(10 ** rng.uniform(-3, 0, MANY_ROWS) for _ in range(3)),
            *(rng.choice(list("abcde"), MANY_ROWS) for _ in range(3)),
        ],
    }
    print("| Columns | CPU seconds | MB | Pair named | pandas and boosted trees: seconds | MB |\n|---|" + "--:|" * 5)
    for name, draw in draws.items():
        frame = pd.DataFrame({f"v{at}": column for at, column in enumerate(draw())})
        frame["score"] = 15 * frame["v0"] * frame["v1"] + frame["v2"] + rng.normal(size=MANY_ROWS)
        frame.to_csv(path := scratch / "a.csv", index=False)
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            (seconds, peak, pair), rival = (fresh.submit(timed, path, ours).result() for ours in (True, False))
        print(f"| {name} | {seconds:.0f} | {peak:.0f} | {pair} | {rival[0]:.0f} | {rival[1]:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "cost"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--seeds", default="100:103")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if arguments.what == "cost":
            cost(Path(scratch))
        else:
            quality(arguments.folder, range(*map(int, arguments.seeds.split(":"))), Path(scratch))


if __name__ == "__main__":
    main()
