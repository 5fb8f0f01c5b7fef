"""The table and the plot."""

import math
from statistics import geometric_mean, median
from typing import NamedTuple

from matplotlib.figure import Figure

_PYRAMIDS = ("p3", "cgomea")
_PYRAMIDS_WITHIN = 500_000
_PEER_NAMES = {"p3": "P3", "cgomea": "CGOMEA", "dsmga2": "DSMGA-II"}


class Row(NamedTuple):
    case: str
    evaluations: float
    """The median, which is infinite if the median run was unsolved."""
    solved: str
    microseconds: float
    floor: float | None
    peers: dict[str, int]

    @classmethod
    def of(cls, case, runs, peers):
        return cls(
            case,
            median(run.evaluations if run.solved else math.inf for run in runs),
            f"{sum(run.solved for run in runs)}/{len(runs)}",
            median(1e6 * run.own_seconds / run.evaluations for run in runs),
            runs[0].coefficients and median(run.coefficients for run in runs),
            peers,
        )

    @property
    def best_peer(self):
        return min(self.peers.values(), default=None)

    @property
    def best_pyramid(self):
        return min((self.peers[name] for name in _PYRAMIDS if name in self.peers), default=None)


def table(rows):
    """Return Markdown, without the columns that no case fills."""
    records = [_cells(row) for row in rows]
    headings = [heading for heading in records[0] if any(record[heading] for record in records)]
    lines = [headings, ["---", *["--:"] * (len(headings) - 1)]]
    lines += [[record[heading] or "-" for heading in headings] for record in records]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines) + "\n" + "".join(f"\n{it}\n" for it in _means(rows))


def plot(rows, label, path):
    figure = Figure(figsize=(7.5, 1.5 + 0.28 * len(rows)), layout="constrained")
    axes = figure.subplots()
    series = (
        (label, [row.evaluations for row in rows], "o", "#0072b2"),
        ("best peer", [row.best_peer for row in rows], "D", "#d55e00"),
        ("one per coefficient", [row.floor for row in rows], "|", "#333333"),
    )
    for name, values, marker, colour in series:
        if points := [(value, at) for at, value in enumerate(values) if value and value < math.inf]:
            axes.scatter(*zip(*points, strict=True), marker=marker, color=colour, label=name, zorder=2)
    axes.set_yticks(range(len(rows)), [row.case + " (unsolved)" * (row.evaluations == math.inf) for row in rows])
    axes.set(xscale="log", xlabel="Median evaluations to the optimum", ylim=(len(rows) - 0.5, -0.5))
    axes.grid(color="#e4e4e4")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(series), frameon=False)
    figure.savefig(path, dpi=130)


def _cells(row):
    solved, peer = row.evaluations < math.inf, min(row.peers, key=row.peers.get, default=None)
    return {
        "Case": row.case,
        "Evaluations": f"{row.evaluations:,.0f}" if solved else "unsolved",
        "Solved": row.solved,
        "Best peer": peer and f"{row.best_peer:,} ({_PEER_NAMES.get(peer, peer)})",
        "Best peer / ours": peer and solved and f"{row.best_peer / row.evaluations:.2f}",
        "Ours / better of P3, CGOMEA": row.best_pyramid and solved and f"{row.evaluations / row.best_pyramid:.3f}",
        "Ours / floor": row.floor and solved and f"{row.evaluations / row.floor:.2f}",
        "Own µs per evaluation": f"{row.microseconds:,.0f}",
    }


def _means(rows):
    gains = [row.best_peer / row.evaluations for row in rows if row.best_peer]
    costs = [row.evaluations / row.best_pyramid for row in rows if (row.best_pyramid or math.inf) <= _PYRAMIDS_WITHIN]
    if gains:
        yield f"Best peer / ours, over the {len(gains)} cases that a peer solves: {_mean(gains)}."
    if costs:
        yield (
            f"Ours / better of P3 and CGOMEA, over the {len(costs)} cases that they solve within "
            f"{_PYRAMIDS_WITHIN:,}: {_mean(costs)}, and {max(costs):.2f} at most."
        )


def _mean(ratios):
    if not all(0 < ratio < math.inf for ratio in ratios):
        return "no mean, since a case is unsolved"
    return f"a geometric mean of {geometric_mean(ratios):.3g}"
