"""The `Sampler` class."""

import threading
import zlib
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import Study
from optuna.trial import FrozenTrial, TrialState

from dsmga.integrations.optuna.axes import at
from dsmga.integrations.optuna.follower import Follower
from dsmga.integrations.optuna.search import CLAIM, Plan


class Sampler(BaseSampler):
    """Run the default method inside an Optuna study.

    It learns the space from the study's trials, whoever made them, and repeats no setting while it finds a new one.
    It plans for a costly objective, and never stops the study.

    Parameters
    ----------
    seed
        With one worker, the same seed gives the same trials. Several workers may share a seed.

    Examples
    --------
    >>> import optuna
    >>> study = optuna.create_study(sampler=Sampler(seed=0))
    >>> study.optimize(lambda trial: abs(trial.suggest_int("n", 1, 200) - 42), n_trials=25)
    >>> study.best_params
    {'n': 42}
    """

    def __init__(self, seed: int | None = None) -> None:
        if seed is not None and not (isinstance(seed, int | np.integer) and seed >= 0):
            raise ValueError(f"seed is {seed!r}. Pass a whole number from 0 up, or None.")
        self._seed, self._lock = seed, threading.Lock()
        self._followers: WeakKeyDictionary[Any, dict[int, Follower]] = WeakKeyDictionary()
        """By storage and study."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy learns all the rest from the study."""
        return type(self), (self._seed,)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, BaseDistribution]:
        """A trial's values are planned together, but handed out singly, since only then is each range known."""
        return {}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {name: self.sample_independent(study, trial, name, each) for name, each in search_space.items()}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: BaseDistribution
    ) -> Any:
        with self._lock:
            followers = self._followers.setdefault(study._storage, {})
            if (follower := followers.get(study._study_id)) is None:
                follower = followers[study._study_id] = Follower(study.directions)
            if (plan := follower.plans.get(trial.number)) is None:
                plan = follower.plans[trial.number] = self._plan(follower, study, trial)
            plan.served.add(param_name)
        if plan.layout is not None and (alias := plan.layout.aliases.get(param_name)) in plan.candidate:
            return plan.layout.axes[param_name].value(plan.candidate[alias], param_distribution)
        name = zlib.crc32(param_name.encode(errors="backslashreplace"))
        return at(self._rng(trial.number, name).random(), param_distribution)

    def _plan(self, follower: Follower, study: Study, trial: FrozenTrial) -> Plan:
        """Claim a setting, and then look whether another process has claimed it meanwhile."""
        storage = study._storage  # Under Hyperband, the study itself shows only the trials of one bracket.
        trials = [each for each in storage.get_all_trials(study._study_id, False) if each.state != TrialState.WAITING]
        if (search := follower.updated(trials, self._rng(trial.number))) is None:
            return Plan()
        running = [each for each in trials if each.state == TrialState.RUNNING and each.number != trial.number]
        finished = {each.number for each in trials if each.state.is_finished()}
        for plan in search.proposals(running):
            storage.set_trial_system_attr(trial._trial_id, CLAIM, claim := plan.claim)
            rivals = (each for each in storage.get_all_trials(study._study_id, False) if each.number not in finished)
            if not any(each.number != trial.number and each.system_attrs.get(CLAIM) == claim for each in rivals):
                return plan
        return Plan()

    def _rng(self, *keys: int) -> np.random.Generator:
        """Trial numbers are unique in a study, so workers and reloaded studies draw differently with one seed."""
        return np.random.default_rng(np.random.SeedSequence(self._seed, spawn_key=keys))
