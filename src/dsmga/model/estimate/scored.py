"""What an estimate is made from. This much costs nothing to set up."""

from collections.abc import Callable
from dataclasses import dataclass

from dsmga.arrays import Floats, Genes, Ints
from dsmga.space import Space


@dataclass(frozen=True)
class Scored:
    """Evaluations in order. Scores have the user's sign, and are not finite where they failed.

    `sign` is 1 if higher is better. `rows_at` returns candidates by their indices, and `allows` tests one.
    """

    space: Space
    scores: Floats
    rows_at: Callable[[Ints], Genes]
    sign: float
    allows: Callable[[Genes], bool] | None = None
    is_table: bool = False
