"""A small picture of the matrix, for notebooks."""

import numpy as np

from dsmga.report import palette
from dsmga.report.layout import Layout
from dsmga.report.markup import Markup, tag

_PIXELS = 80


def thumbnail(layout: Layout) -> Markup:
    """Draw a small reordered matrix with its groups."""
    pixels, _, step = layout.binned(_PIXELS)
    side = 240
    pixel = side / len(pixels)
    cell = pixel / step
    filled = "".join(f"M{x} {y}.5h1" for y, x in np.argwhere(~np.isnan(pixels)).tolist())
    outlines = (
        f"M{left * cell:.1f} {top * cell:.1f}h{width * cell:.1f}v{height * cell:.1f}h{-width * cell:.1f}z"
        for top, left, height, width in layout.group_boxes + layout.level_boxes
        if height >= step
    )
    return tag(
        "svg",
        tag("rect", width=side, height=side, fill="white", stroke=palette.GREY),
        tag("path", d=filled, stroke=palette.BLUE, transform=f"scale({pixel:.4f})", shape_rendering="crispEdges"),
        tag("path", d="".join(outlines), fill="none", stroke=palette.INK, stroke_width=f"{min(1, 0.3 + cell / 8):.2g}"),
        viewBox=f"0 0 {side} {side}",
        width=side,
        role="img",
        aria_label="The reordered matrix",
    )
