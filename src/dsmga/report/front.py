"""The part of a page that shows the Pareto front of several scores, or the runners-up of one."""

from itertools import combinations

import numpy as np

from dsmga.arrays import Flags, Floats
from dsmga.records.front import Front
from dsmga.records.result import ResultRecord
from dsmga.report import palette, svg
from dsmga.report.explorer import key
from dsmga.report.markup import Markup, joined, table, tag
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
_CHANGES = 12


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
        names, signs = front.scoring.names, front.scoring.signs
        self.titles = [f"{label(names[at], 30)} ({'higher' if signs[at] > 0 else 'lower'} is better)" for at in pair]


def front_section(result: ResultRecord | None, rows: int, *, has_styles: bool = True) -> Markup | None:
    """Show the front of several scores, and which settings buy what. The legend needs the report's styles."""
    if result is None or result.x is None or len(result.trials.scoring.names) < 2:
        return None
    front = Front(result.trials)
    points, (opening, trades) = front.spread_out(rows).tolist(), trade_sentences(result, front, rows // 2)
    pairs = list(combinations(range(front.scores.shape[1]), 2))
    charts = [_chart(front, pair, 720 if len(pairs) == 1 else 370) for pair in pairs]
    header, listed = front_table(front, points, _CHANGES)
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
            "figure",
            tag("div", charts, style="display:flex;flex-wrap:wrap;gap:8px"),
            tag("figcaption", legend, class_="legend") if has_styles else None,
        ),
        joined(tag("p", opening), tag("ul", [tag("li", sentence) for sentence in trades])) if trades else None,
        tag("div", table(header, cells), class_="scroll"),
        tag("p", shared) if (shared := shared_settings(front)) else None,
        tag("p", f"What follows is about {label(front.scoring.names[0])} alone."),
    )


def runners_up_section(result: ResultRecord | None) -> Markup | None:
    listed = None if result is None else runners_up_table(result)
    return listed and joined(tag("p", listed[0]) if listed[0] else None, table(*listed[1]))


def _some(rows: Floats, wanted: Flags) -> Floats:
    return rows[wanted][:: 1 + np.count_nonzero(wanted) // _MOST_DOTS]


def _chart(front: Front, pair: tuple[int, int], width: int) -> Markup:
    picture, space = FrontPicture(front, pair), front.scoring.space
    (across, up), left, right, top, bottom = picture.limits, 85, width - 20, 10, 320

    def x(value: float) -> float:
        return round(left + (right - left) * (value - across[0]) / (across[1] - across[0]), 1)

    def y(value: float) -> float:
        return round(bottom - (bottom - top) * (value - up[0]) / (up[1] - up[0]), 1)

    def dots(rows: Floats, colour: str) -> Markup:
        return svg.path((f"M{x(one)} {y(other)}h0" for one, other in rows.tolist()), colour + "99", 4)

    def mark(point: int) -> Markup:
        scores = settings(dict(zip(front.scoring.names, map(figure, front.scores[point].tolist()), strict=True)), 3)
        changed = settings(changes(space, front.genes[point], front.genes[0]), _CHANGES)
        hint = tag("title", f"{scores}\nThe answer{f' with {changed}' * bool(changed)}")
        (one, other), colour = picture.points[point].tolist(), palette.BLUE if point else palette.ORANGE
        return tag("circle", hint, cx=x(one), cy=y(other), r=4 if point else 6, fill=colour)

    columns, lines = svg.ticks(*across), svg.ticks(*up)
    columns = columns[:: 1 + (8 * sum(len(f" {at:,.10g}") for at in columns) > right - left)]
    return svg.picture(
        "The Pareto front",
        width,
        365,
        svg.path(
            [*(f"M{left} {y(at)}H{right}" for at in lines), *(f"M{x(at)} {top}V{bottom}" for at in columns)],
            svg.RULE,
            1,
        ),
        [svg.text(f"{at:,.10g}", left - 8, y(at) + 4, "end") for at in lines],
        [svg.text(f"{at:,.10g}", x(at), bottom + 20, "middle") for at in columns],
        svg.text(picture.titles[0], (left + right) / 2, bottom + 40, "middle"),
        svg.text(picture.titles[1], -(top + bottom) / 2, 14, "middle", transform="rotate(-90)"),
        dots(picture.beaten, palette.GREY),
        dots(picture.beyond, palette.VERMILLION),
        [mark(point) for point in front.spread_out(_MOST_MARKS).tolist()[::-1]],
    )
