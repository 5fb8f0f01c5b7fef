import csv
from itertools import combinations

import numpy as np
import pytest

from dsmga import cluster, read_dsm
from dsmga.clustering.mdl import description_length


@pytest.mark.parametrize("seed", range(4))
def test_annealing_finds_what_enumeration_finds(seed):
    upper = np.triu(np.random.default_rng(seed).random((5, 5)) < 0.6, 1)
    marks = upper | upper.T
    subsets = [group for size in range(2, 6) for group in combinations(range(5), size)]
    best = min(description_length(marks, groups) for count in range(4) for groups in combinations(subsets, count))
    assert cluster(marks, "mdl").description_length <= best + 1e-9


def test_a_bus_replaces_an_elements_place_in_every_group():
    matrix = np.pad(np.kron(np.eye(4), np.ones((3, 3))), (0, 2), constant_values=1)
    structure = cluster(matrix, "mdl", bus=True)
    assert (structure.bus, structure.groups) == ((12, 13), ((0, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11)))
    assert structure.description_length == pytest.approx((4 * 4 + 3) * np.log2(14))
    assert all({12, 13} < set(group) for group in cluster(matrix, "mdl").groups)


def test_no_bus_is_made_where_none_pays():
    assert cluster(np.kron(np.eye(3), np.ones((4, 4))), "mdl", bus=True).bus == ()


def test_the_first_weight_prices_gaps_and_the_second_prices_marks_outside():
    ring = np.roll(np.eye(6), 1, axis=1)
    assert cluster(ring, "mdl", weights=(0.01, 0.6)).groups == (tuple(range(6)),)
    assert cluster(ring, "mdl", weights=(0.6, 0.01)).groups == ()
    assert cluster(ring, "mdl", weights=(1 / 3, 1 / 3)) == cluster(ring, "mdl")


@pytest.mark.parametrize("name", ["ucav.csv", "car_frame.csv", "eefde_lock.csv"])
def test_real_matrices_come_within_two_percent_of_the_best_known(shared, name):
    with (shared / "data/dsm-scores.csv").open() as file:
        known = {row["file"]: float(row["annealed_with_overlap"]) for row in csv.DictReader(file)}
    assert cluster(read_dsm(shared / "data/dsm" / name)[1], "mdl").description_length < 1.02 * known[name]
