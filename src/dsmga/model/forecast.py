"""Estimate the size of a whole model from the part of it that is known."""

_BY_CHANCE = 2
"""So few terms of one order may be luck, and would be scaled up enormously."""


def forecast_terms(orders: list[int], swept: list[int], length: int) -> float:
    """Return how many terms are still unknown, given the count of each order and the size of each swept set.

    A term lies within a random set of k of the n variables with a chance of about (k / n) ^ order.

    >>> round(forecast_terms([0, 50, 27], swept=[50], length=100))
    76
    """
    missing = 0.0
    for order, count in enumerate(orders):
        if order >= 2 and count > _BY_CHANCE:
            unseen = 1.0
            # The set that is being swept has seen one more variable than it has passed.
            for size in swept:
                inside = 1.0
                for step in range(order):
                    inside *= min(1.0, max(size + 1 - step, 0.5) / max(length - step, 1))
                unseen *= 1 - inside
            missing += (count - _BY_CHANCE) * unseen / max(1 - unseen, 1e-15)
    return missing
