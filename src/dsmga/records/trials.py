"""Every evaluation of a run as a dict, built when it is looked at."""

import math
import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Protocol, Self, overload

import numpy as np

from dsmga.archive import Metrics, Outcome
from dsmga.arrays import Genes, Scores
from dsmga.messages import counted
from dsmga.packing import Packing
from dsmga.records.scoring import Scoring
from dsmga.records.standings import Standing, Standings
from dsmga.space import Space
from dsmga.space.variables import Choice

Trial = dict[str, Any]

SCORE, CAUSE, BROKEN = "score", "cause", "broken"
_CHUNK_CELLS = 1 << 18


class Candidates(Protocol):
    """The genes of evaluations, by their index."""

    def rows(self, indices: Iterable[int]) -> Genes: ...


@dataclass(frozen=True)
class _Packed:
    packing: Packing
    records: Sequence[bytes]

    def rows(self, indices: Iterable[int]) -> Genes:
        return self.packing.unpack(b"".join(map(self.records.__getitem__, indices)))


@dataclass(frozen=True, eq=False, repr=False)
class Trials(Sequence[Trial]):
    """One dict for each evaluation, in order, ready for `pandas.DataFrame`.

    The keys are the active variables, `score` (NaN for a failure), the metrics, `cause` (of a failure,
    or None) and, in a run with limits, `broken` (the limits that these metrics break, or None). A name that is taken
    gets " (variable)" or " (metric)" added.
    """

    scoring: Scoring
    candidates: Candidates
    scores: Scores
    """With the user's sign, and NaN for a failure."""
    failures: Mapping[int, str]
    metrics: Mapping[int, Metrics]
    metric_names: tuple[str, ...]

    @classmethod
    def of(cls, scoring: Scoring, packed: Sequence[bytes], outcomes: Sequence[Outcome]) -> Self:
        """Return the trials of stored evaluations."""
        scores = np.array([outcome.score for outcome in outcomes], np.float64)
        failed = np.flatnonzero(~(scoring.signs[0] * scores > -np.inf)).tolist()
        failures = {at: outcomes[at].cause or f"The objective returned {scores[at]}." for at in failed}
        scores[failed] = np.nan
        metrics = {at: outcome.metrics for at, outcome in enumerate(outcomes) if outcome.metrics is not None}
        names = tuple(dict.fromkeys(name for answer in metrics.values() for name in answer))
        return cls(scoring, _Packed(Packing(scoring.space.sizes), packed), scores, failures, metrics, names)

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: int) -> Trial: ...
    @overload
    def __getitem__(self, index: slice) -> list[Trial]: ...
    def __getitem__(self, index: int | slice) -> Trial | list[Trial]:
        if isinstance(index, slice):
            return list(self._trials(range(len(self))[index]))
        return next(self._trials([range(len(self))[index]]))

    def __iter__(self) -> Iterator[Trial]:
        return self._trials(range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and len(self) == len(other) and list(self) == list(other)

    def __repr__(self) -> str:
        return f"<{counted(len(self), 'trial')}: see pandas.DataFrame(result.trials), or list(result.trials)>"

    def __reduce__(self) -> tuple[Any, ...]:
        scoring, packing = self.scoring, Packing(self.scoring.space.sizes)
        packed = _Packed(packing, [packing.pack(genes) for _, genes in self.genes(range(len(self)))])
        portable = _portable(scoring.space), scoring.direction, scoring.directions or None
        return _unpickled, (portable, packed, self.scores, self.failures, self.metrics, self.metric_names)

    @property
    def columns(self) -> list[str]:
        """The keys that a trial can have, in order."""
        variables, metrics = self._keys
        return [*variables, SCORE, *metrics.values(), CAUSE, *[BROKEN] * bool(self.scoring.limits)]

    def column_of(self, metric: str) -> str:
        return self._keys[1].get(metric, SCORE)

    def genes(self, indices: Sequence[int]) -> Iterator[tuple[int, Genes]]:
        """Yield each index with its candidate, unpacking only a few at a time."""
        step = max(1, _CHUNK_CELLS // len(self.scoring.space))
        for start in range(0, len(indices), step):
            part = indices[start : start + step]
            yield from zip(part, self.candidates.rows(part), strict=True)

    @cached_property
    def standings(self) -> Standings:
        """The candidates that answered with metrics, by the bytes of their genes."""
        standings, scores = Standings(self.scoring), self.scores.tolist() if self.metrics else []
        scored = [index for index, score in enumerate(scores) if index in self.metrics and not math.isnan(score)]
        for index, genes in self.genes(scored):
            standings.add(index, genes.tobytes(), genes, self.metrics[index])
        return standings

    def summed_up(self, standing: Standing) -> Trial:
        """Return a candidate's first trial, with the medians of its repeats."""
        index, metrics = standing.indices[0], standing.metrics
        return self._trial(index, self.candidates.rows([index])[0], float(metrics[self.scoring.names[0]]), metrics)

    def _trials(self, indices: Sequence[int]) -> Iterator[Trial]:
        for index, genes in self.genes(indices):
            yield self._trial(index, genes, self.scores.item(index), self.metrics.get(index, {}))

    def _trial(self, index: int, genes: Genes, score: float, metrics: Metrics) -> Trial:
        space, (variables, keys), failure = self.scoring.space, self._keys, self.failures.get(index)
        candidate = space.decode(genes)
        if isinstance(candidate, dict):
            trial = {
                key: candidate[name] for key, name in zip(variables, space.names, strict=True) if name in candidate
            }
        else:
            trial = dict(zip(variables, candidate.tolist(), strict=True))
        trial[SCORE] = score if failure is None else math.nan  # The one NaN object makes failed trials compare equal.
        trial |= {key: metrics.get(name) for name, key in keys.items()}
        trial[CAUSE] = failure
        if self.scoring.limits:
            broken = self.scoring.broken(genes, metrics) if failure is None else []
            trial[BROKEN] = "; ".join(limit.text for limit in broken) or None
        return trial

    @cached_property
    def _keys(self) -> tuple[list[str], dict[str, str]]:
        """The key of each variable, and of each metric."""
        own = {SCORE, CAUSE, *[BROKEN] * bool(self.scoring.limits)}
        variables, is_the_score = self.scoring.space.names, self.scoring.names[:1] in ((), (SCORE,))
        metrics = [name for name in self.metric_names if not (name == SCORE and is_the_score)]
        taken = own | {*variables, *metrics}

        def renamed(name: str, role: str) -> str:
            while name in taken:
                name += f" ({role})"
            return name

        before_metrics = own | set(variables)
        return (
            [renamed(name, "variable") if name in own else name for name in variables],
            {name: renamed(name, "metric") if name in before_metrics else name for name in metrics},
        )


def _unpickled(scoring: tuple[Any, ...], *fields: Any) -> Trials:
    return Trials(Scoring(*scoring), *fields)


def _portable(space: Space) -> Space:
    """A choice that cannot be pickled, such as a lambda, gives way to its text. The rest of a result can still go."""

    def portable(choice: Any) -> Any:
        try:
            pickle.dumps(choice)
        except (pickle.PicklingError, AttributeError, TypeError):
            return str(choice)
        return choice

    if space.variables is None:
        return space
    variables = {
        name: replace(one, choices=list(map(portable, one.choices))) if isinstance(one, Choice) else one
        for name, one in space.variables.items()
    }
    return Space(variables, [limit.text for limit in space.metric_limits])
