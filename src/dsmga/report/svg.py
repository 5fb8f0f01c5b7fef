"""Pictures for pages, as SVG, so that a report needs no plotting library."""

import math
from collections.abc import Iterable, Mapping

import numpy as np

from dsmga.arrays import Group
from dsmga.records.result import ResultRecord
from dsmga.report import palette
from dsmga.report.dendrogram import Dendrogram
from dsmga.report.layout import Layout
from dsmga.report.markup import Content, Markup, tag
from dsmga.report.progress import Progress
from dsmga.wording.phrases import label, members

_WIDTH = 1130
RULE = "#e2e6ea"
_TREE_NODES = 1500
_TREE_ROWS = 24
_THUMBNAIL_PIXELS = 80


def progress_chart(result: ResultRecord) -> Markup | None:
    """Draw a sample of all scores, the best so far and the failures. Return None if nothing scored."""
    progress = Progress(result)
    if progress.limits is None:
        return None
    (low, high), left, right, top, bottom = progress.limits, 90, _WIDTH - 30, 10, 250

    def x(evaluation: float) -> float:
        return round(left + (right - left) * evaluation / result.nfev, 1)

    def y(score: float) -> float:
        return round(bottom - (bottom - top) * (min(max(score, low), high) - low) / (high - low), 1)

    samples = zip(progress.samples.tolist(), progress.sample_scores, strict=True)
    steps = [(x(at), y(score)) for at, score in zip(progress.steps.tolist(), progress.step_scores, strict=True)]
    scores = ticks(low, high)
    counts = [count for count in ticks(0, result.nfev) if count.is_integer()]
    return picture(
        "The score by evaluation",
        _WIDTH,
        295,
        path((f"M{left} {y(score)}H{right}" for score in scores), RULE, 1),
        [text(f"{score:,.12g}", left - 8, y(score) + 4, "end") for score in scores],
        [text(f"{count:,.0f}", x(count), bottom + 20, "middle") for count in counts],
        text("evaluations", (left + right) / 2, bottom + 40, "middle"),
        path((f"M{x(at)} {y(score)}h0" for at, score in samples if low <= score <= high), palette.GREY + "99", 4),
        path((f"M{x(at)} {bottom}v-7" for at in progress.failures), palette.VERMILLION, 1.5),
        path(["M{} {}".format(*steps[0]), *("H{}V{}".format(*step) for step in steps[1:])], palette.BLUE, 2.5),
        path([f"M{left} {y(result.fun)}H{right}"], palette.ORANGE, 2) if result.fun_error else None,
    )


def tree_chart(layout: Layout, numbers: Mapping[Group, int]) -> Markup:
    """Draw the hierarchy. A block carries its number from `numbers`, by which a click selects it."""
    tree, structure = Dendrogram(layout), layout.structure
    pitch = min(70, (_WIDTH - 210) / layout.size)
    names = [label(structure.names[variable], 32) for variable in layout.order] if pitch >= 10 else []
    rise = min(60, 480 / len(tree.captions))
    floor, right = 20 + rise * tree.top, 10 + pitch * layout.size

    def at(place: float, height: float) -> tuple[float, float]:
        return round(10 + pitch * (place + 0.5), 1), round(floor - rise * height, 1)

    nodes = []
    for block in sorted(tree.nodes, key=lambda block: block.level)[-_TREE_NODES:]:
        (x, y), radius = at(*tree.nodes[block]), round(min(10, max(1.2, 0.35 * pitch * len(block.variables))), 1)
        circle = tag("circle", cx=x, cy=y, r=radius, fill=tree.colour(block))
        level = text(str(block.level), x, y + 4, "middle", fill="white") if radius >= 8 else None
        hint = tag("title", members(structure, block.variables, 6))
        nodes.append(tag("g", hint, circle, level, data_group=numbers[block.variables]))
    captions = tree.spaced_captions(_TREE_ROWS)
    return picture(
        "The hierarchy",
        right + 200,
        floor + 20 + 7 * max(map(len, names), default=0),
        path((f"M10 {at(0, row)[1]}H{right}" for row in captions), RULE, 1),
        [text(caption, right + 8, at(0, row)[1] + 4, "start") for row, caption in captions.items()],
        path(
            ("M{} {}L{} {}".format(*at(*one), *at(*other)) for one, other in tree.edges),
            palette.GREY,
            min(1.4, 0.4 + pitch / 12),
        ),
        [
            text(name, -floor - 8, at(place, 0)[0] + 4, "end", transform="rotate(-90)")
            for place, name in enumerate(names)
        ],
        nodes,
    )


def thumbnail(layout: Layout) -> Markup:
    """Draw a small reordered matrix with its groups."""
    pixels, _, step = layout.binned(_THUMBNAIL_PIXELS)
    side = 240
    pixel = side / len(pixels)
    cell = pixel / step
    filled = "".join(f"M{x} {y}.5h1" for y, x in np.argwhere(~np.isnan(pixels)).tolist())
    outlines = (
        f"M{left * cell:.1f} {top * cell:.1f}h{width * cell:.1f}v{height * cell:.1f}h{-width * cell:.1f}z"
        for top, left, height, width in layout.group_boxes + layout.level_boxes
        if height >= step
    )
    return picture(
        "The reordered matrix",
        side,
        side,
        tag("rect", width=side, height=side, fill="white", stroke=palette.GREY),
        tag("path", d=filled, stroke=palette.BLUE, transform=f"scale({pixel:.4f})", shape_rendering="crispEdges"),
        path(outlines, palette.INK, min(1, 0.3 + cell / 8)),
    )


def ticks(low: float, high: float) -> list[float]:
    """Return a few round numbers between `low` and `high`."""
    power = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if (high - low) / (power * factor) <= 6)
    return [step * multiple for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]


def picture(title: str, width: float, height: float, *contents: Content) -> Markup:
    box = f"0 0 {width:.0f} {height:.0f}"
    return tag("svg", contents, viewBox=box, width=f"{width:.0f}", role="img", aria_label=title, font_size=12)


def path(moves: Iterable[str], colour: str, width: float) -> Markup:
    return tag(
        "path", d="".join(moves), fill="none", stroke=colour, stroke_width=f"{width:.2g}", stroke_linecap="round"
    )


def text(words: str, x: float, y: float, anchor: str, fill: str = "currentColor", **attributes: object) -> Markup:
    return tag("text", words, x=f"{x:.1f}", y=f"{y:.1f}", text_anchor=anchor, fill=fill, **attributes)
