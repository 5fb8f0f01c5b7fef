"""Estimate the size of a whole model from the part of it that is known."""

import math

_BY_CHANCE = 2
"""So few terms of one order may be luck, and would be scaled up enormously."""


def forecast_terms(orders: list[int], reached: int, length: int) -> float:
    """Return how many terms are unknown, given how many of each order lie within `reached` random variables.

    >>> round(forecast_terms([0, 50, 27], reached=50, length=100))
    76
    """
    return sum(
        (count - _BY_CHANCE) * (math.comb(length, order) / math.comb(max(reached, order), order) - 1)
        for order, count in enumerate(orders)
        if order >= 2 and count > _BY_CHANCE
    )
