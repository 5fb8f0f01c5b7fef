"""The scores that an estimate rests on, and the candidates that it speaks of."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dsmga.arrays import Flags, Genes, Ints
from dsmga.model.estimate.scored import Scored
from dsmga.model.process.places import places_of
from dsmga.space import Space, count_candidates
from dsmga.space.scale import Scale

_MOST_ROWS, _MOST_ROWS_OF_A_RUN, _MOST_BYTES = 250_000, 50_000, 1 << 27
_USUAL_DISTANCE = 2.0
"""Deviations below the distance between random candidates, from which a candidate passes for random."""
_RANGE_VALUES = 12
_MOST_TESTS, _FEWEST_ALLOWED = 20_000, 100


class _Variables(NamedTuple):
    scales: Mapping[int, Scale]
    active: Callable[[Genes], Flags] | None


class Sample:
    """The evaluations with a score or, of very many, the first and then evenly spaced ones."""

    def __init__(self, scored: Scored, most: int = _MOST_ROWS) -> None:
        self.space, self._scored = scored.space, scored
        kept = np.flatnonzero(np.isfinite(scored.scores))
        self.failed = len(scored.scores) - len(kept)
        most = min(most, _MOST_BYTES // (len(self.space) * np.dtype(self.space.dtype).itemsize))
        if len(kept) > (most := most if scored.is_table else min(most, _MOST_ROWS_OF_A_RUN)):
            kept = kept[
                np.append(np.arange(most // 4), np.linspace(most // 4, len(kept) - 1, most - most // 4, dtype=int))
            ]
        self.rows, self.scores = scored.rows_at(kept), scored.scores[kept]

    def __len__(self) -> int:
        return len(self.scores)

    @cached_property
    def places(self) -> Genes:
        return places_in(self.space, self.rows)

    @cached_property
    def candidates(self) -> Ints:
        """A number for each row, shared by its repeats, and counted in the order of first appearance."""
        numbers: dict[bytes, int] = {}
        return np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in self.places])

    @cached_property
    def covers_the_space(self) -> bool:
        """Whether most candidates have a score, so that a fresh measurement is mostly a repeat."""
        return bool(2 * (self.candidates.max() + 1) > count_candidates(self.space.sizes))

    @cached_property
    def spread(self) -> Flags:
        """Which rows are as far from the one before, and from the best, as random ones are. A search's seldom are."""
        if self._scored.is_table:
            return np.ones(len(self), np.bool_)
        random = coarse(self.space, self.allowed(64, np.random.default_rng(0)))
        distances = np.count_nonzero(random != np.roll(random, 1, axis=0), axis=1)
        far, rows = max(1.0, distances.mean() - _USUAL_DISTANCE * distances.std()), coarse(self.space, self.rows)
        best = rows[np.argmax(self._scored.sign * self.scores)]
        return np.array(
            [
                min(np.count_nonzero(rows[at] != other) for other in (rows[at - 1], best)) >= far
                for at in range(len(rows))
            ]
        )

    def allowed(self, count: int, rng: np.random.Generator) -> Genes:
        """Return about so many allowed candidates, or all of a space that has fewer.

        An inactive variable has a random gene too, for when a change of another makes it active.
        """
        sizes, allows = self.space.sizes, self._scored.allows
        if is_listed := count_candidates(sizes) <= count and not self.space.scales:
            rows = every_candidate(sizes).astype(self.space.dtype)
        else:
            rows = self._balanced(count, rng)
        if allows is None:
            return rows
        kept, tests = list(filter(allows, rows)), len(rows)
        while not is_listed and len(kept) < count and tests < min(_MOST_TESTS, 64 * count):
            kept += filter(allows, self._balanced(count, rng))
            tests += count
        if len(kept) >= (1 if is_listed else min(count, _FEWEST_ALLOWED)):
            return np.array(kept[:count])
        return self.some(count, rng)  # Next to no random candidate is allowed.

    def some(self, count: int, rng: np.random.Generator) -> Genes:
        """Return up to so many of the scored candidates, each once."""
        return self.rows[rng.permutation(np.unique(self.candidates, return_index=True)[1])[:count]]

    def frequencies(self, rows: Genes | None) -> list[list[float]]:
        """Return how often these rows take each place of each variable or, without any, that all are as likely."""
        sizes = self._place_counts
        if rows is None:
            return [[1 / size] * size for size in sizes]
        columns = places_of(_Variables(self.space.scales, None), rows).T
        return [
            (np.bincount(one, minlength=size) / len(rows)).tolist() for one, size in zip(columns, sizes, strict=True)
        ]

    def unvaried(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Return the variables of which one value was scored, and the others of which some choice was not."""
        is_constant = self.rows.min(axis=0) == self.rows.max(axis=0)
        sizes, scales = self.space.sizes, self.space.scales
        several = (one for one in np.flatnonzero(~is_constant & (sizes > 2)).tolist() if one not in scales)
        untried = (one for one in several if len(np.unique(self.rows[:, one])) < sizes[one])
        return tuple(np.flatnonzero(is_constant).tolist()), tuple(untried)

    @property
    def _place_counts(self) -> list[int]:
        scales = self.space.scales
        return [
            scales[one].place_count if one in scales else size for one, size in enumerate(self.space.sizes.tolist())
        ]

    def _balanced(self, count: int, rng: np.random.Generator) -> Genes:
        """Return random rows in which each variable takes all of its values equally often."""
        shares = rng.permuted(np.tile(np.arange(count, dtype=np.float32) + 0.5, (len(self.space), 1)), axis=1).T / count
        rows = (shares * self.space.sizes.clip(max=256).astype(np.float32)).astype(self.space.dtype, order="C")
        for variable, scale in self.space.scales.items():
            values = np.array([scale.drawn((at + 0.5) / _RANGE_VALUES) for at in range(_RANGE_VALUES)])
            rows[:, variable] = values[(shares[:, variable] * _RANGE_VALUES).astype(int)]
        return rows


def places_in(space: Space, rows: Genes) -> Genes:
    return places_of(_Variables(space.scales, space.active if space.conditions.rules else None), rows)


def coarse(space: Space, rows: Genes) -> Genes:
    """Return the places, with those of a range gathered into quarters."""
    places = places_in(space, rows).copy() if space.scales else places_in(space, rows)
    for variable, scale in space.scales.items():
        places[:, variable] = 4 * places[:, variable].astype(int) // scale.place_count
    return places


def every_candidate(sizes: Ints) -> Ints:
    """Return the rows of a small space, with the last variable changing fastest."""
    return np.arange(sizes.prod())[:, None] // strides(sizes) % sizes


def strides(sizes: Ints) -> Ints:
    return sizes.prod() // sizes.cumprod()
