"""The part of a page that shows the Pareto front of several scores, or the runners-up of one."""

from itertools import combinations

import numpy as np

from dsmga.arrays import Flags, Floats
from dsmga.messages import counted
from dsmga.records.front import Front
from dsmga.records.result import ResultRecord
from dsmga.report import palette, svg
from dsmga.report.markup import Markup, bullets, joined, key, table, tag
from dsmga.wording.answer_text import (
    changes,
    figure,
    front_caption,
    front_table,
    runners_up_table,
    settings,
    shared_settings,
    trade_sentences,
)
from dsmga.wording.phrases import label

_MOST_DOTS, _MOST_MARKS = 2_000, 300
_CHANGES, _LISTED_CHANGES = 12, 40


class FrontPicture:
    """What a picture of two of the scores shows: their range, and the other candidates within it."""

    def __init__(self, front: Front, pair: tuple[int, int]) -> None:
        self.points, tried = front.scores[:, pair], front.tried[:, pair]
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        # Bad candidates would squeeze the front into a corner, so only the nearer ones are shown.
        reach = np.where(high > low, high - low, np.ptp(np.quantile(tried, [0.25, 0.75], axis=0), axis=0)) / 2
        inside = ((tried >= low - reach) & (tried <= high + reach)).all(axis=1)
        low, high = tried[inside].min(axis=0), tried[inside].max(axis=0)
        margin = 0.05 * np.where(high > low, high - low, np.where(high != 0, np.abs(high), 1.0))
        self.limits: list[tuple[float, float]] = list(
            zip((low - margin).tolist(), (high + margin).tolist(), strict=True)
        )
        self.beaten, self.beyond = _some(tried, inside & front.abides), _some(tried, inside & ~front.abides)
        self.outside, self.is_thinned = np.count_nonzero(~inside), len(self.beaten) + len(self.beyond) < inside.sum()
        names, signs = front.scoring.names, front.scoring.signs
        self.titles = [f"{label(names[at], 30)} ({'higher' if signs[at] > 0 else 'lower'} is better)" for at in pair]


def front_section(result: ResultRecord | None, rows: int, *, has_styles: bool = True) -> Markup | None:
    """Show the front of several scores, and which settings buy what. The legend needs the report's styles."""
    if result is None or result.x is None or len(result.trials.scoring.names) < 2:
        return None
    front = Front(result.trials)
    points, (opening, trades) = front.spread_out(rows).tolist(), trade_sentences(result, front, rows)
    pairs = list(combinations(range(front.scores.shape[1]), 2))
    pictures = [FrontPicture(front, pair) for pair in pairs]
    header, listed = front_table(front, points, _LISTED_CHANGES, steps=False)
    cells = [[*(tag("span", cell, style="white-space:nowrap") for cell in row[:-1]), row[-1]] for row in listed]
    legend = [
        key(palette.ORANGE, "the answer"),
        key(palette.BLUE, "the front: point at one for its settings"),
        key(palette.GREY, "other candidates nearby"),
        None if front.abides.all() else key(palette.VERMILLION, "beyond a limit"),
    ]
    return joined(
        tag("p", front_caption(front, len(points))),
        tag(
            "div",
            [svg.figure(_chart(front, one), _omissions(front, one), legend * has_styles) for one in pictures],
            class_="multiples wide",
        ),
        joined(tag("p", opening), bullets(trades)) if trades else None,
        table(header, cells),
        tag("p", shared) if (shared := shared_settings(front)) else None,
        tag("p", f"What follows is about {label(front.scoring.names[0])} alone."),
    )


def runners_up_section(result: ResultRecord | None) -> Markup | None:
    listed = None if result is None else runners_up_table(result, _LISTED_CHANGES)
    return listed and joined(tag("p", listed[0]) if listed[0] else None, table(*listed[1]))


def _some(rows: Floats, wanted: Flags) -> Floats:
    return rows[wanted][:: 1 + np.count_nonzero(wanted) // _MOST_DOTS]


def _omissions(front: Front, picture: FrontPicture) -> str:
    sentences = [f"Off the scale: {counted(int(picture.outside), 'candidate')}."] * bool(picture.outside)
    sentences += ["The other candidates are a sample."] * bool(picture.is_thinned)
    sentences += [f"{_MOST_MARKS} of the front's {len(front):,} points are drawn."] * (len(front) > _MOST_MARKS)
    return " ".join(sentences)


def _chart(front: Front, picture: FrontPicture) -> Markup:
    axes = (svg.numeric(*limits, title) for limits, title in zip(picture.limits, picture.titles, strict=True))
    chart, space = svg.Chart(*axes), front.scoring.space

    def mark(point: int) -> Markup:
        scores = settings(dict(zip(front.scoring.names, map(figure, front.scores[point].tolist()), strict=True)), 3)
        changed = settings(changes(space, front.genes[point], front.genes[0]), _CHANGES)
        hint = tag("title", f"{scores}\nThe answer{f' with {changed}' * bool(changed)}")
        (one, other), colour = picture.points[point].tolist(), palette.BLUE if point else palette.ORANGE
        return tag("circle", hint, cx=f"{chart.x(one)}%", cy=f"{chart.y(other)}%", r=4 if point else 6, fill=colour)

    others = [
        chart.dots(picture.beaten.tolist(), palette.GREY),
        chart.dots(picture.beyond.tolist(), palette.VERMILLION),
    ]
    return chart.drawn("The Pareto front", 300, others, map(mark, front.spread_out(_MOST_MARKS).tolist()[::-1]))
