"""The kernel exp(-distance), where the distance is a weighted sum of three kinds of part.

1. For each variable: whether two candidates differ in it.
2. For each variable of several choices: how far apart the two are in the user's list, which is often in order.
3. For each choice that a family of alike variables shares: the squared difference in how many take it. What is
   good for some of them, such as leaving a feature out, tends to be good for the others.

The weights stand in one array, in that order.
"""

from collections import defaultdict

import numpy as np

from dsmga.arrays import Floats, Genes, Ints

_TYPICAL_TOTALS = 1.0, 0.5, 0.005
"""The prior's weights for each kind of part, shared out among the variables."""
_THRESHOLDS = 8
"""A long list of choices is measured in this many steps."""
_LEAST_MEMBERS = 4
_MOST_SHARED_CHOICES = 16


class Metric:
    """The parts of the distance in one space."""

    def __init__(self, sizes: Ints, choices: tuple[tuple[str, ...], ...] | None) -> None:
        self.sizes = sizes
        families: dict[object, list[int]] = defaultdict(list)
        for variable, kind in enumerate(choices or sizes.tolist()):
            families[kind].append(variable)
        self._first_count = np.full(len(sizes), -256)
        members: list[int] = []
        for family in families.values():
            if len(family) >= _LEAST_MEMBERS and 1 < sizes[family[0]] <= _MOST_SHARED_CHOICES:
                self._first_count[family] = len(members)
                members += [len(family)] * int(sizes[family[0]])
        self._counted = len(members)
        own = np.repeat(_TYPICAL_TOTALS[:2], len(sizes)) / len(sizes)
        self.typical_weights = np.append(own, _TYPICAL_TOTALS[2] / np.array(members, float))

    def count_columns(self, variables: Ints | slice, choices: Genes) -> Ints:
        """Return the columns of `counts` to which these choices add, or -1."""
        return np.maximum(self._first_count[variables] + choices, -1)

    def counts(self, rows: Genes) -> Floats:
        width = self._counted + 1
        cells = self.count_columns(slice(None), rows) + 1 + width * np.arange(len(rows))[:, None]
        return np.bincount(cells.ravel(), minlength=width * len(rows)).reshape(-1, width)[:, 1:].astype(float)

    def positions(self, variables: Ints | int, choices: Genes) -> tuple[Ints, Ints]:
        """Return where choices stand in their lists, and the last position of each list."""
        last = np.minimum(self.sizes[variables] - 1, _THRESHOLDS)
        return choices * (last + 1) // self.sizes[variables], last

    def own_parts(self, weights: Floats, variables: Ints, first: Genes, second: Genes) -> Floats:
        """Return each variable's part of the distance. The arrays broadcast, with variables on the last axis."""
        unequal, several = weights[variables] * (first != second), self.sizes[variables] > 2
        if not several.any():
            return unequal
        (one, last), (other, _) = self.positions(variables, first), self.positions(variables, second)
        return unequal + weights[len(self.sizes) + variables] * several / np.maximum(last, 1) * np.abs(one - other)

    def similarities(self, weights: Floats, rows: Genes, genes: Genes) -> Floats:
        """Return the kernel between each row and one candidate."""
        varied = np.flatnonzero((rows != genes).any(axis=0))
        distances = self.own_parts(weights, varied, rows[:, varied], genes[varied]).sum(axis=1)
        surplus = self.counts(genes[None]) - self.counts(rows)
        return np.exp(-distances - surplus**2 @ weights[2 * len(genes) :])


class Features:
    """Candidates as points whose squared distances are the metric's, so that one matrix product gives them all."""

    def __init__(self, metric: Metric, rows: Genes) -> None:
        sizes, counts = metric.sizes, metric.counts(rows)
        varied = np.flatnonzero((rows != rows[0]).any(axis=0))
        bits = varied[sizes[varied] == 2]
        columns = [rows[:, bits] > 0, counts - counts.mean(axis=0)]
        owners = [bits, 2 * len(sizes) + np.arange(counts.shape[1])]
        scales = [np.ones(len(bits) + counts.shape[1])]
        several = varied[sizes[varied] > 2]
        taken = np.unique(several * 256 + rows[:, several])
        positions, last = metric.positions(several, rows[:, several])
        which, threshold = np.nonzero(np.arange(_THRESHOLDS) < last[:, None])
        columns += [rows[:, taken // 256] == taken % 256, positions[:, which] > threshold]
        owners += [taken // 256, len(sizes) + several[which]]
        scales += [np.full(len(taken), 0.5), 1 / last[which]]
        self._matrix, self._owners, self._scales = np.hstack(columns), np.concatenate(owners), np.concatenate(scales)
        self._length = len(metric.typical_weights)

    def similarity(self, weights: Floats) -> Floats:
        scaled = self._matrix * np.sqrt(weights[self._owners] * self._scales)
        shared = scaled @ scaled.T
        own = np.diagonal(shared)
        return np.exp(2 * shared - own - own[:, None])

    def pair_sums(self, matrix: Floats) -> Floats:
        """For each weight, sum a symmetric matrix over all pairs of candidates, times their distance in it."""
        points = self._matrix
        sums = 2 * (matrix.sum(axis=0) @ points**2 - np.einsum("if,if->f", matrix @ points, points))
        return np.bincount(self._owners, sums * self._scales, self._length).astype(float)
