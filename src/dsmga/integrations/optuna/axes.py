"""Translate between a parameter of Optuna and a variable of the search."""

import math
from abc import ABC, abstractmethod
from contextlib import suppress
from typing import Any

import numpy as np
from optuna.distributions import CategoricalDistribution, IntDistribution

from dsmga.packing import MAX_CHOICES
from dsmga.space import Variable
from dsmga.space.variables import Choice, Int, Real

_LONGEST_LABEL = 40


class Axis(ABC):
    """A *value* is the parameter's, and a *level* is the variable's."""

    variable: Variable

    def __init__(self, distribution: Any) -> None:
        self.distribution = distribution

    @abstractmethod
    def level(self, value: Any, distribution: Any) -> Any:
        """Return the level of a value that was drawn from `distribution`, or None if the variable has none for it."""

    @abstractmethod
    def value(self, level: Any, distribution: Any) -> Any:
        """Return the value in `distribution` to give for a level."""

    def covers(self, distribution: Any) -> bool:
        return bool(distribution == self.distribution)


class Categories(Axis):
    """The search reads order and kinship from the choices, so plain ones stay. Too many for a list are numbered."""

    def __init__(self, distribution: Any) -> None:
        super().__init__(distribution)
        choices = [each.item() if isinstance(each, np.number) else each for each in distribution.choices]
        if len(choices) > MAX_CHOICES:
            order = range(len(choices))
            ordered = sorted(order, key=choices.__getitem__) if all(map(_is_number, choices)) else order
            self._indices: dict[Any, int] = dict(enumerate(ordered))
            self.variable = Int(0, len(choices) - 1)
        else:
            # Optuna stores the first of equal choices, such as 1 and True, for all of them.
            distinct = dict.fromkeys(map(distribution.to_internal_repr, distribution.choices))
            self._indices = {_label(choices[index], index): index for index in distinct}
            if len(set(map(str, self._indices))) < len(distinct):  # Such as 1 and "1".
                self._indices = {f"choice {index}": index for index in distinct}
            self.variable = Choice(tuple(self._indices))
        self._levels = {index: level for level, index in self._indices.items()}

    def level(self, value: Any, distribution: Any) -> Any:
        with suppress(ValueError):  # Added trials may have had other choices.
            return self._levels[self.distribution.to_internal_repr(value)]
        return None

    def value(self, level: Any, distribution: Any) -> Any:
        return distribution.choices[self._indices[level]] if self.covers(distribution) else at(0.5, distribution)


class Numbers(Axis):
    variable: Int | Real

    def __init__(self, distribution: Any) -> None:
        super().__init__(distribution)
        kind: Any = Int if isinstance(distribution, IntDistribution) else Real
        self.variable = kind(distribution.low, distribution.high, log=distribution.log, step=distribution.step)

    def level(self, value: Any, distribution: Any) -> Any:
        index = self.variable.scale.find(value)
        return None if index is None else self.variable.scale.value(index)

    def value(self, level: Any, distribution: Any) -> Any:
        if distribution._contains(level) and type(distribution) is type(self.distribution):
            return level
        return at(position(level, self.distribution), distribution)


class Positions(Axis):
    """For a range that depends on other parameters, the search chooses how far along it to go."""

    variable = Real(0, 1)

    def level(self, value: Any, distribution: Any) -> Any:
        return round(position(value, distribution), 12) if self.covers(distribution) else None

    def value(self, level: Any, distribution: Any) -> Any:
        return at(level, distribution)

    def covers(self, distribution: Any) -> bool:
        return type(distribution) is type(self.distribution)


def axis_of(distribution: Any, *, moves: bool) -> Axis:
    if isinstance(distribution, CategoricalDistribution):
        return Categories(distribution)
    if not moves:
        with suppress(ValueError):  # Optuna allows ranges that are too wide or too narrow for a variable.
            return Numbers(distribution)
    return Positions(distribution)


def at(share: float, distribution: Any) -> Any:
    """Return the value at a position from 0 to 1. Uniform positions give every step its share."""
    if isinstance(distribution, CategoricalDistribution):
        return distribution.choices[min(int(share * len(distribution.choices)), len(distribution.choices) - 1)]
    (start, end), low, step = _ends(distribution), distribution.low, distribution.step
    value = (1 - share) * start + share * end
    value = math.exp(value) if distribution.log else value
    return min(max(value if step is None else low + round((value - low) / step) * step, low), distribution.high)


def position(value: float, distribution: Any) -> float:
    start, end = _ends(distribution)
    value = min(max(value, distribution.low), distribution.high)
    offset = (math.log(value) if distribution.log else value) / 2 - start / 2  # Halves cannot overflow.
    return offset / (end / 2 - start / 2) if start < end else 0.5


def _ends(distribution: Any) -> tuple[float, float]:
    margin = (distribution.step or 0) / 2
    start, end = distribution.low - margin, distribution.high + margin
    return (math.log(start), math.log(end)) if distribution.log else (start, end)


def _label(choice: Any, index: int) -> Any:
    """Return what a condition can quote, and what is the same in every process."""
    if _is_number(choice):
        return choice
    is_plain = choice is None or isinstance(choice, bool | float | str)
    return str(choice)[:_LONGEST_LABEL] if is_plain else f"choice {index}"


def _is_number(choice: Any) -> bool:
    return type(choice) is int or (type(choice) is float and math.isfinite(choice))
