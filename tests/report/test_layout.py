import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsmga import Structure
from dsmga.report.layout import Box, Layout
from dsmga.structure import Link
from tests.report import examples


def extent(layout, group):
    return np.ptp(layout.position[list(group)]) + 1


@given(examples.structures())
def test_every_variable_gets_one_place(structure):
    assert sorted(Layout(structure).order) == list(range(len(structure.names)))


@pytest.mark.parametrize(
    "structure", [examples.traps(40, idle=8), examples.chunks(6), examples.compressed(5), examples.sheet(60, 7, bus=4)]
)
def test_groups_and_the_blocks_of_every_level_lie_together(structure):
    layout = Layout(structure)
    assert all(
        extent(layout, group) == len(group) for level in (structure.groups, *structure.levels) for group in level
    )


def test_the_bus_and_then_the_irrelevant_come_last():
    assert Layout(Structure(tuple("abcde"), groups=((3, 4),), bus=(1,), irrelevant=(0,))).order.tolist() == [
        3,
        4,
        2,
        1,
        0,
    ]


def test_a_shuffled_ring_unrolls_and_a_shuffled_grid_becomes_a_band():
    ring, grid = Layout(examples.ring(200)), Layout(examples.grid(15))
    assert sum(extent(ring, group) == 5 for group in ring.structure.groups) >= 190
    assert np.abs(grid.rows - grid.columns).max() <= 30


def test_overlapping_groups_meet_at_their_shared_variable():
    layout = Layout(Structure(tuple("abcde"), groups=((0, 2, 4), (0, 1, 3))))
    assert (layout.group_boxes, layout.shared) == ([Box(0, 0, 3, 3), Box(2, 2, 3, 3)], [2])


def test_measured_interactions_show_without_links():
    assert sorted(Layout(replace(examples.flips(), links=())).weights) == [12, 40]


def test_measured_interactions_do_not_swamp_links_in_other_units():
    assert sorted(Layout(replace(examples.flips(), links=(Link(1, 3, 0.02),))).weights) == [0, 0.02]


@given(examples.structures(), st.integers(1, 14))
def test_a_pixel_holds_the_strongest_cell_of_the_reordered_matrix(structure, most):
    layout = Layout(structure)
    image, _, step = layout.binned(most)
    matrix = structure.matrix[np.ix_(layout.order, layout.order)]
    assert len(image) <= most
    for (row, column), pixel in np.ndenumerate(image):
        cells = matrix[row * step : (row + 1) * step, column * step : (column + 1) * step]
        assert abs(np.nan_to_num(pixel)) == abs(cells).max()
        assert np.isnan(pixel) or pixel in cells


def test_a_pixel_with_few_links_is_fainter_than_a_full_one():
    links = [Link(row, column, 1.0) for row, column in [(0, 1), (0, 2), (1, 2), (3, 4)]]
    opacity = Layout(Structure(tuple("abcdef"), groups=((0, 1, 2), (3, 4, 5)), links=tuple(links))).binned(2).opacity
    assert 0.3 < opacity[1, 1] < opacity[0, 0] == pytest.approx(1)


def test_memory_follows_the_links_and_not_the_cells(tmp_path):
    structure = Structure(examples.bits(20_000), groups=((0, 19_999),), links=(Link(0, 19_999, 1.0),))
    structure.report(tmp_path / "warm.html")
    tracemalloc.start()
    structure.report(tmp_path / "large.html"), structure._repr_html_(), str(structure)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30e6
