"""Refuse constraints that no candidate meets, before anything is scored."""

from collections.abc import Sequence

import numpy as np

from dsmga.messages import listing
from dsmga.methods.base import Context
from dsmga.methods.repair import meeting_constraints
from dsmga.methods.sampling import drawn_rows
from dsmga.space.enumeration import allowed_rows
from dsmga.space.rules import Constraints, Rule

_EFFORT = 2_000
"""The repairs to try, times the names in all constraints."""
_LEAST_TRIES, _MOST_TRIES = 3, 200
_MOST_NARROWED = 12


def check_satisfiable(context: Context, constraints: Constraints) -> None:
    def verdict(rules: Sequence[Rule]) -> bool | None:
        return _is_satisfiable(context, Constraints(rules, constraints.conditions))

    culprits = list(constraints.rules)
    if verdict(culprits):
        return
    culprits = next(([rule] for rule in culprits[:-1] if not verdict([rule])), culprits)
    for rule in culprits[:] if 1 < len(culprits) <= _MOST_NARROWED else ():
        if not verdict(others := [other for other in culprits if other is not rule]):
            culprits = others
    texts = listing(f"{rule.expression.text!r:.200}" for rule in culprits)
    named = f"the constraint {texts}" if len(culprits) == 1 else f"the constraints {texts} together"
    if verdict(culprits) is False:
        raise ValueError(f"No candidate meets {named}. Check that against the variables' values.")
    raise ValueError(
        f"No candidate was found that meets {named}. There may be none. If you know one, make it the baseline x0."
    )


def _is_satisfiable(context: Context, constraints: Constraints) -> bool | None:
    """Return None if no way is found, and the settings are too many to rule out."""
    rng, names = np.random.default_rng(0), sum(len(rule.scope) for rule in constraints.rules)
    for _ in range(min(max(_EFFORT // (1 + names), _LEAST_TRIES), _MOST_TRIES)):
        if meeting_constraints(context, drawn_rows(context, rng, 1)[0], rng, constraints):
            return True
    sizes = np.ones_like(context.sizes)
    for reach in constraints.reaches:
        sizes[reach] = context.sizes[reach]
    return None if (rows := allowed_rows(sizes, constraints)) is None else len(rows) > 0
