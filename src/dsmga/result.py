"""What a run returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from dsmga.messages import listing
from dsmga.records.result import Direction, ResultRecord, Stop
from dsmga.structure import Structure
from dsmga.structure.estimating import with_estimated_links
from dsmga.wording.gains import gain_of_result
from dsmga.wording.phrases import headline, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["Direction", "Result", "Stop"]

_PRINTED_BITS, _PRINTED_CHOICES = 500, 30


@dataclass(eq=False)
class Result(ResultRecord):
    """The best candidate of a run, and what the run learned.

    Attributes
    ----------
    x
        The best candidate: an int64 array for bits, a dict for named choices, None if nothing scored.
    fun
        Its score, or NaN if nothing scored. Under noise, a mean of fresh evaluations without rare outliers.
    fun_error
        The standard error of `fun`: 0 without noise.
    nfev
        How many times the objective scored a candidate, failures included.
    success
        Whether the target was met or, without one, the run came to a regular end with a score.
    stop, message
        Why the run ended, as a word and as a sentence.
    history
        Every score in order, with NaN for a failure.
    failures
        The cause of each failed evaluation, by its index in `history`.
    gain
        How much better `x` scores than the baseline `x0`: `size` and, under noise, its 99% interval `low` to `high`.
        It is 0 if nothing beat the baseline, and None without one or if the two could not be compared.
    """

    _structure: Structure | Callable[[], Structure] = field(repr=False)

    @property
    def structure(self) -> Structure:
        """Which variables interact. During a run it is built on first use, so that callbacks stay cheap."""
        structure = self._structure = with_estimated_links(self.findings)
        return structure

    @property
    def findings(self) -> Structure:
        """The structure as far as it is known without fitting the scores."""
        if not isinstance(self._structure, Structure):
            self._structure = self._structure()
        return self._structure

    def plot(self, kind: Literal["progress", "effects"] = "progress", ax: "Axes | None" = None) -> "Axes":
        """Draw the run with matplotlib, which comes with the `plot` extra.

        Parameters
        ----------
        kind
            "progress" is every score and the best so far. "effects" is what the best candidate owes to each
            variable and pair, as far as that was measured.
        ax
            Where to draw. By default, on a new figure.

        Returns
        -------
        Axes
            The axes drawn on. `ax.figure.savefig(path)` saves the picture.
        """
        from dsmga.report.plots import plot_result

        return plot_result(self, self.structure, kind, ax)

    def report(self, path: str | PathLike[str]) -> None:
        """Write one HTML file that works offline: the answer and why, then the structure and the run's progress."""
        from dsmga.report.page import write_report

        write_report(path, self.structure, self)

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_structure": self.structure}

    def __str__(self) -> str:
        opening = f"{self.verdict}. {self.message}"
        if self.x is None:
            return opening
        return "\n".join(
            filter(None, [opening, gain_of_result(self), f"x = {_abridged(self.x)}", headline(self.structure)])
        )

    def _repr_html_(self) -> str:
        from dsmga.report.notebook import notebook_view

        return notebook_view(self.structure, self)


def _abridged(x: Any) -> str:
    if isinstance(x, Mapping):
        return listing((f"{label(name)}={label(str(value))}" for name, value in x.items()), _PRINTED_CHOICES)
    rest = f" and {len(x) - _PRINTED_BITS:,} more" if len(x) > _PRINTED_BITS else ""
    return "".join(map(str, x[:_PRINTED_BITS])) + rest
