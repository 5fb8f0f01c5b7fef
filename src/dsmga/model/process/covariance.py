"""How alike the scores of two candidates are expected to be.

With D the weighted sum of every variable's distance, the covariance has three parts:

1. exp(-D), a product over the variables, which holds interactions of every order.
2. A weight times the greatest possible D less D, a sum over the variables, which holds main effects alone.
3. For each choice that a family of alike variables shares, a weight times the product of how many take it. What is
   good for some of them, such as leaving a feature out, tends to be good for the others.

Each part is a product or a sum over the variables, so its mean over any of them has a closed form.
"""

from typing import NamedTuple

import numpy as np

from dsmga.arrays import Floats, Genes
from dsmga.model.process.distances import distances, shared_counts, sums_by_gap
from dsmga.model.process.layout import Layout

_LEVEL = 1.0
"""The variance of a constant. Without it, untried regions would be expected to score like the well-chosen known."""


class Parts(NamedTuple):
    """The covariance among the known candidates, with what its gradient needs."""

    total: Floats
    product: Floats
    additive: Floats


class Known:
    """Scored candidates, in the forms that covariances are worked out from."""

    def __init__(self, layout: Layout, rows: Genes, usual_counts: Floats | None = None) -> None:
        self.layout, self.rows = layout, rows
        self.cells = layout.starts[:-1] + rows
        self.columns = np.ascontiguousarray(layout.places[self.cells].T)
        counts = shared_counts(rows, layout.first_counts, layout.counted)
        self.usual_counts: Floats = counts.mean(axis=0) if usual_counts is None else usual_counts
        self.counts = counts - self.usual_counts


class Covariance:
    """The covariance with some known candidates, under one setting of the weights."""

    def __init__(self, known: Known, weights: Floats) -> None:
        self.known, self._weights, layout = known, weights, known.layout
        own = np.zeros(layout.used.shape)
        own[layout.used] = weights[: -1 - layout.counted]
        self._shared, self._additive = weights[-1 - layout.counted : -1], float(weights[-1])
        self._profile = (np.repeat(own, layout.sizes, axis=1) * layout.shapes).sum(axis=0)
        self._greatest = float(own.sum())

    def extended(self, rows: Genes) -> "Covariance":
        """Return the same covariance, with these candidates known too."""
        known = self.known
        return Covariance(Known(known.layout, np.vstack([known.rows, rows]), known.usual_counts), self._weights)

    def among_known(self) -> Parts:
        product, additive = self._product_and_additive(self.known.rows)
        total = (self.known.counts * self._shared) @ self.known.counts.T
        total += product
        total += additive
        total += _LEVEL
        return Parts(total, product, additive)

    def with_known(self, candidates: Genes) -> tuple[Floats, Floats]:
        """Return each candidate's covariance with every known one, and its own variance."""
        known, layout = self.known, self.known.layout
        total, additive = self._product_and_additive(candidates)
        total += additive
        total += _LEVEL
        counts = shared_counts(candidates, layout.first_counts, layout.counted) - known.usual_counts
        if layout.counted:
            total += (counts * self._shared) @ known.counts.T
        return total, 1 + _LEVEL + self._additive * self._greatest + counts**2 @ self._shared

    def gradient(self, parts: Parts, slope: Floats) -> Floats:
        """Turn a slope by each covariance among the known into a slope by each weight's logarithm."""
        known, layout = self.known, self.known.layout
        sums = sums_by_gap(slope * (parts.product + self._additive), known.columns, layout.starts)
        own = self._additive * slope.sum() - np.add.reduceat(layout.shapes * sums, layout.starts[:-1], axis=1)
        shared = np.einsum("ij,ij->j", slope @ known.counts, known.counts)
        additive = np.vdot(slope, parts.additive) / self._additive
        return self._weights * np.concatenate([own[layout.used], shared, [additive]])

    def _product_and_additive(self, candidates: Genes) -> tuple[Floats, Floats]:
        layout = self.known.layout
        nearness = distances(candidates, self.known.columns, layout.starts, layout.places, -self._profile)
        product = np.exp(nearness)
        nearness += self._greatest
        nearness *= self._additive
        return product, nearness
