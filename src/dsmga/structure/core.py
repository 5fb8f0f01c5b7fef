"""The public `Structure`. Its methods load their code when called, since most runs need none of it."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Literal

from dsmga.messages import counted
from dsmga.records.structure import StructureRecord

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False)
class Structure(StructureRecord):
    """Which variables interact, in which groups and at which levels, and the evidence for it.

    Attributes
    ----------
    names
        The variables. Every index below points into this.
    choices
        Each variable's choices as text, or None for bits and for the elements of a clustered matrix. A range of over
        16 values is a scale instead, which gives a value's text for its index.
    groups
        Sets of interacting variables. They may overlap; single variables are left out.
    levels
        The groups of each level of a hierarchy, lowest first, in original variables.
    irrelevant
        Variables of which every choice was scored, and no change moved a score, failed or was infeasible. Under
        noise or a ripple, those of which no effect stood out.
    bus
        Elements that tie all groups together.
    links, directed
        The non-zero cells of `matrix`, and whether they have a direction.
    schemata
        The leading settings of a group or of a level's block, best first.
    terms, base
        The non-zero coefficients of a model of the score, and the point around which they hold.
    compressions, lengths
        Each merging of genes into one, and the chromosome's length by generation.
    explanation
        What flips around the best solution measured, if any were made.
    description_length
        For a clustered matrix, Yu & Goldberg's Eq. 8 in bits.
    evidence
        Where all this comes from.
    estimated
        The linked pairs that rest on a statistic or a partial model, with no four scores that show them to interact.
    term_errors
        The standard error of each of `terms`, where those were fitted.
    ripple
        For scores that never vary and yet are not exactly sparse, the difference up to which nothing is claimed.

    Examples
    --------
    >>> print(Structure(("pump", "valve", "lamp"), groups=((0, 1),), irrelevant=(2,)))
    2 of the 3 variables form one group. 1 variable showed no effect.
    <BLANKLINE>
    Groups
      1. pump, valve
    <BLANKLINE>
    Irrelevant
      lamp
    """

    def save(self, path: str | PathLike[str]) -> None:
        """Write the structure to a JSON file, which `load`, `--structure` and `dsmga report` read."""
        from dsmga.structure.file_format import save

        save(self, path)

    @staticmethod
    def load(path: str | PathLike[str]) -> "Structure":
        """Read a structure that `save` wrote."""
        from dsmga.structure.file_format import load

        return load(Structure, path)

    def extend(self, n: int) -> "Structure":
        """Continue the pattern of the groups to `n` variables, for use on a larger problem of the same kind."""
        from dsmga.structure.extension import extend

        return extend(self, n)

    def plot(self, kind: Literal["matrix", "tree", "effects"] = "matrix", ax: "Axes | None" = None) -> "Axes":
        """Draw the structure with matplotlib, which comes with the `plot` extra.

        Parameters
        ----------
        kind
            "matrix" is the reordered DSM with its groups, overlaps and bus. "tree" is the compression tree or,
            where nothing was compressed, the levels. "effects" is the explanation, as in `Result.plot`.
        ax
            Where to draw. By default, on a new figure.

        Returns
        -------
        Axes
            The axes drawn on. `ax.figure.savefig(path)` saves the picture.
        """
        from dsmga.report.plots import plot_structure

        return plot_structure(self, kind, ax)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one HTML file that works offline: the findings in words, a matrix to explore, and the evidence."""
        from dsmga.report.page import write_report

        write_report(path, self)

    def __str__(self) -> str:
        from dsmga.wording.text import summarize

        return summarize(self)

    def _repr_html_(self) -> str:
        from dsmga.report.notebook import notebook_view

        return notebook_view(self)

    def __repr__(self) -> str:
        counts = (len(self.names), "variable"), (len(self.groups), "group"), (len(self.levels), "level")
        return f"<Structure: {', '.join(counted(*pair) for pair in counts)}>"
