"""The data behind the report's matrix, packed so that a million links fit in a few megabytes."""

import base64
import gzip
import json
from itertools import chain

import numpy as np

from dsmga.arrays import Floats, Group
from dsmga.report import palette
from dsmga.report.layout import Layout
from dsmga.structure import Structure
from dsmga.structure.phrases import is_clustering, label, nouns

_LONGEST = 200
_SCHEMATA = 5
_EXACT_WEIGHTS = 100_000


def numbered_groups(structure: Structure) -> dict[Group, int]:
    """Number all that can be selected: the groups, and then the blocks of the levels and compressions."""
    everything = chain(structure.groups, *structure.levels, (one.variables for one in structure.compressions))
    return {group: number for number, group in enumerate(dict.fromkeys(everything))}


def packed(layout: Layout, numbers: dict[Group, int]) -> str:
    """Return what `assets/model.js` reads: JSON, gzipped, in base64. It names variables by position."""
    structure, order, position = layout.structure, layout.order.tolist(), layout.position.tolist()
    cells = layout.rows * layout.size + layout.columns
    ascending = np.argsort(cells)
    schemata = {one.variables: one.schemata for one in structure.compressions} | dict(structure.schemata)
    levels = {group: number for number, level in reversed(list(enumerate(structure.levels, 1))) for group in level}
    found, choices = structure.explanation, structure.choices
    document = {
        "names": [label(structure.names[variable], _LONGEST) for variable in order],
        "choices": choices and [[label(text) for text in choices[variable]] for variable in order],
        "nouns": nouns(structure),
        "clustering": is_clustering(structure),
        "complete": structure.complete,
        "directed": structure.directed,
        "gaps": np.diff(cells[ascending], prepend=0).tolist(),
        "weights": _rounded(layout.weights[ascending], 6 if len(cells) <= _EXACT_WEIGHTS else 3),
        "independent": [[position[one] for one in pair] for pair in found.independent] if found else [],
        "groups": [[position[variable] for variable in group] for group in numbers],
        "groupCount": len(set(structure.groups)),
        "levels": {numbers[group]: level for group, level in levels.items()} if len(structure.levels) > 1 else {},
        "generations": {numbers[one.variables]: one.generation for one in structure.compressions},
        "schemata": [schemata.get(group, ())[:_SCHEMATA] for group in numbers],
        "groupBoxes": layout.group_boxes,
        "levelBoxes": layout.level_boxes,
        "tangled": layout.tangled,
        "shared": layout.shared,
        "bus": [position[variable] for variable in structure.bus],
        "irrelevant": [position[variable] for variable in structure.irrelevant],
        "ramps": [palette.POSITIVE_RAMP, palette.NEGATIVE_RAMP],
    }
    text = json.dumps(document, separators=(",", ":"), default=int)
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()


def _rounded(weights: Floats, digits: int) -> list[float]:
    # Rounding can carry the largest float past the range.
    return [float(f"{weight:.{digits}g}") for weight in weights.clip(-1e308, 1e308).tolist()]
