"""The measurements of Nikanjam et al. (2010)."""

import time
from functools import partial

import numpy as np

import dsmga
from benchmarks.reproduction.fitting import smallest
from dsmga.clustering.density import density_groups
from dsmga.clustering.mdl import mdl_groups
from dsmga.linkage.nonlinearity import fill_nonlinearity, upper_class

CLUSTERINGS = {"density": density_groups, "mdl": mdl_groups}


def printed_dsm(rows: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Build the 0/1 matrix from the raw scores and by 2-means alone."""
    matrix = np.zeros((rows.shape[1],) * 2)
    for _ in fill_nonlinearity(matrix, rows, np.full(len(matrix), 2), (scores - scores.mean()) / scores.std()):
        pass
    return upper_class(matrix)


def table_row(clustering: str, evaluations: int, printed: bool, runs: int) -> dict[str, float]:
    """Table 1, on shuffled and masked 50-bit trap-5: by the printed steps, or by `dsmga.discover`."""
    shares = []
    for seed in range(runs):
        problem = dsmga.problems.trap(50, seed=seed)
        if printed:
            rows = np.random.default_rng(seed).integers(2, size=(evaluations, 50), dtype=np.uint8)
            links = printed_dsm(rows, problem(rows))
            groups = CLUSTERINGS[clustering](links)
        else:
            options = {"method": f"offline-{clustering}", "max_evaluations": evaluations, "vectorized": True}
            structure = dsmga.discover(problem, 50, rng=seed, progress=False, **options)
            links, groups = structure.matrix > 0, structure.groups
        complete = [links[np.ix_(group, group)].sum() == 5 * 4 for group in problem.groups]
        found = [group in groups for group in problem.groups]
        shares.append([np.mean(complete), np.mean(found), len(groups) - sum(found)])
    return dict(zip(("accuracy", "found", "false"), np.mean(shares, axis=0).tolist(), strict=True))


def evaluations_needed(order: int, length: int, runs: int) -> list[int]:
    """Fig. 1: for each run, the sample that gives exactly the problem's groups, found by bisection."""
    needed: list[int] = []
    for seed in range(runs):
        guess = needed[-1] if needed else 2**order * length
        needed.append(smallest(partial(_finds_groups, order, length, seed), guess, most=10**7))
    return needed


def _finds_groups(order: int, length: int, seed: int, evaluations: int) -> bool:
    problem = dsmga.problems.trap(length, order, seed=seed)
    rows = np.random.default_rng(seed).integers(2, size=(evaluations, length), dtype=np.uint8)
    return tuple(density_groups(printed_dsm(rows, problem(rows)))) == problem.groups


def clustering_seconds(length: int, dense: bool) -> float:
    """Time density clustering on blocks of five with 1% of the cells flipped, or on a half-full random matrix."""
    rng, blocks = np.random.default_rng(0), np.arange(length) // 5
    links = np.triu(np.equal.outer(blocks, blocks) ^ (rng.random((length, length)) < (0.5 if dense else 0.01)), 1)
    seconds = []
    for _ in range(3):
        start = time.process_time()
        density_groups(links)
        seconds.append(time.process_time() - start)
    return min(seconds)
