"""Find the next candidate by climbing the expected improvement."""

import math

import numpy as np
from scipy.special import erfcx

from dsmga.arrays import Floats, Genes, Ints
from dsmga.kernels import RandomState, below, kernel, random_state, uniform
from dsmga.methods.base import Context
from dsmga.model.process.posterior import Posterior

_SCREENED_MOVES = 2_048
_CLIMBED_MOVES = 192
_MOST_STEPS = 20
_JUMPS = 200
_LONGEST_JUMP = 24


def log_expected_improvement(gains: Floats, deviations: Floats) -> Floats:
    """Return log E[max(0, Y)] for Y normal with these means and deviations, also far out in the tail."""
    z = np.clip(gains / deviations, -1e3, 25.0)
    scaled = 1 / math.sqrt(2 * math.pi) + 0.5 * z * erfcx(-z / math.sqrt(2))
    return np.log(np.maximum(deviations, gains / 25.0)) - 0.5 * z**2 + np.log(scaled)


@kernel
def single_changes(parents: Genes, variables: Ints, choices: Genes) -> Genes:
    """Return each parent with each of these moves that changes it."""
    children, count = np.empty((len(parents) * len(variables), parents.shape[1]), np.uint8), 0
    for parent in parents:
        for move, variable in enumerate(variables):
            if parent[variable] != choices[move]:
                child = children[count]
                for index in range(len(parent)):
                    child[index] = parent[index]
                child[variable] = choices[move]
                count += 1
    return children[:count]


@kernel
def jumps(parents: Genes, sizes: Ints, count: int, longest: int, state: RandomState) -> Genes:
    """Return children with a log-uniform number of random changes, from two to `longest`. Some may coincide."""
    children = np.empty((count, len(sizes)), np.uint8)
    for number in range(count):
        child, parent = children[number], parents[number * len(parents) // count]
        for index in range(len(parent)):
            child[index] = parent[index]
        for _ in range(int(2 * (longest / 2 + 0.5) ** uniform(state))):
            variable = below(state, len(sizes))
            child[variable] = (child[variable] + 1 + below(state, sizes[variable] - 1)) % sizes[variable]
    return children


class Proposer:
    """Offers an unseen, feasible candidate that is not among those being scored."""

    def __init__(self, context: Context, rng: np.random.Generator, posterior: Posterior, pending: list[Genes]) -> None:
        self._context, self._rng, self._posterior = context, rng, posterior
        self._closed = {context.archive.key(genes) for genes in pending}

    def propose(self, leaders: Genes, record: float) -> Genes | None:
        """Take the best of single and multiple changes to the leaders, and climb while the expected improvement rises.

        The climb also goes on from the best infeasible candidate, which a further change may repair: one switch of a
        one-hot group goes on, and then another goes off.
        """
        sizes = self._context.sizes
        variables, choices = self._moves(leaders[0])
        far = jumps(leaders, sizes, _JUMPS, min(_LONGEST_JUMP, 2 * len(sizes)), random_state(self._rng))
        pool = np.vstack([single_changes(leaders, variables, choices), far])
        best, best_value, strayed = None, -math.inf, False
        for _ in range(_MOST_STEPS):
            means, deviations = self._posterior.predict(pool)
            values = log_expected_improvement(means - record, deviations).round(6)
            rising = np.argsort(-values, kind="stable")[: np.count_nonzero(values > best_value)]
            found, infeasible = self._first_open(pool, rising)
            if found:
                best, best_value = pool[found[0]], values[found[0]]
            elif strayed:
                break
            strayed = not found
            if not len(pool := single_changes(pool[found + infeasible[:1]], variables, choices)):
                break
        return best

    def _first_open(self, pool: Genes, order: Ints) -> tuple[list[int], list[int]]:
        """Return the first unseen, feasible candidate, if there is one, and the infeasible ones before it."""
        archive, feasible = self._context.archive, self._context.feasible
        infeasible: list[int] = []
        for index in order.tolist():
            if (key := archive.key(pool[index])) in self._closed or archive.lookup(key) is not None:
                continue
            if feasible is None or feasible(pool[index]):
                return [index], infeasible
            self._closed.add(key)
            infeasible.append(index)
        return [], infeasible

    def _moves(self, leader: Genes) -> tuple[Ints, Genes]:
        """Return the variables and choices to try, in random order, since untried moves tie.

        Of many, keep the most promising, some at random, and the ways back to the usual choice: where few
        candidates are feasible, those make room for others.
        """
        known = self._posterior.covariance.known
        owners, starts = known.layout.owners, known.layout.starts
        drawn = self._rng.choice(len(owners), min(len(owners), 2 * _SCREENED_MOVES), replace=False)
        variables, choices = owners[drawn], (drawn - starts[owners[drawn]]).astype(np.uint8)
        if len(owners) - len(leader) <= _CLIMBED_MOVES:
            return variables, choices
        changing = np.flatnonzero(leader[variables] != choices)[:_SCREENED_MOVES]
        variables, choices, third = variables[changing], choices[changing], _CLIMBED_MOVES // 3
        means = self._posterior.means(single_changes(leader[None], variables, choices))
        promising = np.argsort(-means.round(9), kind="stable")[:third]
        usual = np.argsort(-(known.rows[:, variables] == choices).sum(axis=0), kind="stable")[:third]
        kept = np.unique(np.concatenate([np.arange(third), promising, usual]))
        return variables[kept], choices[kept]
