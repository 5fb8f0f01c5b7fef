"""Simulated annealing on a sparse model, at no cost in evaluations."""

from collections.abc import Generator, Mapping
from itertools import chain

import numpy as np

from dsmga.arrays import Floats, Genes, Ints
from dsmga.kernels import RandomState, kernel, random_state, uniform
from dsmga.model.polynomial import Key

_WORK_BETWEEN_PAUSES = 30_000_000


class Annealer:
    def __init__(self, terms: Mapping[Key, float], sizes: Ints, base: Genes, rng: np.random.Generator) -> None:
        self._state = random_state(rng)
        self._offsets = np.append(0, np.cumsum(sizes))
        packed = np.fromiter(chain.from_iterable(terms), np.int64)
        orders = np.fromiter(map(len, terms), np.int64)
        # Here a literal is its place among all variables' choices.
        literals = self._offsets[packed >> 8] + (packed & 255)
        self._model = (
            np.append(0, np.cumsum(orders)),
            literals,
            np.fromiter(terms.values(), np.float64),
            np.append(0, np.cumsum(np.bincount(literals, minlength=self._offsets[-1]))),
            np.repeat(np.arange(len(orders)), orders)[np.argsort(literals, kind="stable")],
        )
        self._base, self._variables = base, np.unique(packed >> 8)
        self.sweep_work = int(4 * len(self._variables) + len(literals) // 2)
        """The rough cost of one sweep, in inner steps."""
        self._hot, self._cold = self._temperature_range()

    def run(self, sweeps: int, heat: float) -> Generator[None, None, Genes]:
        """Cool from `heat` times the usual first temperature, and end at a local optimum."""
        temperatures = np.append(np.geomspace(heat * self._hot, self._cold, sweeps), np.zeros(4))
        genes, step = self._base.copy(), max(1, _WORK_BETWEEN_PAUSES // self.sweep_work)
        for start in range(0, len(temperatures), step):
            self.sweep(genes, temperatures[start : start + step])
            yield
        return genes

    def sweep(self, genes: Genes, temperatures: Floats) -> Floats:
        return metropolis(genes, temperatures, self._variables, self._offsets, *self._model, self._state)

    def _temperature_range(self) -> tuple[float, float]:
        """Span the losses that single moves cause at a local optimum, and the model's small coefficients."""
        genes = self._base.copy()
        fields = self.sweep(genes, np.zeros(8))
        losses = np.repeat(fields[self._offsets[:-1] + genes], np.diff(self._offsets)) - fields
        coefficients = np.abs(self._model[2])
        losses = losses[losses > 1e-3 * coefficients.min()]
        losses = losses if len(losses) else coefficients
        small = min(np.quantile(losses, 0.1), np.quantile(coefficients, 0.25))
        return 0.4 * float(losses.mean()), float(small) / 10


@kernel
def metropolis(
    genes: Genes,
    temperatures: Floats,
    variables: Ints,
    offsets: Ints,
    term_starts: Ints,
    term_literals: Ints,
    coefficients: Floats,
    literal_starts: Ints,
    literal_terms: Ints,
    state: RandomState,
) -> Floats:
    """Sweep once per temperature, in place. Return each literal's field: what its terms would add if it held."""
    holds = np.zeros(offsets[-1], np.int64)
    for variable in range(len(genes)):
        holds[offsets[variable] + genes[variable]] = 1
    missing = np.zeros(len(coefficients), np.int64)
    fields = np.zeros(offsets[-1])
    for term in range(len(coefficients)):
        for at in range(term_starts[term], term_starts[term + 1]):
            missing[term] += 1 - holds[term_literals[at]]
        for at in range(term_starts[term], term_starts[term + 1]):
            if missing[term] == 1 - holds[term_literals[at]]:
                fields[term_literals[at]] += coefficients[term]

    for temperature in temperatures:
        for variable in variables:
            size = offsets[variable + 1] - offsets[variable]
            choice = (
                1 - genes[variable] if size == 2 else (genes[variable] + 1 + int(uniform(state) * (size - 1))) % size
            )
            old, new = offsets[variable] + genes[variable], offsets[variable] + choice
            loss = fields[old] - fields[new]
            if loss > 0 and (loss > 12 * temperature or uniform(state) > np.exp(-loss / temperature)):
                continue
            genes[variable] = choice
            for changed, sign in ((old, -1), (new, 1)):
                holds[changed] += sign
                for index in range(literal_starts[changed], literal_starts[changed + 1]):
                    term = literal_terms[index]
                    others_missing = missing[term] - (sign > 0)
                    missing[term] -= sign
                    if others_missing <= 1:
                        for at in range(term_starts[term], term_starts[term + 1]):
                            other = term_literals[at]
                            if other != changed and others_missing == 1 - holds[other]:
                                fields[other] += sign * coefficients[term]
    return fields
