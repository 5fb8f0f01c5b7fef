"""Tell an `Optimizer` a study's trials, and get new settings from it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
from optuna.trial import FrozenTrial

from dsmga.integrations.optuna.layout import Candidate, Layout
from dsmga.integrations.optuna.scores import Scores
from dsmga.integrations.optuna.settings import Settings
from dsmga.methods.base import ENDLESS
from dsmga.optimizer import Optimizer

CLAIM = "dsmga:setting"
"""The attribute in which a trial names its setting at once. Its parameters reach the storage only one by one."""

_MOST_ASKS, _MOST_DRAWS = 30, 300


@dataclass
class Plan:
    """The candidate of a running trial, and the parameters for which the trial has come to the sampler."""

    layout: Layout | None = None
    candidate: Candidate = field(default_factory=dict)
    served: set[str] = field(default_factory=set)

    @property
    def claim(self) -> str:
        """A digest, since a storage may limit the length of an attribute."""
        return hashlib.blake2b(repr(sorted(self.candidate.items())).encode(), digest_size=12).hexdigest()


class Search:
    """One optimizer on one layout, with the trials that it was told."""

    def __init__(self, layout: Layout, scores: Scores, rng: np.random.Generator) -> None:
        self.layout, self._rng, self._scores = layout, rng, scores
        self._optimizer = Optimizer(
            layout.space,
            score=scores.names,
            constraints=scores.limits,
            max_evaluations=ENDLESS,
            noisy=False,  # Repeats that test for noise would show as duplicate trials.
            explain=False,
            rng=rng,
        )
        self._tried, self._told = Settings(layout), set[int]()
        self._waiting: list[Candidate] = []
        """Candidates that the optimizer wants, and that another worker had claimed."""
        self.has_given_up = False
        """The optimizer has ended, since every trial so far has failed."""

    def tell(self, trials: Sequence[FrozenTrial], plans: dict[int, Plan]) -> None:
        for trial in trials:
            if trial.state.is_finished() and trial.number not in self._told:
                self._told.add(trial.number)
                plan = plans.get(trial.number)
                self._tell(trial, plan.candidate if plan and plan.layout is self.layout else {})

    def proposals(self, running: Sequence[FrozenTrial]) -> Iterator[Plan]:
        """Yield plans that no trial has or has had: the optimizer's, and then random ones. None may be left."""
        busy, claims = Settings(self.layout), {trial.system_attrs.get(CLAIM) for trial in running}
        for trial in running:
            busy.add(trial)

        def is_taken(candidate: Candidate) -> bool:
            return Plan(self.layout, candidate).claim in claims or busy.find(candidate) is not None

        asked = (self._optimizer.ask(1) for _ in range(_MOST_ASKS))
        for candidate in chain(list(self._waiting), chain.from_iterable(asked)):
            self._waiting = [other for other in self._waiting if other is not candidate]
            if (earlier := self._tried.find(candidate)) is not None:
                self._answer(candidate, earlier)
                continue
            if not is_taken(candidate):
                yield Plan(self.layout, candidate)
            self._waiting.append(candidate)
        self.has_given_up = self._optimizer.result.stop == "failures"
        for candidate in (self.layout.drawn(self._rng) for _ in range(_MOST_DRAWS)):
            if self._tried.find(candidate) is None and not is_taken(candidate):
                yield Plan(self.layout, candidate)

    def _answer(self, candidate: Candidate, trial: FrozenTrial) -> None:
        self._optimizer.tell([candidate], [self._scores.of(trial)])

    def _tell(self, trial: FrozenTrial, asked: Candidate) -> None:
        self._tried.add(trial)
        levels = self.layout.levels(trial)
        if asked:
            self._answer(asked, trial)
        if levels and None not in levels.values():
            candidate = self.layout.completed(asked | levels)
            self._waiting = [other for other in self._waiting if other != candidate]
            if candidate != asked and not (asked and self._tried.find(asked) is trial):
                self._answer(candidate, trial)
