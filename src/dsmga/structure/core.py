"""The public `Structure`. Its methods load their code when called, since most runs need none of it."""

from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from dsmga.messages import counted
from dsmga.records.estimate import LazyEstimate, NamedPair
from dsmga.records.importance import Importance
from dsmga.records.structure import StructureRecord
from dsmga.space import Space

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
    clustering
        For a clustered matrix: the names of the groups, the user's wishes, and the comparison with today's modules.
    subject
        What a command tuned, solved, analysed or clustered: its `name` and, after `tune`, the best `command`.
    estimate
        The model behind `importance`, `interactions` and `predict`, and how well it predicted. It is worked out on
        first use, from scores that are already paid for. None if the structure did not come from scores.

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

    @property
    def importance(self) -> Importance:
        """Each variable's share of the score's variance over the allowed candidates, its interactions included.

        It is a dict by name, in the order of `names`, that takes indices too. An interaction counts for each of its
        variables, so the shares can add up to more than 1. Noise, and what the model misses, count for none.
        """
        return Importance(zip(self.names, self._lazy.estimate.importance, strict=True))

    @property
    def interactions(self) -> list[NamedPair]:
        """The pairs that stand out from chance, strongest first: their names, `share` of the variance and `error`."""
        pairs = self._lazy.estimate.pairs
        return [NamedPair(self.names[one.first], self.names[one.second], one.share, one.error) for one in pairs]

    @property
    def best_predicted(self) -> Any:
        """After `analyze`, the candidate with the best predicted score. Otherwise None: a run has its measured `x`."""
        best = self._lazy.estimate.best
        return best and self._space.decode(np.array(best.genes, self._space.dtype))

    def predict(self, candidates: Any, return_std: bool = False) -> Any:
        """Predict scores, without calling the objective.

        Parameters
        ----------
        candidates
            Rows of bits, a list of dicts or a DataFrame, whose other columns are ignored; or one candidate.
            A number between two choices is interpolated. After `analyze`, a value that the table lacks gives a
            warning and a wide deviation; elsewhere it is an error.
        return_std
            Whether to return the standard deviation of a fresh measurement too, which holds both noise and doubt.

        Returns
        -------
        An array with a score for each candidate, or a float for one candidate. With `return_std`, two of those.

        Examples
        --------
        >>> import dsmga
        >>> structure = dsmga.discover(lambda x: 3 * x[0] * x[1] + x[2], 10, rng=0)
        >>> structure.predict([[1] * 10, [0] * 10]), round(structure.importance["x0"], 2)
        (array([4., 0.]), 0.58)
        """
        from dsmga.model.blas import one_thread
        from dsmga.model.estimate.prediction import Model
        from dsmga.structure.candidates import read_candidates

        lazy, estimate = self._lazy, self._lazy.estimate
        mixture = read_candidates(candidates, self._space, lenient=estimate.best is not None)
        lazy.model = lazy.model or Model(estimate.predictor, self._space)
        with one_thread():
            means, deviations = map(mixture.mean, lazy.model.predict(mixture.rows))
        deviations = np.hypot(deviations, estimate.deviation * mixture.guessed.any(axis=1))
        found = (means.item(0), deviations.item(0)) if mixture.is_single else (means, deviations)
        return found if return_std else found[0]

    @property
    def _lazy(self) -> LazyEstimate:
        if self.lazy_estimate is None:
            raise ValueError(
                "This structure holds no scores, so it has no importance and predicts nothing. "
                "Get one from maximize, minimize, discover, explain or analyze."
            )
        return self.lazy_estimate

    @property
    def _space(self) -> Space:
        """After loading, this is built on first use, so that a fault in it cannot keep the findings from opening."""
        if isinstance(outline := self._lazy.variables, Space):
            return outline
        declared = self.choices and dict(zip(self.names, outline.variables(self.choices), strict=True))
        space = self._lazy.variables = Space(declared or len(self.names))
        return space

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
