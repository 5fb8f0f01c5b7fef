"""The constraints and the user's `feasible`, in genes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from dsmga.archive import Archive
from dsmga.arrays import Genes
from dsmga.methods.base import Context
from dsmga.optimizer.satisfiability import check_satisfiable
from dsmga.space import Space


class Feasibility:
    """Tests candidates, and counts the rejections since the last new candidate that passed."""

    def __init__(self, feasible: Callable[[Any], bool] | None, space: Space, archive: Archive) -> None:
        if feasible is not None and not callable(feasible):
            raise TypeError(f"feasible is {feasible!r}. Pass a function that takes a candidate and returns a bool.")
        self._feasible, self._space, self._archive = feasible, space, archive
        self._constraints = space.constraints if space.constraints.rules else None
        self.is_limited = feasible is not None or self._constraints is not None
        self.rejections = 0

    def check(self, context: Context) -> None:
        """Refuse a baseline that is not feasible, and constraints that no candidate is found to meet."""
        constraints, x0 = self._constraints, context.x0
        if constraints is not None and x0 is not None and (broken := constraints.broken(x0)):
            text = constraints.rules[broken[0]].expression.text
            raise ValueError(f"The baseline x0 breaks the constraint {text!r:.200}. Change one of the two.")
        if x0 is not None and not self.allows(x0):
            raise ValueError("x0 is not feasible. Pass a baseline that `feasible` accepts, or none.")
        if constraints is not None and x0 is None:
            check_satisfiable(context, constraints)

    def accepts(self, genes: Genes) -> bool:
        if self._constraints is not None and not self._constraints.allow(genes):
            return False
        return self._feasible is None or bool(self._feasible(self._space.decode(genes)))

    def allows(self, genes: Genes) -> bool:
        if not self.accepts(genes):
            self.rejections += 1
            return False
        # Only a new candidate ends a streak: sampling finds the known feasible ones again and again.
        if self.rejections and self._archive.lookup(self._archive.key(genes)) is None:
            self.rejections = 0
        return True

    @contextmanager
    def uncounted(self) -> Iterator[None]:
        """Only the search's own rejections may end a run."""
        before = self.rejections
        try:
            yield
        finally:
            self.rejections = before
