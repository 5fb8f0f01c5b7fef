"""The dependency structure matrix genetic algorithms of Yu & Goldberg (2006)."""

from dataclasses import dataclass
from typing import ClassVar, get_args

import numpy as np

from dsmga.linkage.thresholds import Theta2
from dsmga.messages import unknown
from dsmga.methods.base import Context, Method, Search
from dsmga.methods.papers.evolution import Rules
from dsmga.methods.papers.search import GrowingSearch, check_length, check_whole, given_structure
from dsmga.packing import MAX_CHOICES

__all__ = ["DSMGA", "DSMGAPlusPlus"]


@dataclass(frozen=True)
class DSMGA(Method):
    """A genetic algorithm that clusters its population's mutual information, and crosses over whole clusters.

    Parameters
    ----------
    population
        A fixed size. By default it starts at 32, and doubles whenever a population stalls.
    theta2
        The threshold that keeps only the strongest class of links: "mended" leaves the lowest level whole,
        "printed" is the paper's Fig. 5, and "off" leaves only the test of independence.

    Examples
    --------
    >>> import dsmga
    >>> dsmga.maximize(dsmga.problems.trap(12, k=3), 12, method=DSMGA(), target=4, rng=0).success
    True
    """

    name: ClassVar[str] = "dsmga"
    starts_unscored: ClassVar[bool] = True

    population: int | None = None
    theta2: Theta2 = "mended"

    def __post_init__(self) -> None:
        if self.population is not None:
            check_whole("population", self.population, 2)
        if self.theta2 not in get_args(Theta2):
            raise ValueError(unknown("theta2 rule", self.theta2, get_args(Theta2)))

    def start(self, context: Context, rng: np.random.Generator) -> Search:
        check_length(self.name, len(context.sizes))
        return GrowingSearch(context, rng, self._rules(), self.population, given_structure(context), doubted=True)

    def _rules(self) -> Rules:
        return Rules(theta2=self.theta2)


@dataclass(frozen=True)
class DSMGAPlusPlus(DSMGA):
    """DSMGA with niching, and with each settled block compressed into one gene. It solves hierarchies.

    Parameters
    ----------
    population, theta2
        As for `DSMGA`.
    pi
        How many schemata a compressed block keeps.
    whole_blocks
        Compress only a whole block of the lowest level, and only once its leading schemata differ in every gene.
        If false, any cluster that passes Eq. 12 is compressed, as in the paper. By default it is true, except with
        the printed `theta2`, which leaves too few links for whole blocks to show.

    Examples
    --------
    >>> import dsmga
    >>> result = dsmga.maximize(dsmga.problems.hiff(32), 32, method=DSMGAPlusPlus(population=500), target=192, rng=0)
    >>> result.structure.groups[:3]
    ((0, 1), (2, 3), (4, 5))
    """

    name: ClassVar[str] = "dsmga++"

    pi: int = 2
    whole_blocks: bool | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_whole("pi", self.pi, 2, MAX_CHOICES)

    def _rules(self) -> Rules:
        whole_blocks = self.theta2 != "printed" if self.whole_blocks is None else self.whole_blocks
        return Rules(self.pi, self.theta2, whole_blocks)
