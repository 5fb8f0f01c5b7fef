"""Recognise a candidate that would make the objective do what a trial has done."""

from typing import Any

from optuna.trial import FrozenTrial

from dsmga.integrations.optuna.axes import Positions
from dsmga.integrations.optuna.layout import Candidate, Layout

_Route = tuple[tuple[str, Any], ...]
"""The parameters that a trial took, each with its range if that varies."""


class Settings:
    """The same values lead an objective down the same branches, whatever a candidate holds for other parameters."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._routes: dict[_Route, dict[tuple[Any, ...], FrozenTrial]] = {}

    def add(self, trial: FrozenTrial) -> None:
        layout, names = self._layout, sorted(trial.params)
        levels = layout.levels(trial)
        moving = {name for name in names if isinstance(layout.axes[name], Positions)}
        route = tuple((name, trial.distributions[name] if name in moving else None) for name in names)
        # A trial that stopped early, or is older than a parameter, must not stand for all that begins as it does.
        lacking = layout.completed(levels).keys() - levels.keys()
        skipped = (
            {layout.aliases[name] for name in layout.axes if layout.has_skipped(trial, name)} if lacking else set()
        )
        if levels and None not in levels.values() and lacking <= skipped & layout.unexplained:
            values = tuple(trial.params[name] if name in moving else levels[layout.aliases[name]] for name in names)
            self._routes.setdefault(route, {})[values] = trial

    def find(self, candidate: Candidate) -> FrozenTrial | None:
        for route, trials in self._routes.items():
            if (trial := trials.get(tuple(self._value(candidate, *step) for step in route))) is not None:
                return trial
        return None

    def _value(self, candidate: Candidate, name: str, distribution: Any) -> Any:
        level = candidate.get(self._layout.aliases[name])
        return level if level is None or distribution is None else self._layout.axes[name].value(level, distribution)
