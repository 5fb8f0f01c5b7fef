"""What the labels of the choices tell the process."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from dsmga.arrays import Ints
from dsmga.model.process.layout import Layout

_LEAST_MEMBERS = 4
_MOST_SHARED_CHOICES = 16
_MOST_FAMILIES = 16


def layout_of(sizes: Ints, labels: Sequence[tuple[str, ...]] | None) -> Layout:
    """Order numbers by value and other choices as listed. Variables with the same choices are a family."""
    kinds: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for variable, kind in enumerate(labels or [tuple(map(str, range(size))) for size in sizes.tolist()]):
        kinds[kind].append(variable)
    places, ordered = [np.zeros(0, np.uint8)] * len(sizes), np.zeros(len(sizes), bool)
    for kind, members in kinds.items():
        numbers = np.array([_number(label) for label in kind])
        # One word among numbers, such as None or "auto", goes last.
        ordered[members] = numeric = np.isnan(numbers).sum() <= 1
        order = np.argsort(numbers, kind="stable") if numeric else np.arange(len(kind))
        own = np.argsort(order).astype(np.uint8)
        for variable in members:
            places[variable] = own
    few_choices = (members for kind, members in kinds.items() if 1 < len(kind) <= _MOST_SHARED_CHOICES)
    families = sorted((members for members in few_choices if len(members) >= _LEAST_MEMBERS), key=len, reverse=True)
    return Layout(sizes, np.concatenate(places), ordered, families[:_MOST_FAMILIES])


def _number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return math.nan
